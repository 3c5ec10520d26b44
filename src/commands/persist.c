#include "common/series.h"
#include "common/study_report.h"
#include "common/targets.h"
#include "l2chase/command.h"
#include "l2chase/units.h"

#include <stdlib.h>

static const struct cli_option option_reuse = {
    "reuse",
    0,
    CLI_CHOICES,
    "PATTERNS",
    "how the hot data is read: scanned again and again, or looked up",
    "cyclic,random",
    .choice = advice_reuse_name};

/* Each size takes about a second, so a range is coarser than a sweep's. */
static const struct cli_option option_few_steps = {
    "steps", 0, CLI_INTEGER, "N", "sizes per doubling of a range", "2", .min = 1, .max = 1024};

struct plan {
    struct grid grid;
    struct study study;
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

static void introduce(const struct run *run, const struct advisor *advisor, uint64_t largest_bytes)
{
    const char *no_persistence = run->rig->device->info.no_persistence;
    const struct dials *dials = &advisor->dials;
    run_introduce(run);
    result_say(run->result, "%s of other data streams past between two uses of the hot data.",
               units_size((double)advisor->evict_bytes).text);
    if (no_persistence)
        result_warn(run->result, "no window is tried, for lack of L2 persistence: %s",
                    no_persistence);
    else if (largest_bytes > dials->max_window_bytes)
        result_say(run->result,
                   "A window must be shorter than %s on this GPU, so of a larger hot set only the "
                   "start can be pinned. That loses little, as only %s can be set aside.",
                   units_size((double)dials->max_window_bytes).text,
                   units_size((double)dials->max_set_aside_bytes).text);
}

static bool advise(const struct run *run, struct advisor *advisor, struct plan *plan,
                   uint64_t hot_bytes, enum reuse reuse)
{
    struct study *study = &plan->study;
    if (!advisor_study(advisor, hot_bytes, reuse, study) || !study_add_rows(run, advisor, study))
        return false;
    study_add_pick(run, plan->advice, study, &study->best);
    if (advisor->dials.max_set_aside_bytes > 0)
        study_add_pick(run, plan->window_advice, study, &study->best_window);
    if (study->best.effect == EFFECT_UNKNOWN) {
        run->result->status = EXIT_UNTRUSTED;
        result_warn(run->result, "the advice is inconclusive; measure again on an idle GPU");
    }
    if (plan->grid.count == 1) {
        result_heading(run->result, "%s of hot data, %s reuse", units_size((double)hot_bytes).text,
                       advice_reuse_name(reuse));
        study_add_highlights(run, advisor, study);
        study_tell(run->result, study);
    }
    return fault_free();
}

static bool advise_all(const struct run *run, struct advisor *advisor, struct plan *plan)
{
    int reuses[CLI_MAX_CHOICES];
    size_t reuse_count = cli_choices(run->args, &option_reuse, reuses);
    const struct grid *grid = &plan->grid;
    bool is_range = grid->count > 1;
    introduce(run, advisor, grid->bytes[grid->count - 1]);
    plan->advice = result_finding(
        run->result, "advice",
        is_range ? "reuse,ws_bytes,strategy,verdict,change_pct,against_recipe_pct" : NULL);
    if (is_range && advisor->dials.max_set_aside_bytes > 0)
        result_say(run->result, "The best window for each; give --ws one size to get its code:");
    plan->window_advice = result_finding(
        run->result, "window_advice",
        is_range ? "reuse,ws_bytes,set_aside_bytes,window_bytes,hit_ratio,verdict,change_pct"
                 : NULL);
    for (size_t i = 0; i < reuse_count * grid->count; i++) {
        uint64_t hot_bytes = grid->bytes[i % grid->count];
        result_progress(run->result, units_size((double)hot_bytes).text, i,
                        reuse_count * grid->count);
        if (!advise(run, advisor, plan, hot_bytes, (enum reuse)reuses[i / grid->count]))
            return false;
    }
    return true;
}

static bool persist_device(const struct run *run)
{
    struct lab lab = {0};
    struct advisor advisor = {0};
    uint64_t evict_bytes = cli_given(run->args, &option_evict)
                               ? (uint64_t)cli_number(run->args, &option_evict) / 16 * 16
                               : lab_evict_bytes(run->rig);
    struct plan *plan = alloc_array(1, sizeof *plan);
    bool ok = plan && read_sizes(run->args, rig_l2_bytes(run->rig), &plan->grid) &&
              run_open_lab(run, &lab, plan->grid.bytes[plan->grid.count - 1]) &&
              advisor_open(&advisor, &lab, evict_bytes) && advise_all(run, &advisor, plan);
    advisor_close(&advisor);
    lab_close(&lab);
    free(plan);
    return ok;
}

static bool run_persist(const struct cli_args *args, struct result *result)
{
    struct grid grid = {0};
    result->prefers_summary = true;
    result->shown = "ws_bytes,reuse,strategy,set_aside_bytes,window_bytes,hit_ratio,latency_cycles,"
                    "kept_share,kernel_us,neighbour_cost_pct,recommended";
    return read_sizes(args, 0, &grid) && targets_need_gpu(args, result) &&
           targets_measure(args, result, persist_device);
}

static const struct cli_option *const options[] = {&option_ws,        &option_evict, &option_reuse,
                                                   &option_few_steps, RIG_OPTIONS,   NULL};

const struct command command_persist = {
    .name = "persist",
    .summary = "advise whether to pin hot data in L2, and how",
    .details = "For --ws of data that is reused while --evict of other data streams past, tries "
               "doing nothing, streaming loads on the other data, and persistence windows in this "
               "GPU's own steps. It confirms the winner in a fresh run and ends with its CUDA "
               "code. Without --evict the other data is several times L2, and without --ws the "
               "hot data ranges from well within L2 to well beyond.",
    .examples = "l2chase persist --ws 48M\n"
                "l2chase persist --ws 16M --evict 64M --reuse random\n"
                "l2chase persist --ws 8M:128M --reuse cyclic --plot persist.svg",
    .options = options,
    .run = run_persist,
};
