/* Runs the command behind one section of a report. */
#include "report.h"

#include "app/select_device.h"
#include "device/memory_kinds.h"

#include <string.h>

/* Another memory than the device's own gets a coarse sweep with plain loads. */
static bool run_command(const struct report *report, const struct command *command,
                        const enum memory_kind *kind, struct result *result)
{
    struct settings settings = report->settings;
    unsigned abilities = settings.backend->abilities;
    struct sweep_config config;
    sweep_config_init(&config, abilities, settings.backend->line_bytes(),
                      kind ? &(struct memory){.kind = *kind} : NULL);
    if (kind && !(abilities & CAN_CHOOSE_LOADS))
        return failure(STATUS_USAGE, "the CPU has no %s memory; its one memory is host",
                       memory_infos[*kind].name);
    if (kind) {
        config.modes[config.mode_count++] = MODE_plain;
        config.steps = 2;
    }
    settings.sweeps = &config;
    settings.sweep_count = 1;
    return measure_devices(command, &settings, result) && error_none();
}

/* One run of a command. */
struct report_step {
    const struct report *report;
    const struct experiment *experiment;
    const enum memory_kind *memory; /* may be NULL */
    struct result *section;
};

static const char *step_name(const struct report_step *step)
{
    return step->memory ? memory_infos[*step->memory].name : step->experiment->name;
}

static bool goes_on(void *context, const struct result *result)
{
    (void)context, (void)result;
    return error_none();
}

static void pass_warning(void *context, const char *text)
{
    const struct report_step *step = context;
    if (strncmp(text, ROWS_THROTTLE_WARNING, strlen(ROWS_THROTTLE_WARNING)) == 0)
        result_warn(step->report->result, "%s", text);
    else
        result_warn(step->report->result, "%s: %s", step_name(step), text);
}

static void pass_progress(void *context, const char *what, size_t done, size_t total)
{
    const struct report_step *step = context;
    result_progress(step->report->result, phrase_of("%s: %s", step_name(step), what).text, done,
                    total);
}

/* Whether a part of a command's summary goes on the page. A sweep's drawings in characters do not:
 * the page shows its plot, and its findings as real tables. The heading that names the device is
 * kept only from the first command. */
static bool suits_page(const struct report_step *step, const struct result *result,
                       struct result_part *part)
{
    if (part->label.kind == KIND_DEVICE)
        return step->experiment == step->report->experiments[0];
    if (strcmp(result->kind, "sweep") != 0)
        return true;
    if (part->type == PART_FINDING && strcmp(part->text, "levels") == 0)
        part->shown = "mode,level,latency_cycles,latency_ns,fits_bytes,halfway_bytes";
    if (part->type == PART_FINDING && strcmp(part->text, "verdict") == 0)
        part->shown = "mode,base_mode,level,difference_cycles,difference_pct,ci95_pct,verdict";
    return part->type != PART_VERBATIM;
}

static void take_over(const struct report_step *step, struct result *result)
{
    table_append(&step->section->rows, &result->rows);
    if (step->memory)
        result_heading(step->section, "%s memory", step_name(step));
    struct result_part **end = &step->section->parts, **next = &result->parts;
    while (*end)
        end = &(*end)->next;
    for (struct result_part *part; (part = *next);) {
        if (!suits_page(step, result, part)) {
            next = &part->next;
            continue;
        }
        *next = part->next;
        part->next = NULL;
        *end = part;
        end = &part->next;
    }
    if (result->status != STATUS_OK)
        step->report->result->status = result->status;
}

/* The first section has shown that the device and the options are sound, so a later refusal is
 * about that section alone. */
static bool skip(const struct report_step *step)
{
    int status = error_status();
    if (step->experiment == step->report->experiments[0] ||
        (status != STATUS_DEVICE && status != STATUS_USAGE && status != STATUS_UNTRUSTED))
        return false;
    struct phrase reason = phrase_of("Skipped %s: %.900s.", step_name(step), error_text());
    error_clear();
    result_say(step->section, "%s", reason.text);
    result_say(step->report->result, "%s", reason.text);
    if (status == STATUS_UNTRUSTED)
        step->report->result->status = status;
    return error_none();
}

static bool measure_once(struct report_step *step)
{
    struct result result;
    result_init(&result, step->experiment->command->name);
    memcpy(result.run_id, step->section->run_id, sizeof result.run_id);
    result.listener = (struct result_listener){goes_on, pass_warning, pass_progress, step};
    bool ran = run_command(step->report, step->experiment->command, step->memory, &result);
    if (ran)
        take_over(step, &result);
    result_free(&result);
    return ran ? error_status() == STATUS_OK : skip(step);
}

/* A CPU's one memory is `host`, which the first sweep has measured. */
static bool is_measured(const struct page *page, const char *memory)
{
    const struct table *first = &page->section[1].result.rows;
    return first->row_count > 0 && strcmp(table_text(first, 0, COL(memory)), memory) == 0;
}

bool report_measure(const struct report *report, size_t index, struct page *page)
{
    struct page_section *section = &page->section[index + 1];
    struct report_step step = {report, report->experiments[index], NULL, &section->result};
    section->result.kind = step.experiment->command->name;
    memcpy(section->result.run_id, page->run_id, sizeof page->run_id);
    bool ok = step.experiment->memories || measure_once(&step);
    for (size_t i = 0; ok && i < step.experiment->memory_count; i++) {
        step.memory = &step.experiment->memories[i];
        ok = is_measured(page, step_name(&step)) || measure_once(&step);
    }
    section->has_rows = section->result.rows.row_count > 0;
    return ok;
}
