/* l2chase compare: recordings against a baseline, or against each other. */
#include "app/command.h"

#include "app/columns_option.h"
#include "base/alloc.h"
#include "compare.h"
#include "read.h"
#include "settings_diff.h"

#include <stdlib.h>
#include <string.h>

static const struct cli_option option_fleet = {
    .name = "fleet",
    .type = CLI_FLAG,
    .help = "use no baseline: group like devices, and name the outliers"};
static const struct cli_option option_tolerance = {
    .name = "tolerance",
    .type = CLI_REAL,
    .value_name = "PERCENT",
    .help = "the largest difference that counts as the same",
    .preset = "5",
    .max = 1000};

static bool read_operands(const struct cli_args *args, size_t first, struct recordings *recordings,
                          struct result *result)
{
    if (!recordings_read_all(recordings, args, first, cli_text(args, &option_columns), result))
        return false;
    recordings_warn(recordings, result);
    return true;
}

/* Every CPU has the UUID `cpu`. A GPU stays itself when it moves to another host. */
static bool same_device(const struct recording *one, const struct recording *other)
{
    return *one->uuid && strcmp(one->uuid, other->uuid) == 0 &&
           (strcmp(one->uuid, "cpu") != 0 || strcmp(one->host, other->host) == 0);
}

/* The baseline's recording that is most like this one; of equals, the last. */
static const struct recording *closest(const struct recordings *bases,
                                       const struct recording *recording)
{
    const struct recording *best = NULL;
    int best_score = 0;
    for (size_t i = 0; i < bases->count; i++) {
        const struct recording *base = &bases->list[i];
        int score = 16 * ((base->compared.experiments & recording->compared.experiments) != 0) +
                    8 * traits_match(&base->traits, &recording->traits, ROLE_MODEL) +
                    4 * traits_match(&base->traits, &recording->traits, ROLE_SETTING) +
                    2 * same_device(base, recording) +
                    traits_match(&base->traits, &recording->traits, TRAIT_EXTENT);
        if (!base->defect && score >= best_score) {
            best = base;
            best_score = score;
        }
    }
    return best;
}

/* A GPU that has dropped out of a node leaves no recording that could differ. */
static bool warn_of_lost_devices(const struct recordings *bases, const struct recordings *news,
                                 struct result *result)
{
    bool lost_any = false;
    for (size_t i = 0; i < bases->count; i++) {
        const struct recording *base = &bases->list[i];
        bool host_is_back = false;
        bool is_back = false;
        for (size_t at = 0; at < news->count; at++) {
            host_is_back |= *base->host && strcmp(base->host, news->list[at].host) == 0;
            is_back |= same_device(base, &news->list[at]);
        }
        if (bases->count == 1 || !*base->uuid || is_back || !host_is_back)
            continue;
        result_warn(result, "%s has no new recording, though its host has; check that device",
                    recording_name(base).text);
        lost_any = true;
    }
    return lost_any;
}

static bool has_unreadable(const struct recordings *recordings)
{
    for (size_t i = 0; i < recordings->count; i++)
        if (recordings->list[i].is_unreadable)
            return true;
    return false;
}

/* A difference outranks the rest, so that one bad file cannot hide a bad GPU from a script. */
static int exit_status_of(const struct recordings *recordings)
{
    int status = STATUS_OK;
    for (size_t i = 0; i < recordings->count; i++) {
        enum outcome outcome = recording_outcome(&recordings->list[i]);
        if (outcome == OUTCOME_DIFFERENT)
            return STATUS_DIFFERENT;
        if (outcome == OUTCOME_INCONCLUSIVE)
            status = STATUS_UNTRUSTED;
    }
    return has_unreadable(recordings) ? STATUS_FAILED : status;
}

static bool read_baseline(const struct cli_args *args, struct recordings *bases)
{
    const char *path = cli_operand(args, 0);
    if (!recordings_read(bases, path, cli_text(args, &option_columns)))
        return false;
    for (size_t i = 0; i < bases->count; i++)
        if (!bases->list[i].defect)
            return true;
    if (bases->list->is_unreadable)
        return failure(STATUS_FAILED, "%s", bases->list->defect);
    return failure(STATUS_UNTRUSTED, "%s is no baseline: %s%s", path, bases->list->defect,
                   bases->list->has_mixed_curves ? "" : "; record it again on an idle device");
}

static bool compare_with_bases(const struct recordings *bases, struct recordings *news,
                               double tolerance_pct)
{
    for (size_t i = 0; i < news->count; i++) {
        struct recording *recording = &news->list[i];
        const struct recording *base = recording->defect ? NULL : closest(bases, recording);
        if (!base)
            continue;
        recording->base = base;
        bool is_other_model =
            *traits_differences(&recording->traits, &base->traits, ROLE_MODEL).text;
        if (!compare_pair(&base->compared, &recording->compared, tolerance_pct, is_other_model))
            return false;
    }
    return true;
}

