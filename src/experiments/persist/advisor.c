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
    struct lab *lab = advisor->lab;
    struct region hot = lab_lay(lab, lab_hot_bytes(lab->rig));
    return lab_run(lab,
                   ACTIONS(lab_touch(hot, lab_window(0, hot, ACCESS_PERSISTING, ratio)),
                           lab_evict(lab, lab_evict_bytes(lab->rig), MODE_plain)),
                   LAB_PROBE_HOPS)
        .kept_share;
}

/* Where the ratio acts in steps, a ratio of 0 pins the first. The second starts at 1 / steps. */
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

bool advisor_open(struct advisor *advisor, struct lab *lab, uint64_t other_bytes)
{
    *advisor = (struct advisor){.lab = lab};
    struct rig *rig = lab->rig;
    struct device *device = rig->device;
    struct dials *dials = &advisor->dials;
    uint64_t neighbour_bytes = rig_l2_bytes(rig) / 3;
    if (!device_probe_persistence(device) ||
        !rig_other(rig, other_bytes > lab_evict_bytes(rig) ? other_bytes : lab_evict_bytes(rig))
             .buffer ||
        !site_open_plain(&advisor->neighbour, rig, neighbour_bytes) ||
        !site_resize(&advisor->neighbour, neighbour_bytes))
        return false;
    if (device->info.no_persistence)
        return true;
    dials->default_set_aside_bytes = device->found_set_aside_bytes;
    dials->max_window_bytes = device_window_bytes(&device->info);
    device_set_aside(device, 1, &dials->set_aside_step_bytes);
    device_set_aside(device, device->info.max_set_aside_bytes, &dials->max_set_aside_bytes);
    if (dials->set_aside_step_bytes == 0) /* it is rounded down, and any step will do */
        dials->set_aside_step_bytes = dials->max_set_aside_bytes / 8;
    dials->ratio_steps = find_ratio_steps(advisor);
    return fault_free();
}

void advisor_close(struct advisor *advisor)
{
    site_close(&advisor->neighbour);
}

static struct mean mean_of(const struct stats *stats)
{
    return (struct mean){stats->mean, stats_ci95_pct(stats)};
}

static struct loop_step program_of(struct advisor *advisor, const struct workload *workload,
                                   const struct setting *setting)
{
    static const enum work_kind kinds[REUSES] = {WORK_PASS, WORK_LOOKUP, WORK_UPDATE, WORK_ATOMIC};
    struct rig *rig = advisor->lab->rig;
    struct region hot = lab_lay(advisor->lab, workload->hot_bytes);
    bool streams_all = setting->strategy == STRATEGY_STREAM_ALL;
    return (struct loop_step){
        {{kinds[workload->reuse], hot, .lookups = workload->lookups, workload->lookup_bytes},
         {WORK_PASS, rig_other(rig, workload->other_bytes), workload->write_share,
          .streams_loads = streams_all || setting->strategy == STRATEGY_STREAM_LOADS,
          .streams_stores = streams_all}},
        .work_count = 2,
        .seed = rig->seed,
        .lane = lab_window(0, (struct region){hot.buffer, hot.offset, setting->window_bytes},
                           ACCESS_PERSISTING, setting->hit_ratio),
    };
}

static struct mean time_neighbour(struct site *site, struct chase_step step)
{
    struct chase_timing timing;
    struct stats cycles = {0};
    site_walk(site, &step, 2 * site->chain.nodes, true);
    step.batches = NEIGHBOUR_BATCHES;
    step.batch_hops = NEIGHBOUR_HOPS;
    guard_chase(site->rig, &step, &timing);
    for (size_t i = 0; i < step.batches; i++)
        stats_add(&cycles, timing.batch_ticks[i] / NEIGHBOUR_HOPS);
    return mean_of(&cycles);
}

/* What one thread sees of the hot data and of a neighbour, in the state that the rounds left. */
static void gather_evidence(struct advisor *advisor, const struct workload *workload,
                            const struct loop_step *program, struct score *score)
{
    struct lab *lab = advisor->lab;
    const struct work *other = &program->works[1];
    struct outcome outcome = {.disturbed = true};
    if (!advice_is_scan(workload->reuse))
        outcome = lab_probe(lab, (struct chase_step){.mode = MODE_cg,
                                                     .trace_hops = units_least(
                                                         LAB_PROBE_HOPS, lab->site.chain.nodes),
                                                     .lane = program->lane});
    score->neighbour_cycles =
        time_neighbour(&advisor->neighbour, site_step(&advisor->neighbour, 0, MODE_cg, NULL));
    score->disturbed = !guard_end(lab->rig);
    struct point_spec scan = {
        MODE_cg,
        .evict = {other->region.bytes, other->streams_loads ? MODE_cs : MODE_plain,
                  other->write_share, other->streams_stores ? MODE_st_cs : MODE_st},
        program->lane.window};
    if (advice_is_scan(workload->reuse) && !score->disturbed)
        outcome = lab_chase(lab, &scan);
    score->latency_cycles = (struct mean){outcome.latency_cycles, outcome.ci95_pct};
    score->kept_share = outcome.kept_share;
    score->disturbed |= outcome.disturbed;
}

