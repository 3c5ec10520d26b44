#include "advisor.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"
#include "measure/rounds.h"

#include <math.h>

enum { NEIGHBOUR_BATCHES = 16, NEIGHBOUR_HOPS = 256, TURNS = 4 };

/* One round of random look-ups leaves much of the data out, so it takes several to settle. */
static const struct rounds_plan glance = {.warm_rounds = 10, .timed_ns = 1e6};
static const struct rounds_plan close_look = {.warm_rounds = 24, .timed_ns = 2e6};

static const struct score disturbed = {{NAN, NAN}, {NAN, NAN}, {NAN, NAN}, {NAN, NAN}, NAN, true};

static double share_pinned(struct advisor *advisor, double ratio)
{
    struct residency_trials *trials = advisor->trials;
    struct region hot = residency_lay(trials, residency_hot_bytes(trials->context));
    return residency_run(
               trials,
               ACTIONS(residency_touch(hot, residency_window(0, hot, ACCESS_PERSISTING, ratio)),
                       residency_evict(trials, residency_evict_bytes(trials->context), MODE_plain)),
               RESIDENCY_PROBE_HOPS)
        .kept_share;
}

/* The number of steps in which the hit ratio acts; 0 if it shows none. A ratio of 0 pins one step's
 * share, and the second step starts at 1 / steps, which a bisection finds. */
static int find_ratio_steps(struct advisor *advisor)
{
    double first_share = share_pinned(advisor, 0);
    if (!(first_share > 0.02 && first_share < 0.4))
        return 0;
    double low = 0;
    double high = 2 * first_share;
    for (int i = 0; i < 8; i++) {
        double share = share_pinned(advisor, (low + high) / 2);
        if (isnan(share))
            return 0;
        *(share > 1.5 * first_share ? &high : &low) = (low + high) / 2;
    }
    double steps = round(2 / (low + high));
    return fabs(steps * first_share - 1) < 0.3 ? (int)steps : 0;
}

bool advisor_open(struct advisor *advisor, struct residency_trials *trials, uint64_t other_bytes)
{
    *advisor = (struct advisor){.trials = trials};
    struct measure_context *context = trials->context;
    struct device *device = context->device;
    struct persistence_limits *limits = &advisor->limits;
    uint64_t neighbour_bytes = context_l2_bytes(context) / 3;
    if (!device_probe_persistence(device) ||
        !context_other(context, other_bytes > residency_evict_bytes(context)
                                    ? other_bytes
                                    : residency_evict_bytes(context))
             .buffer ||
        !placed_chain_open_plain(&advisor->neighbour, context, neighbour_bytes) ||
        !placed_chain_resize(&advisor->neighbour, neighbour_bytes))
        return false;
    if (device->info.no_persistence)
        return true;
    limits->default_set_aside_bytes = device->found_set_aside_bytes;
    limits->max_window_bytes = device_window_bytes(&device->info);
    device_set_aside(device, 1, &limits->set_aside_step_bytes);
    device_set_aside(device, device->info.max_set_aside_bytes, &limits->max_set_aside_bytes);
    /* The driver rounded the one byte down, so the step is unknown, and any will do. */
    if (limits->set_aside_step_bytes == 0)
        limits->set_aside_step_bytes = limits->max_set_aside_bytes / 8;
    limits->ratio_steps = find_ratio_steps(advisor);
    return error_none();
}

void advisor_close(struct advisor *advisor)
{
    placed_chain_close(&advisor->neighbour);
}

static struct mean mean_of(const struct stats *stats)
{
    return (struct mean){stats->mean, stats_ci95_pct(stats)};
}

static struct loop_step program_of(struct advisor *advisor, const struct workload *workload,
                                   const struct setting *setting)
{
    static const enum work_kind kinds[REUSES] = {WORK_PASS, WORK_LOOKUP, WORK_UPDATE, WORK_ATOMIC};
    struct measure_context *context = advisor->trials->context;
    struct region hot = residency_lay(advisor->trials, workload->hot_bytes);
    bool streams_all = setting->strategy == STRATEGY_STREAM_ALL;
    return (struct loop_step){
        {{kinds[workload->reuse], hot, .lookups = workload->lookups, workload->lookup_bytes},
         {WORK_PASS, context_other(context, workload->other_bytes), workload->write_share,
          .streams_loads = streams_all || setting->strategy == STRATEGY_STREAM_LOADS,
          .streams_stores = streams_all}},
        .work_count = 2,
        .seed = context->seed,
        .lane = residency_window(0, (struct region){hot.buffer, hot.offset, setting->window_bytes},
                                 ACCESS_PERSISTING, setting->hit_ratio),
    };
}

