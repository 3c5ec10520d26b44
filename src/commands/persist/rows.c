#include "cuda_snippet.h"
#include "persist.h"

#include <math.h>

static void put_setting(struct table *table, const struct advice_result *advice,
                        const struct candidate *candidate)
{
    const struct setting *setting = candidate ? &candidate->setting : NULL;
    bool has_window = setting && setting->window_bytes > 0;
    table_add_row(table);
    table_put(table, COL(ws_bytes), (double)advice->workload.hot_bytes);
    table_put_text(table, COL(reuse), advice_reuse_name(advice->workload.reuse));
    table_put_text(table, COL(strategy), setting ? advice_strategy_name(setting->strategy) : NULL);
    table_put(table, COL(set_aside_bytes), has_window ? (double)setting->set_aside_bytes : NAN);
    table_put(table, COL(window_bytes), has_window ? (double)setting->window_bytes : NAN);
    table_put_real(table, COL(hit_ratio), has_window ? setting->hit_ratio : NAN, 4);
}

static void put_score(struct table *table, const struct advice_result *advice,
                      const struct score *score)
{
    const struct score *nothing = &advice->candidates.list[0].score;
    table_put_real(table, COL(latency_cycles), score->latency_cycles.value, 1);
    table_put_real(table, COL(ci95_pct), score->latency_cycles.ci95_pct, 2);
    table_put(table, COL(kept_share), score->kept_share);
    table_put(table, COL(kernel_us), score->kernel_us.value);
    table_put(table, COL(kernel_ci95_pct), score->kernel_us.ci95_pct);
    table_put(table, COL(neighbour_cycles), score->neighbour_cycles.value);
    table_put(table, COL(neighbour_cost_pct),
              100 * (score->neighbour_cycles.value / nothing->neighbour_cycles.value - 1));
}

static void put_step(struct table *table, const struct score *score, const struct score *nothing)
{
    table_put(table, COL(step_us), score->step_us.value);
    table_put(table, COL(step_change_pct), advice_change_pct(score->step_us, nothing->step_us));
    table_put(table, COL(step_ci95_pct), score->step_us.ci95_pct);
}

static void put_workload(struct table *table, const struct workload *workload)
{
    bool is_scan = advice_is_scan(workload->reuse);
    table_put(table, COL(writes_pct), 100 * workload->write_share);
    table_put(table, COL(lookups), is_scan ? NAN : (double)workload->lookups);
    table_put(table, COL(lookup_bytes), is_scan ? NAN : (double)workload->lookup_bytes);
}

/* The change for the hot data alone: of the chase for a cyclic scan, else of the hot kernel. */
static double hot_change_pct(const struct advice_result *advice, const struct score *score,
                             const struct score *base)
{
    return advice->workload.reuse == REUSE_CYCLIC
               ? advice_change_pct(score->latency_cycles, base->latency_cycles)
               : advice_change_pct(score->kernel_us, base->kernel_us);
}

static bool is_ratio_1(const struct advisor *advisor, const struct advice_result *advice,
                       const struct setting *setting)
{
    return setting->strategy == STRATEGY_WINDOW && setting->hit_ratio == 1 &&
           setting->set_aside_bytes == advisor->limits.max_set_aside_bytes &&
           (setting->window_bytes == advice->workload.hot_bytes ||
            setting->window_bytes == advisor->limits.max_window_bytes);
}

bool persist_add_rows(const struct device_run *run, const struct advisor *advisor,
                      const struct advice_result *advice)
{
    const struct candidates *all = &advice->candidates;
    for (const struct candidate *one = all->list; one < all->list + all->count; one++) {
        struct table *rows = &run->result->rows;
        put_setting(rows, advice, one);
        put_score(rows, advice, &one->score);
        table_put_real(rows, COL(latency_ns),
                       1e3 * one->score.latency_cycles.value / run->context->clock_mhz, 1);
        table_put_text(rows, COL(effect),
                       one == all->list
                           ? NULL
                           : advice_effect_name(advice_effect(&one->score, &all->list->score)));
        table_put(rows, COL(recommended),
                  one == advice->best.candidate && advice->best.effect != EFFECT_UNKNOWN);
        table_put(rows, COL(best_window), one == advice->best_window.candidate);
        table_put(rows, COL(ratio_1), is_ratio_1(advisor, advice, &one->setting));
        table_put_text(rows, COL(status),
                       point_status_name(one->score.disturbed ? POINT_DISTURBED : POINT_OK));
        table_put(rows, COL(evict_bytes), (double)advice->workload.other_bytes);
        table_put(rows, COL(neighbour_bytes), (double)placed_chain_span_bytes(&advisor->neighbour));
        rows_put_context(run);
        put_step(rows, &one->score, &all->list->score);
        put_workload(rows, &advice->workload);
        if (!rows_end(run))
            return false;
    }
    return true;
}

void persist_add_highlights(const struct device_run *run, const struct advisor *advisor,
                            const struct advice_result *advice)
{
    const struct candidates *all = &advice->candidates;
    struct table *table = result_finding(run->result, "highlights",
                                         "tried,step_us,step_change_pct,kernel_us,latency_cycles");
    for (const struct candidate *one = all->list; table && one < all->list + all->count; one++) {
        static const char *const labels[] = {"nothing", "streaming loads", "streaming stores too",
                                             "the Guide's recipe", "window at ratio 1"};
        bool is_best = one == advice->best_window.candidate;
        if (one->setting.strategy == STRATEGY_WINDOW && !is_best &&
            !is_ratio_1(advisor, advice, &one->setting))
            continue;
        put_setting(table, advice, one);
        table_put_text(table, COL(tried),
                       is_best && one->setting.strategy == STRATEGY_WINDOW ? "best window"
                       : advice->workload.write_share == 1 &&
                               one->setting.strategy == STRATEGY_STREAM_ALL
                           ? "streaming stores"
                           : labels[one->setting.strategy]);
        put_score(table, advice, &one->score);
        put_step(table, &one->score, &all->list->score);
        rows_end_finding(run, table);
    }
}

void persist_add_pick(const struct device_run *run, struct table *finding,
                      const struct advice_result *advice, const struct pick *pick)
{
    const struct candidate *known = pick->effect == EFFECT_UNKNOWN ? NULL : pick->candidate;
    const struct candidate *recipe = advice_find(&advice->candidates, STRATEGY_RECIPE);
    const struct score *nothing = &advice->nothing_again;
    if (!finding)
        return;
    put_setting(finding, advice, known);
    table_put_text(finding, COL(verdict), advice_effect_name(pick->effect));
    table_put(finding, COL(change_pct), hot_change_pct(advice, &pick->again, nothing));
    table_put(finding, COL(against_recipe_pct),
              recipe ? hot_change_pct(advice, &pick->again, &recipe->score) : NAN);
    put_score(finding, advice, &pick->again);
    put_step(finding, &pick->again, nothing);
    table_put(finding, COL(saved_us), nothing->step_us.value - pick->again.step_us.value);
    put_workload(finding, &advice->workload);
    table_put_text(finding, COL(cuda),
                   known && pick->effect == EFFECT_HELPS
                       ? snippet_for(&known->setting, advice->workload.write_share).text
                       : NULL);
    table_put(finding, COL(copy_change_pct), pick->copy_change_pct);
    rows_end_finding(run, finding);
}