static struct score try_setting(struct advisor *advisor, const struct workload *workload,
                                struct setting *setting, const struct rounds_plan *plan,
                                bool with_evidence)
{
    struct rig *rig = advisor->lab->rig;
    if (setting->window_bytes > 0)
        device_set_aside(rig->device, setting->set_aside_bytes, &setting->set_aside_bytes);
    else if (!rig->device->info.no_persistence)
        device_set_aside(rig->device, rig->device->found_set_aside_bytes, NULL);
    struct loop_step program = program_of(advisor, workload, setting);
    site_step(&advisor->neighbour, 0, MODE_cg, NULL); /* is placed before the flush */
    for (int attempt = 0; attempt < RIG_ATTEMPTS && fault_free(); attempt++) {
        guard_begin(rig);
        struct round_times times = rounds_time(rig, program, plan, &advisor->round_ns);
        struct score score = disturbed;
        score.step_us = mean_of(&times.round_us);
        score.kernel_us = mean_of(&times.first_us);
        if (with_evidence && !rig->device->disturbed)
            gather_evidence(advisor, workload, &program, &score);
        else
            score.disturbed = !guard_end(rig);
        if (!score.disturbed)
            return score;
    }
    rig_count(rig, true);
    return disturbed;
}

/* Times several settings in turn, again and again, so that drift falls on all alike. Each turn is
 * one value of a setting's step. Its evidence stays, unless it has none yet. */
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

static void time_finalists(struct advisor *advisor, struct study *study)
{
    struct candidates *candidates = &study->candidates;
    struct candidate *rivals[ADVISOR_MAX_RIVALS];
    size_t count = 0;
    advice_shortlist(candidates);
    for (size_t i = 0; i < candidates->count && count < ADVISOR_MAX_RIVALS; i++)
        if (candidates->list[i].is_finalist)
            rivals[count++] = &candidates->list[i];
    alternate(advisor, &study->workload, rivals, count);
}

/* The effect of the fresh run, unless the first found the opposite or a step far from it. */
static struct pick judge(const struct study *study, const struct candidate *chosen,
                         struct score again)
{
    const struct score *nothing = &study->candidates.list->score;
    enum effect effect = advice_effect(&again, &study->nothing_again);
    double gap_pct = advice_change_pct(again.step_us, study->nothing_again.step_us) -
                     advice_change_pct(chosen->score.step_us, nothing->step_us);
    bool agrees = effect == advice_effect(&chosen->score, nothing) || effect == EFFECT_NONE ||
                  fabs(gap_pct) <= 2 * ADVICE_LEAST_GAIN_PCT;
    return (struct pick){chosen, again, agrees ? effect : EFFECT_UNKNOWN};
}

/* The fastest of many noisy trials tends to have been lucky, so the winners are timed afresh. */
static void confirm(struct advisor *advisor, struct study *study)
{
    const struct candidate *nothing = study->candidates.list;
    const struct candidate *best = advice_choose(&study->candidates, EVERY_REMEDY);
    const struct candidate *window = advice_choose(&study->candidates, WINDOW_STRATEGIES);
    if (!best)
        return;
    struct candidate fresh[] = {{nothing->setting, .score = disturbed},
                                {best->setting, .score = disturbed},
                                {(window ? window : best)->setting, .score = disturbed}};
    size_t count = window && window != best ? 3 : 2;
    alternate(advisor, &study->workload, (struct candidate *[]){fresh, fresh + 1, fresh + 2},
              count);
    for (size_t i = 0; i < count; i++)
        if (fresh[i].score.disturbed)
            return;
    study->nothing_again = fresh[0].score;
    study->best = judge(study, best, fresh[1].score);
    if (window)
        study->best_window = judge(study, window, fresh[count - 1].score);
    if (study->best.effect != EFFECT_HELPS && study->best_window.effect == EFFECT_HELPS)
        study->best = study->best_window;
    else if (study->best.effect == EFFECT_NONE || study->best.effect == EFFECT_HURTS)
        study->best = (struct pick){nothing, study->nothing_again, EFFECT_NONE};
}

bool advisor_study(struct advisor *advisor, struct workload workload, struct study *study)
{
    struct candidates *candidates = &study->candidates;
    study->workload = workload;
    study->nothing_again = disturbed;
    study->best = study->best_window = (struct pick){NULL, disturbed, EFFECT_UNKNOWN};
    advisor->round_ns = NAN;
    advice_list(&advisor->dials, &workload, candidates);
    for (size_t i = 0; i < candidates->count; i++) {
        struct candidate *candidate = &candidates->list[i];
        candidate->score = try_setting(advisor, &workload, &candidate->setting, &glance, true);
        if (candidate->score.disturbed) {
            candidates->count = i + 1;
            return fault_free();
        }
    }
    time_finalists(advisor, study);
    confirm(advisor, study);
    return fault_free();
}