static struct mean time_neighbour(struct placed_chain *placed, struct chase_step step)
{
    struct chase_timing timing;
    struct stats cycles = {0};
    placed_chain_walk(placed, &step, 2 * placed->chain.nodes, true);
    step.batches = NEIGHBOUR_BATCHES;
    step.batch_hops = NEIGHBOUR_HOPS;
    guard_chase(placed->context, &step, &timing);
    for (size_t i = 0; i < step.batches; i++)
        stats_add(&cycles, timing.batch_ticks[i] / NEIGHBOUR_HOPS);
    return mean_of(&cycles);
}

/* Measures the latency of the hot data and of the neighbour with one thread, in the state that the
 * timed rounds left. */
static void gather_evidence(struct advisor *advisor, const struct workload *workload,
                            const struct loop_step *program, struct score *score)
{
    struct residency_trials *trials = advisor->trials;
    const struct work *other = &program->works[1];
    struct residency outcome = {.disturbed = true};
    if (!advice_is_scan(workload->reuse))
        outcome = residency_probe(
            trials, (struct chase_step){
                        .mode = MODE_cg,
                        .trace_hops = min_u64(RESIDENCY_PROBE_HOPS, trials->placed.chain.nodes),
                        .lane = program->lane});
    score->neighbour_cycles = time_neighbour(
        &advisor->neighbour, placed_chain_step(&advisor->neighbour, 0, MODE_cg, NULL));
    score->disturbed = !guard_end(trials->context);
    struct point_spec scan = {
        MODE_cg,
        .evict = {other->region.bytes, other->streams_loads ? MODE_cs : MODE_plain,
                  other->write_share, other->streams_stores ? MODE_st_cs : MODE_st},
        program->lane.window};
    if (advice_is_scan(workload->reuse) && !score->disturbed)
        outcome = residency_chase(trials, &scan);
    score->latency_cycles = (struct mean){outcome.latency_cycles, outcome.ci95_pct};
    score->kept_share = outcome.kept_share;
    score->disturbed |= outcome.disturbed;
}

static struct score try_setting(struct advisor *advisor, const struct workload *workload,
                                struct setting *setting, const struct rounds_plan *plan,
                                bool with_evidence)
{
    struct measure_context *context = advisor->trials->context;
    if (setting->window_bytes > 0)
        device_set_aside(context->device, setting->set_aside_bytes, &setting->set_aside_bytes);
    else if (!context->device->info.no_persistence)
        device_set_aside(context->device, context->device->found_set_aside_bytes, NULL);
    struct loop_step program = program_of(advisor, workload, setting);
    /* Places the neighbour now, so that those writes come before the flush. */
    placed_chain_step(&advisor->neighbour, 0, MODE_cg, NULL);
    for (int attempt = 0; attempt < MEASURE_ATTEMPTS && error_none(); attempt++) {
        guard_begin(context);
        struct round_times times = rounds_time(context, program, plan, &advisor->round_ns);
        struct score score = disturbed;
        score.step_us = mean_of(&times.round_us);
        score.kernel_us = mean_of(&times.first_us);
        if (with_evidence && !context->device->disturbed)
            gather_evidence(advisor, workload, &program, &score);
        else
            score.disturbed = !guard_end(context);
        if (!score.disturbed)
            return score;
    }
    context_count(context, true);
    return disturbed;
}

/* Times the rivals in turn, TURNS times over, so that drift affects all alike. Each turn gives one
 * value of a rival's step time. The rest of its score is measured only if it has none yet. */
static void alternate(struct advisor *advisor, const struct workload *workload,
                      struct candidate *const *rivals, size_t count)
{
    struct stats steps_us[ADVISOR_MAX_RIVALS] = {0};
    for (int turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < count; i++) {
            struct score *kept = &rivals[i]->score;
            bool is_new = isnan(kept->step_us.value);
            struct score score =
                try_setting(advisor, workload, &rivals[i]->setting, &close_look, is_new);
            if (is_new || score.disturbed)
                *kept = score;
            if (score.disturbed)
                return;
            stats_add(&steps_us[i], score.step_us.value);
        }
    for (size_t i = 0; i < count; i++)
        rivals[i]->score.step_us = mean_of(&steps_us[i]);
}

static void time_finalists(struct advisor *advisor, struct advice_result *advice)
{
    struct candidates *candidates = &advice->candidates;
    struct candidate *rivals[ADVISOR_MAX_RIVALS];
    size_t count = 0;
    advice_shortlist(candidates);
    for (size_t i = 0; i < candidates->count && count < ADVISOR_MAX_RIVALS; i++)
        if (candidates->list[i].is_finalist)
            rivals[count++] = &candidates->list[i];
    alternate(advisor, &advice->workload, rivals, count);
}

/* Takes the effect that the fresh run found. It is unknown if the fresh run found a gain or a loss
 * that the first run did not, and the two changes are also far apart. */
