#include "pairs.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* The pairs of a round run in this many launches. On an H100, pairs that all run at once slow
     * one another by 2%, but a quarter of them at a time do not. */
    SHIFTS = 4,
    FEWEST_LAUNCHES = 3, /* of a pair in global memory */
    FEWEST_MEETINGS = 4, /* of a pair in clusters */
    /* The search for clusters ends after this many tries in a row that find no new pair. */
    QUIET_SEARCHES = 8,
    MOST_SEARCHES = 128,
};
#define LAUNCH_NS 2e6 /* what a launch counts towards the bound on a pair's time */

/* The launches of one attempt, which count only if all of it was undisturbed. */
struct attempt {
    struct pair_times *times;
    uint64_t number; /* of the launches so far */
    struct handoff_timing timings[SHIFTS];
    size_t count;
};

static struct pair_tally *tally_at(const struct pair_times *times, int place, int other)
{
    int low = place < other ? place : other, high = place < other ? other : place;
    return &times->tallies[high * (high - 1) / 2 + low];
}

static struct pair_tally *tally_of(const struct pair_times *times, struct sm_pair pair)
{
    return tally_at(times, times->places[pair.sm], times->places[pair.peer_sm]);
}

static size_t pair_count(const struct pair_times *times)
{
    size_t sms = (size_t)times->context->device->info.sm_count;
    return sms * (sms - 1) / 2;
}

static enum stop stop_of(const struct pair_times *times, const struct pair_tally *tally)
{
    return stopping_rule(&tally->sampling, times->precision_pct, MEASURE_ATTEMPTS);
}

static void attempt_begin(struct attempt *attempt)
{
    guard_begin_unwatched(attempt->times->context);
    attempt->count = 0;
}

static void attempt_launch(struct attempt *attempt, struct handoff_step step)
{
    struct measure_context *context = attempt->times->context;
    if (context->device->disturbed || context->device->ran_apart)
        return;
    step.mode = attempt->times->mode;
    step.seed = chain_random(context->seed, attempt->number++, UINT32_MAX);
    device_handoff(context->device, &step, &attempt->timings[attempt->count++]);
}

static void keep_meetings(const struct pair_times *times, const struct handoff_timing *timing)
{
    for (const struct meeting *met = timing->meetings; met < timing->meetings + timing->count;
         met++) {
        if (met->pair.sm == met->pair.peer_sm)
            continue;
        struct pair_tally *tally = tally_of(times, met->pair);
        stats_add(&tally->sampling.values, met->cycles);
        tally->slowest_mhz = fmin(tally->slowest_mhz, timing->clock_mhz);
        tally->fastest_mhz = fmax(tally->fastest_mhz, timing->clock_mhz);
        tally->mhz_sum += timing->clock_mhz;
    }
}

/* Keeps what it measured if it was undisturbed, and says whether it was. */
static bool attempt_end(struct attempt *attempt)
{
    struct pair_times *times = attempt->times;
    struct device *device = times->context->device;
    times->lacked_partner |= device->ran_apart && !device->disturbed;
    device->disturbed |= device->ran_apart;
    bool is_clean = guard_end(times->context) && error_none();
    for (size_t i = 0; is_clean && i < attempt->count; i++)
        keep_meetings(times, &attempt->timings[i]);
    return is_clean;
}

/* The circle method of round-robin tournaments: one place stays while the others rotate, so that
 * over all rounds each two SMs meet once. With an odd number of SMs, one rests in each round.
 * Returns the pairs of this round that need more samples. */
static size_t open_pairs(const struct pair_times *times, int round, struct sm_pair *pairs)
{
    const struct device *device = times->context->device;
    int sm_count = device->info.sm_count, turning = (sm_count - 1) | 1;
    size_t count = 0;
    for (int i = 0; 2 * i < turning; i++) {
        int place = (round + i) % turning, other = i ? (round - i + turning) % turning : turning;
        if (other < sm_count && stop_of(times, tally_at(times, place, other)) == STOP_NOT_YET)
            pairs[count++] = (struct sm_pair){device->sms[place], device->sms[other]};
    }
    return count;
}

static void play_round(struct attempt *attempt, struct region region, int round)
{
    struct pair_times *times = attempt->times;
    size_t at_once = (size_t)(times->context->device->info.sm_count / 2 + SHIFTS - 1) / SHIFTS;
    struct sm_pair pairs[DEVICE_MAX_SMS / 2];
    for (size_t count; error_none() && (count = open_pairs(times, round, pairs)) > 0;) {
        attempt_begin(attempt);
        for (size_t first = 0; first < count; first += at_once)
            attempt_launch(attempt,
                           (struct handoff_step){region, pairs + first,
                                                 .pair_count = min_u64(at_once, count - first)});
        bool is_clean = attempt_end(attempt);
        for (size_t i = 0; i < count; i++) {
            struct sampling_state *sampling = &tally_of(times, pairs[i])->sampling;
            *(is_clean ? &sampling->clean_tries : &sampling->disturbed_tries) += 1;
            sampling->spent_ns += LAUNCH_NS;
        }
        context_count(times->context, !is_clean);
    }
}

