#include "app/command.h"
#include "app/select_device.h"
#include "app/sweep_rows.h"
#include "base/units.h"
#include "persist.h"

#include <stdlib.h>

static const struct cli_option option_reuse = {
    "reuse",
    0,
    CLI_CHOICES,
    "PATTERNS",
    "how each step uses the hot data: reads it in order, looks up random places, reads and "
    "rewrites it in order, or adds to random places",
    "cyclic,random",
    .choice = advice_reuse_name};

static const struct cli_option option_writes = {
    "writes", 0,         CLI_REAL, "PERCENT", "the share of the other traffic that is written",
    "33",     .max = 100};
static const struct cli_option option_lookups = {
    "lookups",
    0,
    CLI_INTEGER,
    "N",
    "random look-ups or adds in a step; if not given, one for every 64 bytes of hot data, or for "
    "four times a larger look-up's size",
    .min = 1,
    .max = 1 << 30};
static const struct cli_option option_lookup_size = {
    "lookup-size",
    0,
    CLI_SIZE,
    "SIZE",
    "the bytes of each, a multiple of 4; if not given, 16 for a look-up and 4 for an add",
    .min = 4,
    .max = 1 << 20};

/* Each size takes a few seconds, so a range is coarser than a sweep's. */
static const struct cli_option option_few_steps = {
    "steps", 0, CLI_INTEGER, "N", "sizes per doubling of a range", "2", .min = 1, .max = 1024};

struct plan {
    struct grid grid;
    struct study studies[REUSES];
    struct table *advice, *window_advice;
};

static bool read_sizes(const struct cli_args *args, uint64_t l2_bytes, struct grid *grid)
{
    int steps = (int)cli_number(args, &option_few_steps);
    uint64_t middle_bytes = units_round_down(l2_bytes);
    return cli_given(args, &option_ws) || l2_bytes == 0
               ? series_read_sizes(args, steps, GPU_LINE_BYTES, grid)
               : grid_add_range(grid, (struct size_range){middle_bytes / 4, 4 * middle_bytes},
                                steps, GPU_LINE_BYTES);
}

/* `other_bytes` is for where --evict is not given. */
static struct workload read_workload(const struct cli_args *args, uint64_t hot_bytes,
                                     enum reuse reuse, uint64_t other_bytes)
{
    uint64_t bytes = reuse == REUSE_ATOMIC ? 4 : 16;
    if (cli_given(args, &option_lookup_size))
        bytes = (uint64_t)cli_number(args, &option_lookup_size);
    uint64_t lookups = hot_bytes / (bytes > 16 ? 4 * bytes : 64);
    if (cli_given(args, &option_lookups))
        lookups = (uint64_t)cli_number(args, &option_lookups);
    if (cli_given(args, &option_evict))
        other_bytes = (uint64_t)cli_number(args, &option_evict) / 16 * 16;
    return (struct workload){hot_bytes, reuse,       lookups ? lookups : 1,
                             bytes,     other_bytes, cli_number(args, &option_writes) / 100};
}

static bool check_lookups(const struct cli_args *args, const struct grid *grid)
{
    const struct cli_option *given = options_first_given(
        args, (const struct cli_option *const[]){&option_lookups, &option_lookup_size, NULL});
    int reuses[CLI_MAX_CHOICES];
    size_t reuse_count = cli_choices(args, &option_reuse, reuses);
    bool has_lookups = false;
    for (size_t i = 0; i < reuse_count * grid->count; i++) {
        struct workload load = read_workload(args, grid->bytes[i % grid->count],
                                             (enum reuse)reuses[i / grid->count], 0);
        if (advice_is_scan(load.reuse))
            continue;
        if (load.lookup_bytes % 4 != 0 || load.lookup_bytes > load.hot_bytes)
            return failure(EXIT_USAGE,
                           "a look-up cannot have %.0f bytes; give --lookup-size a multiple of 4 "
                           "that is at most the hot size",
                           (double)load.lookup_bytes);
        if (load.lookups * load.lookup_bytes > 8 * GIB)
            return failure(EXIT_USAGE, "the look-ups of one step would touch %s; stay within 8 GiB",
                           units_size((double)(load.lookups * load.lookup_bytes)).text);
    }
    for (size_t i = 0; i < reuse_count; i++)
        has_lookups |= !advice_is_scan((enum reuse)reuses[i]);
    return !given || has_lookups ||
           failure(EXIT_USAGE, "--%s does not apply to a scan; add random or atomic to --reuse",
                   given->name);
}

static void say_method(const struct run *run, const struct advisor *advisor,
                       const struct workload *workload, uint64_t largest_bytes)
{
    const struct dials *dials = &advisor->dials;
    run_introduce(run);
    result_say(run->result,
               "A step is one kernel on the hot data, then one that passes over %s of other data "
               "and writes %g%% of it. Give --evict and --writes to match your program.",
               units_size((double)workload->other_bytes).text, 100 * workload->write_share);
    if (dials->max_window_bytes && largest_bytes > dials->max_window_bytes)
        result_say(run->result,
                   "A window must be shorter than %s on this GPU, so of a larger hot set only the "
                   "start can be pinned. That loses little, as only %s can be set aside.",
                   units_size((double)dials->max_window_bytes).text,
                   units_size((double)dials->max_set_aside_bytes).text);
}