static struct pick judge(const struct advice_result *advice, const struct candidate *chosen,
                         struct score again)
{
    const struct score *nothing = &advice->candidates.list->score;
    enum effect effect = advice_effect(&again, &advice->nothing_again);
    double gap_pct = advice_change_pct(again.step_us, advice->nothing_again.step_us) -
                     advice_change_pct(chosen->score.step_us, nothing->step_us);
    bool agrees = effect == advice_effect(&chosen->score, nothing) || effect == EFFECT_NONE ||
                  fabs(gap_pct) <= 2 * ADVICE_LEAST_GAIN_PCT;
    return (struct pick){chosen, again, agrees ? effect : EFFECT_UNKNOWN, NAN};
}

/* The fastest of many noisy trials tends to have been lucky, so the winners are timed afresh. */
static void confirm(struct advisor *advisor, struct advice_result *advice)
{
    const struct candidate *nothing = advice->candidates.list;
    const struct candidate *best = advice_choose(&advice->candidates, EVERY_REMEDY);
    const struct candidate *window = advice_choose(&advice->candidates, WINDOW_STRATEGIES);
    if (!best)
        return;
    struct candidate fresh[] = {{nothing->setting, .score = disturbed},
                                {best->setting, .score = disturbed},
                                {(window ? window : best)->setting, .score = disturbed}};
    size_t count = window && window != best ? 3 : 2;
    alternate(advisor, &advice->workload, (struct candidate *[]){fresh, fresh + 1, fresh + 2},
              count);
    for (size_t i = 0; i < count; i++)
        if (fresh[i].score.disturbed)
            return;
    advice->nothing_again = fresh[0].score;
    advice->best = judge(advice, best, fresh[1].score);
    if (window)
        advice->best_window = judge(advice, window, fresh[count - 1].score);
    if (advice->best.effect != EFFECT_HELPS && advice->best_window.effect == EFFECT_HELPS)
        advice->best = advice->best_window;
    else if (advice->best.effect == EFFECT_NONE || advice->best.effect == EFFECT_HURTS)
        advice->best = (struct pick){nothing, advice->nothing_again, EFFECT_NONE, NAN};
}

/* Times a copy of several times L2, in turn with a kernel that reads the hot data. */
static double copy_us(struct advisor *advisor, uint64_t hot_bytes, struct setting setting)
{
    struct workload copying = {hot_bytes, REUSE_CYCLIC,
                               .other_bytes = residency_evict_bytes(advisor->trials->context),
                               .write_share = 0.5};
    setting.window_bytes = min_u64(setting.window_bytes, hot_bytes);
    advisor->round_ns = NAN;
    struct score score = try_setting(advisor, &copying, &setting, &close_look, false);
    return score.step_us.value - score.kernel_us.value;
}

static double copy_change_pct(struct advisor *advisor, uint64_t hot_bytes, struct setting setting)
{
    double before_us = copy_us(advisor, hot_bytes, (struct setting){.strategy = STRATEGY_NONE});
    return 100 * (copy_us(advisor, hot_bytes, setting) / before_us - 1);
}

/* A raised set-aside slows work that is no part of the step, so it is never advised without that
 * cost. It can cost more while it is nearly empty than while it is full. */
static void add_copy_cost(struct advisor *advisor, const struct advice_result *advice,
                          struct pick *pick)
{
    if (pick->effect != EFFECT_HELPS ||
        pick->candidate->setting.set_aside_bytes <= advisor->limits.default_set_aside_bytes)
        return;
    double full_pct =
        copy_change_pct(advisor, advice->workload.hot_bytes, pick->candidate->setting);
    double empty_pct = copy_change_pct(advisor, 4 * KIB, pick->candidate->setting);
    pick->copy_change_pct = fmax(full_pct, empty_pct);
    if (isnan(full_pct + empty_pct))
        *pick = (struct pick){NULL, disturbed, EFFECT_UNKNOWN, NAN};
}

bool advisor_advise(struct advisor *advisor, struct workload workload, struct advice_result *advice)
{
    struct candidates *candidates = &advice->candidates;
    advice->workload = workload;
    advice->nothing_again = disturbed;
    advice->best = advice->best_window = (struct pick){NULL, disturbed, EFFECT_UNKNOWN, NAN};
    advisor->round_ns = NAN;
    advice_list(&advisor->limits, &workload, candidates);
    for (size_t i = 0; i < candidates->count; i++) {
        struct candidate *candidate = &candidates->list[i];
        candidate->score = try_setting(advisor, &workload, &candidate->setting, &glance, true);
        if (candidate->score.disturbed) {
            candidates->count = i + 1;
            return error_none();
        }
    }
    time_finalists(advisor, advice);
    confirm(advisor, advice);
    bool is_window_best = advice->best.candidate == advice->best_window.candidate;
    add_copy_cost(advisor, advice, &advice->best_window);
    if (is_window_best)
        advice->best = advice->best_window;
    return error_none();
}