/* Each pair has words of its own, spread over a set that stays in L2. */
static void measure_globally(struct attempt *attempt)
{
    struct pair_times *times = attempt->times;
    int rounds = (times->context->device->info.sm_count - 1) | 1;
    struct region region =
        context_other(times->context, pow2_floor(context_l2_bytes(times->context) / 8));
    for (int round = 0; round < rounds && error_none(); round++) {
        if (times->progress)
            times->progress(times->listener, (size_t)round, (size_t)rounds);
        play_round(attempt, region, round);
    }
}

/* The pairs that have met, and in `open` those of them that need more samples. */
static size_t count_met(const struct pair_times *times, size_t *open)
{
    size_t met = *open = 0;
    for (const struct pair_tally *tally = times->tallies;
         tally < times->tallies + pair_count(times); tally++) {
        met += tally->sampling.values.count > 0;
        *open += tally->sampling.values.count > 0 && stop_of(times, tally) == STOP_NOT_YET;
    }
    return met;
}

/* The hardware chooses a cluster's SMs, so this runs clusters until no new pair turns up. Some SMs
 * of an H100 take only clusters of two. */
static void search_clusters(struct attempt *attempt)
{
    struct pair_times *times = attempt->times;
    size_t clean = 0, disturbed = 0, quiet = 0, met = 0, open = 0;
    while (error_none() && (quiet < QUIET_SEARCHES || open > 0) && clean < MOST_SEARCHES &&
           disturbed < MEASURE_ATTEMPTS + clean / 2) {
        attempt_begin(attempt);
        for (int blocks = HANDOFF_MAX_CLUSTER; blocks >= 2; blocks /= 2)
            attempt_launch(attempt, (struct handoff_step){.cluster_blocks = blocks});
        bool is_clean = attempt_end(attempt);
        size_t met_before = met;
        met = count_met(times, &open);
        *(is_clean ? &clean : &disturbed) += 1;
        quiet = met > met_before ? 0 : quiet + is_clean;
        context_count(times->context, !is_clean);
    }
    times->is_incomplete = quiet < QUIET_SEARCHES && clean < MOST_SEARCHES;
}

bool pair_times_measure(struct pair_times *times)
{
    struct device *device = times->context->device;
    bool in_clusters = times->memory == MEMORY_CLUSTER;
    if (device->info.sm_count < 2)
        return failure(STATUS_DEVICE, "%s has one SM, and a hand-off needs two; choose another GPU",
                       device->info.name);
    struct attempt *attempt = alloc_array(1, sizeof *attempt);
    times->tallies = alloc_array(pair_count(times), sizeof *times->tallies);
    for (int i = 0; i < device->info.sm_count; i++)
        times->places[device->sms[i]] = i;
    for (size_t i = 0; times->tallies && i < pair_count(times); i++)
        times->tallies[i] = (struct pair_tally){
            {.fewest_values = in_clusters ? FEWEST_MEETINGS : FEWEST_LAUNCHES * HANDOFF_BATCHES},
            .slowest_mhz = NAN,
            .fastest_mhz = NAN};
    if (attempt && times->tallies) {
        attempt->times = times;
        (in_clusters ? search_clusters : measure_globally)(attempt);
    }
    free(attempt);
    return error_none();
}

void pair_times_free(struct pair_times *times)
{
    free(times->tallies);
    times->tallies = NULL;
}

bool pair_times_point(const struct pair_times *times, int place, int other, struct point *point)
{
    const struct pair_tally *tally = tally_at(times, place, other);
    const struct stats *values = &tally->sampling.values;
    enum stop stop = stop_of(times, tally);
    double cycles = values->count ? values->mean : NAN;
    double mhz = values->count ? tally->mhz_sum / (double)values->count : NAN;
    *point = (struct point){
        .latency_cycles = cycles,
        .latency_ns = 1e3 * cycles / mhz,
        .ci95_pct = stopping_ci95_pct(&tally->sampling),
        .status = stop == STOP_DISTURBED                                      ? POINT_DISTURBED
                  : point_has_drifted(tally->slowest_mhz, tally->fastest_mhz) ? POINT_DRIFTED
                  : stop == STOP_PRECISE                                      ? POINT_OK
                                                                              : POINT_NOISY,
        .clock_mhz = mhz,
        .samples = values->count,
    };
    return values->count > 0 || times->memory != MEMORY_CLUSTER;
}