static bool run_pairs(const struct cli_args *args, struct recordings *bases,
                      struct recordings *news, struct result *result)
{
    double tolerance_pct = cli_number(args, &option_tolerance);
    if (cli_operand_count(args) < 2)
        return failure(STATUS_USAGE, "compare needs a baseline and a new recording; name both, or "
                                     "use --fleet to compare recordings with each other");
    if (!read_baseline(args, bases))
        return false;
    bool has_gaps = recordings_warn(bases, result);
    if (!read_operands(args, 1, news, result) || !compare_with_bases(bases, news, tolerance_pct))
        return false;
    has_gaps |= warn_of_lost_devices(bases, news, result);
    if (!compare_add_rows(result, news))
        return false;
    compare_summarise_pairs(result, news, tolerance_pct);
    int status = exit_status_of(news);
    if (status != STATUS_DIFFERENT && has_unreadable(bases))
        status = STATUS_FAILED;
    result->status = status == STATUS_OK && has_gaps ? STATUS_UNTRUSTED : status;
    return true;
}

/* Gives the recordings that are like `first` its group's number, and lists them in `members`. */
static size_t gather_group(struct recordings *fleet, size_t first, size_t group,
                           struct compared_run **members)
{
    size_t count = 0;
    for (size_t i = first; i < fleet->count; i++) {
        struct recording *recording = &fleet->list[i];
        if (recording->defect || recording->group ||
            !traits_match(&recording->traits, &fleet->list[first].traits,
                          ROLE_MODEL | ROLE_SETTING))
            continue;
        recording->group = group;
        members[count++] = &recording->compared;
    }
    return count;
}

static bool compare_groups(struct recordings *fleet, double tolerance_pct, size_t *group_count)
{
    struct compared_run **members = alloc_array(fleet->count, sizeof(struct compared_run *));
    bool ok = members != NULL;
    for (size_t i = 0; ok && i < fleet->count; i++)
        if (!fleet->list[i].defect && !fleet->list[i].group)
            ok = compare_fleet(members, gather_group(fleet, i, ++*group_count, members),
                               tolerance_pct);
    free(members);
    return ok;
}

static bool run_fleet(const struct cli_args *args, struct recordings *fleet, struct result *result)
{
    double tolerance_pct = cli_number(args, &option_tolerance);
    if (cli_operand_count(args) == 0)
        return failure(STATUS_USAGE, "compare --fleet got no file; name the recordings");
    size_t group_count = 0;
    if (!read_operands(args, 0, fleet, result) ||
        !compare_groups(fleet, tolerance_pct, &group_count) || !compare_add_rows(result, fleet))
        return false;
    compare_summarise_fleet(result, fleet, group_count, tolerance_pct);
    result->status = exit_status_of(fleet);
    return true;
}

static bool run(const struct cli_args *args, struct result *result)
{
    if (!recordings_spare_folders(args, cli_text(args, &option_output)))
        return false;
    struct recordings bases = {0};
    struct recordings others = {0};
    bool ok = cli_given(args, &option_fleet) ? run_fleet(args, &others, result)
                                             : run_pairs(args, &bases, &others, result);
    recordings_free(&others);
    recordings_free(&bases);
    return ok;
}

const struct command command_compare = {
    .name = "compare",
    .summary = "compare recordings with a baseline, or find the outliers of a fleet",
    .details =
        "Compares sweeps by their clock, levels and curves, maps by the spread of their SMs and "
        "their partitions, loads by bandwidth and latency, and the other experiments of a report "
        "by their chief figures. The folder of a report has them all. The first operand "
        "is the baseline; reports of an H100 and an H200 are "
        "installed in share/l2chase/results. With --fleet there is no baseline: devices of "
        "one model and settings form a group, and an outlier lies beyond both the tolerance "
        "and the group's own scatter. Exits with 4 on a difference, else 1 if a file is "
        "unreadable, else 5 if a recording is inconclusive.",
    .examples = "l2chase compare before.csv after.csv\n"
                "l2chase compare h100-report my-report\n"
                "l2chase compare --fleet nodes/*.csv --plot fleet.svg",
    .operands = "FILE|DIR...",
    .options =
        (const struct cli_option *const[]){&option_fleet, &option_tolerance, &option_columns, NULL},
    .output = OUTPUT_ROWS,
    .shown = "label,other_memory,mode,level,traffic,statistic,from_bytes,to_bytes,quantity,"
             "value,reference,difference_pct,verdict,remark",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {"compare.gp", .runs = RUNS_BY_ID},
    .run = run,
};
