/* l2chase check: is this GPU healthy? */
#include "check.h"

#include "app/select_device.h"
#include "commands/compare/read.h"
#include "output/atomic_file.h"

static const struct cli_option option_baseline = {
    "baseline", 0, CLI_PATH, "FILE|DIR",
    .help = "also hold each figure against an earlier check's CSV, or a report's folder"};

static const char *const verdict_names[] = {"ok", "unknown", "limited", "inconclusive", "fault"};

static struct phrase amount(double value, const struct health_check_info *check)
{
    return isnan(value) ? phrase_of("-")
                        : phrase_of("%.*f%s%s", check->decimals, value, *check->unit ? " " : "",
                                    check->unit);
}

static void show_line(struct result *result, const struct health_line *line)
{
    const struct health_check_info *check = &health_checks[line->check];
    struct phrase expected = amount(line->reference, check);
    if (line->limit != line->reference && !isnan(line->limit))
        TEXT_APPEND(expected.text, ", at %s %.*f", check->is_better_low ? "most" : "least",
                    check->decimals, line->limit);
    result_verbatim(result, "%-16s %-12s %-26s %s%s%s", check->name,
                    amount(line->value, check).text, expected.text, verdict_names[line->verdict],
                    *line->reason.text ? ": " : "", line->reason.text);
}

static bool add_row(const struct device_run *run, const struct health_line *line, unsigned causes)
{
    const struct device_info *info = &run->context->device->info;
    struct table *rows = rows_add(run);
    table_put(rows, COL(index), info->index);
    table_put_text(rows, COL(check), health_checks[line->check].name);
    table_put_text(rows, COL(verdict), verdict_names[line->verdict]);
    table_put_text(rows, COL(reason), line->reason.text);
    table_put_real(rows, COL(value), line->value, 1);
    table_put_real(rows, COL(reference), line->reference, 1);
    table_put(rows, COL(limit), line->limit);
    table_put_text(rows, COL(unit), health_checks[line->check].unit);
    table_put_text(rows, COL(basis), line->is_of_baseline ? "baseline" : "card");
    table_put_text(rows, COL(throttle), causes ? throttle_names(causes).text : "");
    rows_put_device(rows, info);
    rows_put_memory_state(rows, info);
    return result_end_row(run->result);
}

static bool conclude(const struct device_run *run, const struct health_lines *lines,
                     unsigned causes)
{
    const struct device_info *info = &run->context->device->info;
    result_heading(run->result, "GPU %d, %s: %s", info->index, info->name,
                   lines->worst == HEALTH_FAULT          ? "FAULT"
                   : lines->worst == HEALTH_INCONCLUSIVE ? "cannot tell"
                   : lines->worst == HEALTH_LIMITED      ? "healthy, under a limit"
                                                         : "healthy");
    result_verbatim(run->result, "%-16s %-12s %-26s verdict", "check", "found", "expected");
    for (const struct health_line *line = lines->list; line < lines->list + lines->count; line++) {
        if (line->is_of_baseline && !line[-1].is_of_baseline)
            result_verbatim(run->result, "Against the baseline:");
        show_line(run->result, line);
        if (!add_row(run, line, causes))
            return false;
    }
    return true;
}

/* A node is drained for a fault, so any bad news must come twice. */
static bool measure(const struct device_run *run)
{
    const struct table *baseline = run->settings->own;
    const struct device_info *info = &run->context->device->info;
    struct vitals vitals;
    struct health_lines lines = {.worst = HEALTH_FAULT};
    double base[MEASURED_CHECKS];
    for (size_t round = 0; round < 2 && lines.worst >= HEALTH_INCONCLUSIVE; round++) {
        result_progress(run->result, phrase_of("GPU %d", info->index).text, round, 2);
        if (!vitals_measure(run, &vitals))
            return false;
        lines = (struct health_lines){0};
        health_judge(&lines, info, &vitals);
        if (baseline)
            health_judge_baseline(&lines, info, &vitals,
                                  baseline_find(baseline, info, base) ? base : NULL);
    }
    return conclude(run, &lines, vitals.causes);
}

/* A GPU that is taken or full may be sound, but one on which CUDA fails is not. The driver can
 * still tell of its memory's errors. */
static bool describe_failure(const struct device_run *run)
{
    const struct device_info *info = &run->context->device->info;
    struct health_lines lines = {0};
    struct gpu_state state = gpu_state_read(info);
    health_add(&lines,
               (struct health_line){CHECK_CUDA, NAN, NAN, NAN,
                                    .verdict = error_status() == STATUS_DEVICE ? HEALTH_INCONCLUSIVE
                                                                               : HEALTH_FAULT,
                                    .reason = phrase_of("%s", error_text())});
    error_clear();
    health_judge_errors(&lines, info, &state);
    return conclude(run, &lines, 0);
}

static bool run_check(const struct cli_args *args, struct result *result)
{
    const char *path = cli_text(args, &option_baseline), *output = cli_text(args, &option_output);
    if (path && output && (atomic_file_same(path, output) || recordings_folder_holds(path, output)))
        return failure(STATUS_USAGE,
                       "--output '%s' would replace the baseline; choose another name", output);
    struct table baseline = {0};
    bool ok = (!path || baseline_read(path, &baseline)) &&
              measure_as_asked(command_find(result->kind), args, path ? &baseline : NULL, result);
    table_free(&baseline);
    const struct table *rows = &result->rows;
    result->status =
        table_count(rows, 0, COL(verdict), verdict_names[HEALTH_FAULT])          ? STATUS_DIFFERENT
        : table_count(rows, 0, COL(verdict), verdict_names[HEALTH_INCONCLUSIVE]) ? STATUS_UNTRUSTED
                                                                                 : STATUS_OK;
    return ok;
}

const struct command command_check = {
    .name = "check",
    .summary = "tell in seconds whether a GPU is healthy, with no baseline",
    .details =
        "Holds a GPU against what it states of itself: its clock under load, with the "
        "driver's causes of throttling, the bandwidth of its memory, the latency of each SM, "
        "its link to the host, and the errors of its memory. Only worse is a fault, and a "
        "limit that was set on purpose is none. It changes no setting. Exits with 4 on a "
        "fault, else with 5 if it cannot tell, as on a busy GPU.",
    .examples = "l2chase check --device all\n"
                "l2chase check --device all -o monday.csv\n"
                "l2chase check --device all --baseline monday.csv",
    .options = (const struct cli_option *const[]){&option_device, &option_baseline, NULL},
    .shown = "index,check,basis,value,reference,limit,unit,verdict,reason",
    .summary_place = SUMMARY_FOR_ROWS,
    .run = run_check,
    .measure = measure,
    .describe_failure = describe_failure,
    .needs = GPU_ABILITIES,
};