static bool advise(const struct run *run, struct advisor *advisor, struct plan *plan,
                   struct workload workload, struct study *study)
{
    if (!advisor_study(advisor, workload, study) || !study_add_rows(run, advisor, study))
        return false;
    study_add_pick(run, plan->advice, study, &study->best);
    if (advisor->dials.max_set_aside_bytes > 0)
        study_add_pick(run, plan->window_advice, study, &study->best_window);
    if (study->best.effect == EFFECT_UNKNOWN) {
        run->result->status = EXIT_UNTRUSTED;
        result_warn(run->result, "the advice is inconclusive; measure again on an idle GPU");
    }
    if (plan->grid.count == 1)
        study_tell_answer(run->result, study);
    return fault_free();
}

static void start_findings(struct result *result, const struct advisor *advisor, struct plan *plan)
{
    bool is_range = plan->grid.count > 1;
    plan->advice = result_finding(
        result, "advice",
        is_range ? "reuse,ws_bytes,strategy,verdict,step_us,saved_us,step_change_pct" : NULL);
    if (is_range && advisor->dials.max_set_aside_bytes > 0)
        result_say(result, "The best window for each; give --ws one size to get its code:");
    plan->window_advice = result_finding(
        result, "window_advice",
        is_range ? "reuse,ws_bytes,set_aside_bytes,window_bytes,hit_ratio,verdict,step_change_pct"
                 : NULL);
}

static bool advise_all(const struct run *run, struct advisor *advisor, struct plan *plan)
{
    int reuses[CLI_MAX_CHOICES];
    size_t reuse_count = cli_choices(run->args, &option_reuse, reuses);
    const struct grid *grid = &plan->grid;
    const char *no_persistence = run->rig->device->info.no_persistence;
    if (no_persistence)
        result_warn(run->result, "no window is tried, for lack of L2 persistence: %s",
                    no_persistence);
    start_findings(run->result, advisor, plan);
    for (size_t i = 0; i < reuse_count * grid->count; i++) {
        struct workload workload =
            read_workload(run->args, grid->bytes[i % grid->count],
                          (enum reuse)reuses[i / grid->count], lab_evict_bytes(run->rig));
        result_progress(run->result, units_size((double)workload.hot_bytes).text, i,
                        reuse_count * grid->count);
        if (!advise(run, advisor, plan, workload, &plan->studies[i / grid->count]))
            return false;
    }
    say_method(run, advisor, &plan->studies->workload, grid->bytes[grid->count - 1]);
    for (size_t i = 0; i < reuse_count && grid->count == 1; i++) {
        result_heading(run->result, "%s reuse", advice_reuse_name((size_t)reuses[i]));
        study_add_highlights(run, advisor, &plan->studies[i]);
        study_tell_how(run->result, advisor, &plan->studies[i]);
    }
    return fault_free();
}

static bool persist_device(const struct run *run)
{
    struct lab lab = {0};
    struct advisor advisor = {0};
    uint64_t other_bytes =
        read_workload(run->args, 0, REUSE_CYCLIC, lab_evict_bytes(run->rig)).other_bytes;
    struct plan *plan = alloc_array(1, sizeof *plan);
    bool ok = plan && read_sizes(run->args, rig_l2_bytes(run->rig), &plan->grid) &&
              check_lookups(run->args, &plan->grid) &&
              run_open_lab(run, &lab, plan->grid.bytes[plan->grid.count - 1]) &&
              advisor_open(&advisor, &lab, other_bytes) && advise_all(run, &advisor, plan);
    advisor_close(&advisor);
    lab_close(&lab);
    free(plan);
    return ok;
}

static bool run_persist(const struct cli_args *args, struct result *result)
{
    struct grid grid = {0};
    result->prefers_summary = result->leads_with_summary = true;
    result->shown = "ws_bytes,reuse,strategy,set_aside_bytes,window_bytes,hit_ratio,step_us,"
                    "step_change_pct,kernel_us,latency_cycles,recommended";
    return read_sizes(args, 0, &grid) && check_lookups(args, &grid) &&
           targets_need_gpu(args, result) && targets_measure(args, result, persist_device);
}

static const struct cli_option *const options[] = {
    &option_ws,          &option_evict,     &option_writes, &option_reuse, &option_lookups,
    &option_lookup_size, &option_few_steps, RIG_OPTIONS,    NULL};

const struct command command_persist = {
    .name = "persist",
    .summary = "advise whether to pin hot data in L2, and how",
    .details = "Times the steps of a model program: a kernel on --ws of hot data, then one that "
               "passes over --evict of other data. It tries doing nothing, streaming loads and "
               "stores on the other data, and persistence windows in this GPU's own steps, and "
               "judges each by the time of the whole step. It confirms the winner in a fresh run "
               "and gives its CUDA code. Without --evict the other data is several times L2, and "
               "without --ws the hot data ranges from well within L2 to well beyond.",
    .examples = "l2chase persist --ws 48M\n"
                "l2chase persist --ws 16M --evict 64M --reuse random\n"
                "l2chase persist --ws 24M --reuse update,atomic --writes 0\n"
                "l2chase persist --ws 8M:128M --reuse cyclic --plot persist.svg",
    .options = options,
    .run = run_persist,
};
