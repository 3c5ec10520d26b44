#include "point.h"

#include "analysis/stopping.h"
#include "sample.h"

#include <math.h>

enum { FEWEST_ADDRESSES = 8, FEWEST_LAPS = 3 };
#define DRIFT_SHARE                                                                                \
    0.02 /* a steady clock dips by 1% for some microseconds under a burst of loads */

#define REPEAT_SHARE 0.025

struct tally {
    struct progress progress;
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
    struct stats at_address = {0};
    for (size_t i = 0; i < sample->batches; i++)
        stats_add(is_small ? &at_address : &tally->progress.values, sample->batch_means[i]);
    if (is_small)
        stats_add(&tally->progress.values, at_address.mean);
    tally->progress.clean_tries++;
    tally->progress.spent_ns += sample->spent_ns;
    struct sample *sum = &tally->sum;
    sum->hops += sample->hops;
    sum->timed.cycles += sample->timed.cycles;
    sum->timed.ns += sample->timed.ns;
    sum->traffic_bytes += sample->traffic_bytes;
    sum->timer_cycles = sample->timer_cycles;
    sum->slowest_mhz = fmin(sum->slowest_mhz, sample->slowest_mhz);
    sum->fastest_mhz = fmax(sum->fastest_mhz, sample->fastest_mhz);
}

/* On some GPUs the SM's clock steps now and then while L2's does not. That moves a whole row, by
 * about half the step, and shows only between runs. So two halves of the clock's own scatter, as
 * seen so far, are a floor under the interval. Larger moves are drift. */
static double floor_pct(const struct rig *rig)
{
    double scatter_pct = 100 * stats_deviation(&rig->clocks_mhz) / rig->clocks_mhz.mean;
    return isnan(scatter_pct) ? 0 : fmin(scatter_pct, 0.2);
}

static struct point conclude(const struct tally *tally, enum stop stop, bool is_cpu)
{
    const struct stats *values = &tally->progress.values;
    const struct sample *sum = &tally->sum;
    double mean = values->count ? values->mean : NAN;
    double mhz = is_cpu ? NAN : 1e3 * sum->timed.cycles / sum->timed.ns;
    bool drifted = sum->fastest_mhz > (1 + DRIFT_SHARE) * sum->slowest_mhz;
    return (struct point){
        .latency_cycles = is_cpu ? NAN : mean,
        .latency_ns = is_cpu ? mean : 1e3 * mean / mhz,
        .ci95_pct = stopping_ci95_pct(&tally->progress),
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
static bool is_confirmed(struct site *site, const struct sample *sample, struct tally *tally)
{
    double before = tally->last_mean;
    tally->last_mean = sample_mean(sample);
    if (fabs(tally->last_mean / before - 1) <= REPEAT_SHARE)
        return true;
    site->rig->guard.cause = DISTURBED_BY_OUTSIDE_TRAFFIC;
    tally->progress.disturbed_tries += isnan(before) ? 0 : 1;
    return false;
}

bool point_trace(struct site *site, const struct point_spec *spec, float *cycles, size_t capacity,
                 struct point *point)
{
    struct device *device = site->rig->device;
    struct tally tally = {
        .progress.floor_pct = floor_pct(site->rig),
        .progress.fewest_values = site_is_small(site) ? FEWEST_ADDRESSES : FEWEST_LAPS,
        .sum = {.slowest_mhz = NAN, .fastest_mhz = NAN},
        .last_mean = NAN,
    };
    bool is_exposed = !spec->traffic && site_footprint_bytes(site) > rig_l2_bytes(site->rig) / 4 &&
                      !site_is_small(site);
    enum stop stop = STOP_NOT_YET;
    for (size_t index = 0; stop == STOP_NOT_YET; index++) {
        struct sample sample = {.is_flushed = index > 0 && !device->disturbed};
        sample.trace = cycles ? cycles + tally.sum.hops : NULL;
        sample.trace_room = capacity - tally.sum.hops;
        bool is_wary = is_exposed && guard_expects_bursts(site->rig);
        if (!sample_take(site, spec, index, &sample))
            return false;
        if (device->disturbed)
            tally.progress.disturbed_tries++;
        else if (!is_wary || is_confirmed(site, &sample, &tally))
            add_sample(&tally, &sample, site_is_small(site));
        stop = stopping_rule(&tally.progress, spec->precision_pct, RIG_ATTEMPTS);
        if (cycles && stop != STOP_DISTURBED) /* a trace ends when it is full */
            stop = tally.sum.hops < capacity ? STOP_NOT_YET : STOP_PRECISE;
    }
    *point = conclude(&tally, stop, device->info.is_cpu);
    rig_count(site->rig, stop == STOP_DISTURBED);
    if (!isnan(point->clock_mhz))
        stats_add(&site->rig->clocks_mhz, point->clock_mhz);
    return true;
}

bool point_measure(struct site *site, const struct point_spec *spec, struct point *point)
{
    return point_trace(site, spec, NULL, 0, point);
}
