#include "point.h"

#include "analysis/stopping.h"
#include "sample.h"

#include <math.h>

enum { FEWEST_ADDRESSES = 8, FEWEST_ADDRESSES_IN_L1 = 3, FEWEST_LAPS = 3 };
#define DRIFT_SHARE                                                                                \
    0.02 /* a steady clock dips by 1% for some microseconds under a burst of loads */

#define REPEAT_SHARE 0.025
#define L1_HIT_SHARE 0.002 /* the cost of the timer, and no miss in a thousand hops */

struct tally {
    struct sampling_state sampling;
    struct sample sum; /* of the undisturbed samples */
    double last_mean;
};

const char *point_status_name(enum point_status status)
{
    static const char *const names[] = {"ok", "noisy", "drifted", "disturbed"};
    return names[status];
}

/* The batches of a large chain are different lines, and each is a value. Those of a small chain
 * share one address, and count as one. */
static void add_sample(struct tally *tally, const struct sample *sample, bool is_small)
{
    for (size_t i = 0; i < (is_small ? 1 : sample->batches); i++)
        stats_add(&tally->sampling.values, is_small ? sample_mean(sample) : sample->batch_means[i]);
    tally->sampling.clean_tries++;
    tally->sampling.spent_ns += sample->spent_ns;
    struct sample *sum = &tally->sum;
    sum->hops += sample->hops;
    sum->timed.cycles += sample->timed.cycles;
    sum->timed.ns += sample->timed.ns;
    sum->traffic_bytes += sample->traffic_bytes;
    sum->timer_cycles = sample->timer_cycles;
    sum->slowest_mhz = fmin(sum->slowest_mhz, sample->slowest_mhz);
    sum->fastest_mhz = fmax(sum->fastest_mhz, sample->fastest_mhz);
}

/* On some GPUs the SM's clock steps now and then while L2's does not. That moves a whole row by
 * about half the step, and shows only between runs. So twice that half, which is the clock's own
 * standard deviation so far, is added to every interval, up to 0.2%. Larger moves count as
 * drift. */
double point_floor_pct(const struct measure_context *context)
{
    double scatter_pct = 100 * stats_deviation(&context->clocks_mhz) / context->clocks_mhz.mean;
    return isnan(scatter_pct) ? 0 : fmin(scatter_pct, 0.2);
}

bool point_has_drifted(double slowest_mhz, double fastest_mhz)
{
    return fastest_mhz > (1 + DRIFT_SHARE) * slowest_mhz;
}

static struct point conclude(const struct tally *tally, enum stop stop, bool in_cycles)
{
    const struct stats *values = &tally->sampling.values;
    const struct sample *sum = &tally->sum;
    double mean = values->count ? values->mean : NAN;
    double mhz = in_cycles ? 1e3 * sum->timed.cycles / sum->timed.ns : NAN;
    bool drifted = point_has_drifted(sum->slowest_mhz, sum->fastest_mhz);
    return (struct point){
        .latency_cycles = in_cycles ? mean : NAN,
        .latency_ns = in_cycles ? 1e3 * mean / mhz : mean,
        .ci95_pct = stopping_ci95_pct(&tally->sampling),
        .status = stop == STOP_DISTURBED ? POINT_DISTURBED
                  : drifted              ? POINT_DRIFTED
                  : stop == STOP_BOUND   ? POINT_NOISY
                                         : POINT_OK,
        .clock_mhz = mhz,
        .hops = sum->hops,
        .samples = values->count,
        .traffic_gb_s = sum->traffic_bytes / sum->timed.ns,
        .timer_cycles = sum->timer_cycles,
    };
}

/* While bursts of outside traffic are about, one may have fallen into the warm-up unseen. A large
 * chain's sample then counts only if it repeats the one before. */
static bool is_confirmed(struct placed_chain *placed, const struct sample *sample,
                         struct tally *tally)
{
    double before = tally->last_mean;
    tally->last_mean = sample_mean(sample);
    if (fabs(tally->last_mean / before - 1) <= REPEAT_SHARE)
        return true;
    placed->context->guard.cause = DISTURBED_BY_OUTSIDE_TRAFFIC;
    tally->sampling.disturbed_tries += isnan(before) ? 0 : 1;
    return false;
}

/* A hit in L1 takes the same time at any address. Only near L1's edge do some addresses miss. */
static size_t fewest_values(const struct placed_chain *placed, const struct point_spec *spec,
                            const struct stats *values)
{
    if (!placed_chain_is_small(placed))
        return FEWEST_LAPS;
    const struct measure_context *context = placed->context;
    uint64_t l1_bytes =
        context->device->info.near_cache_bytes * (uint64_t)(100 - spec->carveout_pct) / 100;
    bool stays_in_l1 = placed_chain_span_bytes(placed) <= l1_bytes / 2 &&
                       fabs(values->mean / context->l1_cycles - 1) <= L1_HIT_SHARE;
    return stays_in_l1 ? FEWEST_ADDRESSES_IN_L1 : FEWEST_ADDRESSES;
}

bool point_trace(struct placed_chain *placed, const struct point_spec *spec, float *cycles,
                 size_t capacity, struct point *point)
{
    struct device *device = placed->context->device;
    struct tally tally = {
        .sum = {.slowest_mhz = NAN, .fastest_mhz = NAN},
        .last_mean = NAN,
    };
    bool is_exposed =
        !spec->traffic &&
        placed_chain_footprint_bytes(placed) > context_l2_bytes(placed->context) / 4 &&
        !placed_chain_is_small(placed);
    enum stop stop = STOP_NOT_YET;
    for (size_t index = 0; stop == STOP_NOT_YET; index++) {
        struct sample sample = {.is_flushed = index > 0 && !device->disturbed};
        sample.trace = cycles ? cycles + tally.sum.hops : NULL;
        sample.trace_room = capacity - tally.sum.hops;
        bool is_wary = is_exposed && guard_expects_bursts(placed->context);
        if (!sample_take(placed, spec, index, &sample))
            return false;
        if (device->disturbed)
            tally.sampling.disturbed_tries++;
        else if (!is_wary || is_confirmed(placed, &sample, &tally))
            add_sample(&tally, &sample, placed_chain_is_small(placed));
        tally.sampling.floor_pct = point_floor_pct(placed->context);
        tally.sampling.fewest_values = fewest_values(placed, spec, &tally.sampling.values);
        stop = stopping_rule(&tally.sampling, spec->precision_pct, MEASURE_ATTEMPTS);
        if (cycles && stop != STOP_DISTURBED) /* a trace ends when it is full */
            stop = tally.sum.hops < capacity ? STOP_NOT_YET : STOP_PRECISE;
    }
    *point = conclude(&tally, stop, context_can(placed->context, CAN_COUNT_CYCLES));
    context_count(placed->context, stop == STOP_DISTURBED);
    if (!isnan(point->clock_mhz))
        stats_add(&placed->context->clocks_mhz, point->clock_mhz);
    return true;
}

bool point_measure(struct placed_chain *placed, const struct point_spec *spec, struct point *point)
{
    return point_trace(placed, spec, NULL, 0, point);
}
