#include "l2chase/advisor.h"

#include "l2chase/fault.h"
#include "l2chase/stats.h"
#include "l2chase/units.h"

#include <math.h>

/* One round of random look-ups leaves much of the data out, so it takes several to settle. */
enum { WARM_ROUNDS = 12, TIMED_ROUNDS = 32, NEIGHBOUR_BATCHES = 16, NEIGHBOUR_HOPS = 256 };

static const struct score disturbed = {{NAN, NAN}, {NAN, NAN}, {NAN, NAN}, NAN, true};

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

bool advisor_open(struct advisor *advisor, struct lab *lab, uint64_t evict_bytes)
{
    *advisor = (struct advisor){lab, .evict_bytes = evict_bytes};
    struct rig *rig = lab->rig;
    struct device *device = rig->device;
    struct dials *dials = &advisor->dials;
    uint64_t neighbour_bytes = rig_l2_bytes(rig) / 3;
    if (!device_probe_persistence(device) ||
        !rig_other(rig, evict_bytes > lab_evict_bytes(rig) ? evict_bytes : lab_evict_bytes(rig))
             .buffer ||
        !site_open_plain(&advisor->neighbour, rig, neighbour_bytes) ||
        !site_resize(&advisor->neighbour, neighbour_bytes))
        return false;
    if (device->info.no_persistence)
        return true;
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

static void take_outcome(struct score *score, struct outcome outcome)
{
    score->latency_cycles = (struct mean){outcome.latency_cycles, outcome.ci95_pct};
    score->kept_share = outcome.kept_share;
    score->disturbed |= outcome.disturbed;
}

/* Look-ups are judged by this time, which takes more rounds where the timer is coarse. */
static bool needs_more(const struct stats *kernel_us, enum stream_order order)
{
    return kernel_us->count < TIMED_ROUNDS ||
           (order == ORDER_RANDOM && kernel_us->count < 4 * (size_t)TIMED_ROUNDS &&
            stats_ci95_pct(kernel_us) > 0.75 * ADVICE_TIE_PCT);
}

/* The user's program: a kernel on the hot data, then the other data, again and again. */
static struct mean time_kernels(const struct advisor *advisor, struct stream_step kernel,
                                enum mode evict_mode)
{
    struct rig *rig = advisor->lab->rig;
    struct stats kernel_us = {0};
    for (uint64_t i = 0; needs_more(&kernel_us, kernel.order) && !rig->device->disturbed; i++) {
        double elapsed_ns = 0;
        kernel.seed = chain_random(rig->seed, i, UINT32_MAX);
        device_stream(rig->device, &kernel, &elapsed_ns);
        rig_evict(rig, advisor->evict_bytes, evict_mode);
        if (i >= WARM_ROUNDS)
            stats_add(&kernel_us, elapsed_ns / 1e3);
    }
    return mean_of(&kernel_us);
}

static struct mean time_neighbour(struct site *site, struct chase_step step)
{
    struct chase_timing timing;
    struct stats cycles = {0};
    site_walk(site, &step, 2 * site->chain.nodes, true);
    step.batches = NEIGHBOUR_BATCHES;
    step.batch_hops = NEIGHBOUR_HOPS;
    device_chase(site->rig->device, &step, &timing);
    for (size_t i = 0; i < step.batches; i++)
        stats_add(&cycles, timing.batch_ticks[i] / NEIGHBOUR_HOPS);
    return mean_of(&cycles);
}

static struct score try_once(struct advisor *advisor, const struct study *study,
                             const struct setting *setting)
{
    struct lab *lab = advisor->lab;
    struct device *device = lab->rig->device;
    bool is_random = study->candidates.reuse == REUSE_RANDOM;
    enum mode evict_mode = setting->strategy == STRATEGY_STREAM_LOADS ? MODE_cs : MODE_plain;
    struct region hot = lab_lay(lab, study->hot_bytes);
    struct lane lane = lab_window(0, (struct region){hot.buffer, hot.offset, setting->window_bytes},
                                  ACCESS_PERSISTING, setting->hit_ratio);
    struct chase_step neighbour = site_step(&advisor->neighbour, 0, MODE_cg, NULL);
    struct stream_step kernel = {hot, MODE_plain, is_random ? ORDER_RANDOM : ORDER_SPLIT,
                                 .lane = lane};
    struct score score = {0};
    device->disturbed = false;
    rig_flush(lab->rig);
    score.kernel_us = time_kernels(advisor, kernel, evict_mode);
    if (is_random) {
        size_t hops = units_least(LAB_PROBE_HOPS, lab->site.chain.nodes);
        take_outcome(
            &score,
            lab_probe(lab, (struct chase_step){.mode = MODE_cg, .trace_hops = hops, .lane = lane}));
    }
    score.neighbour_cycles = time_neighbour(&advisor->neighbour, neighbour);
    score.disturbed |= device->disturbed;
    if (!is_random && !score.disturbed)
        take_outcome(&score, lab_chase(lab, &(struct point_spec){
                                                MODE_cg, .evict_bytes = advisor->evict_bytes,
                                                evict_mode, lane.window}));
    return score;
}

static struct score try_setting(struct advisor *advisor, const struct study *study,
                                struct setting *setting)
{
    struct device *device = advisor->lab->rig->device;
    if (setting->window_bytes > 0)
        device_set_aside(device, setting->set_aside_bytes, &setting->set_aside_bytes);
    else if (!device->info.no_persistence)
        device_set_aside(device, device->found_set_aside_bytes, NULL);
    for (int attempt = 0; attempt < RIG_ATTEMPTS && fault_free(); attempt++) {
        struct score score = try_once(advisor, study, setting);
        if (!score.disturbed)
            return score;
    }
    return disturbed;
}

/* The fastest of many noisy trials tends to have been lucky, so it is measured again. */
static struct pick confirm(struct advisor *advisor, const struct study *study, unsigned strategies)
{
    const struct candidates *candidates = &study->candidates;
    struct pick pick = {advice_choose(candidates, strategies), disturbed, EFFECT_UNKNOWN};
    if (!pick.candidate)
        return pick;
    struct setting setting = pick.candidate->setting;
    pick.again = try_setting(advisor, study, &setting);
    enum effect first =
        advice_effect(&pick.candidate->score, &candidates->list[0].score, candidates->reuse);
    enum effect second = advice_effect(&pick.again, &study->nothing_again, candidates->reuse);
    if (first == second)
        pick.effect = first;
    else if (first == EFFECT_NONE || second == EFFECT_NONE) /* on the border of a tie */
        pick.effect =
            advice_effect(&pick.again, &pick.candidate->score, candidates->reuse) == EFFECT_NONE
                ? EFFECT_NONE
                : EFFECT_UNKNOWN;
    return pick;
}

bool advisor_study(struct advisor *advisor, uint64_t hot_bytes, enum reuse reuse,
                   struct study *study)
{
    struct candidates *candidates = &study->candidates;
    study->hot_bytes = hot_bytes;
    candidates->reuse = reuse;
    advice_list(&advisor->dials, hot_bytes, candidates);
    for (size_t i = 0; i < candidates->count; i++) {
        struct candidate *candidate = &candidates->list[i];
        candidate->score = try_setting(advisor, study, &candidate->setting);
        if (candidate->score.disturbed)
            candidates->count = i + 1;
    }
    study->nothing_again = try_setting(advisor, study, &candidates->list[0].setting);
    study->best = confirm(advisor, study, EVERY_STRATEGY);
    study->best_window = confirm(advisor, study, WINDOW_STRATEGIES);
    if (study->best.effect == EFFECT_NONE)
        study->best = (struct pick){candidates->list, study->nothing_again, EFFECT_NONE};
    return fault_free();
}
