#include "profile.h"

#include "analysis/level_names.h"
#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

/* Nothing is inferred between two sizes that are further apart than a little over one doubling. */
static const double widest_gap = 0.75;
/* The default sweeps start here or lower, and no cache of data is smaller. */
static const double smallest_cache_bytes = 4 * KIB;

/* A smaller fall in latency leaves the levels as they are. */
static const double least_fall = 0.08;

/* Repeats of a size become one point, with their median. */
static struct profile_point merge(const struct curve_point *points, size_t count, double *scratch)
{
    struct profile_point merged = {.size = log(points->ws_bytes)};
    for (size_t unit = 0; unit < PROFILE_UNITS; unit++) {
        for (size_t i = 0; i < count; i++)
            scratch[i] = unit == 0 ? points[i].latency_cycles : points[i].latency_ns;
        merged.latency[unit] = log(stats_median(scratch, count));
    }
    for (size_t i = 0; i < count; i++)
        scratch[i] = fmax(points[i].ci95_pct, 0) / 100;
    merged.ci95 = stats_median(scratch, count);
    return merged;
}

static bool has_lasting_fall(const struct profile *profile)
{
    const struct profile_point *points = profile->points;
    size_t unit = isnan(points->latency[0]) ? 1U : 0U;
    for (size_t i = 2; i + 1 < profile->count; i++) {
        double before = fmin(points[i - 2].latency[unit], points[i - 1].latency[unit]);
        if (before - fmax(points[i].latency[unit], points[i + 1].latency[unit]) > least_fall)
            return true;
    }
    return false;
}

static void describe(struct profile *profile, const struct curve *curve,
                     const struct levels *levels)
{
    const struct level *last = levels->count ? &levels->level[levels->count - 1] : NULL;
    bool starts_in_l1 = levels->count && strcmp(levels->level->name, "L1") == 0;
    profile->is_open_below = !starts_in_l1 && curve->points->ws_bytes > smallest_cache_bytes;
    profile->is_open_above = !last || (last->kind != LEVEL_MEMORY && last->kind != LEVEL_SLOWER);
    profile->falls = has_lasting_fall(profile);
    profile->has_long_slopes = level_names_is_cpu(curve, curve_latency(curve->points));
}

bool profile_build(struct profile *profile, const struct curve *curve, const struct levels *levels)
{
    *profile = (struct profile){.points = alloc_array(curve->count, sizeof *profile->points)};
    double *scratch = alloc_array(curve->count, sizeof *scratch);
    bool ok = profile->points && scratch;
    for (size_t first = 0, end = 0; ok && first < curve->count; first = end) {
        double most_bytes = curve->points[first].ws_bytes * exp(PROFILE_SAME_SIZE);
        for (end = first + 1; end < curve->count && curve->points[end].ws_bytes < most_bytes;)
            end++;
        profile->points[profile->count++] = merge(curve->points + first, end - first, scratch);
    }
    if (profile->count > 0)
        describe(profile, curve, levels);
    free(scratch);
    return ok;
}

/* The first point of at least this size; `count` if there is none. */
static size_t first_from(const struct profile *profile, double size)
{
    size_t low = 0, high = profile->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (profile->points[middle].size < size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The latency at a size just below the point `above`; NAN across a wide gap. */
static double interpolate(const struct profile_point *above, size_t unit, double size)
{
    const struct profile_point *below = above - 1;
    double gap = above->size - below->size;
    double rise = above->latency[unit] - below->latency[unit];
    return gap > widest_gap ? NAN : below->latency[unit] + rise * (size - below->size) / gap;
}

static void widen(struct band *band, double latency)
{
    *band = (struct band){fmin(band->low, latency), fmax(band->high, latency)};
}

/* The range of latency within `slack` of a size. At each end of that stretch, it takes the
 * interpolated latency if it may and can, and else the next point outside. */
static struct band band_around(const struct profile *profile, size_t unit, double size,
                               double slack, bool interpolates)
{
    const struct profile_point *points = profile->points;
    size_t first = first_from(profile, size - slack), end = first;
    struct band band = {NAN, NAN};
    for (; end < profile->count && points[end].size < size + slack; end++)
        widen(&band, points[end].latency[unit]);
    if (first > 0) {
        double latency = interpolates ? interpolate(&points[first], unit, size - slack) : NAN;
        widen(&band, isnan(latency) ? points[first - 1].latency[unit] : latency);
    }
    if (end < profile->count) {
        double latency = interpolates ? interpolate(&points[end], unit, size + slack) : NAN;
        widen(&band, isnan(latency) ? points[end].latency[unit] : latency);
    }
    return band;
}

struct profile_reading profile_read(const struct profile *profile, size_t unit, double size,
                                    struct edge_slack slack)
{
    struct profile_reading reading = {.latency = NAN};
    size_t at = first_from(profile, size);
    if (at == profile->count)
        return reading;
    const struct profile_point *point = &profile->points[at];
    reading.is_measured = point->size < size + PROFILE_SAME_SIZE;
    if (reading.is_measured)
        reading.latency = point->latency[unit];
    else if (at > 0)
        reading.latency = interpolate(point, unit, size);
    if (isnan(reading.latency))
        return reading;
    reading.ci95 = point->ci95;
    reading.likely = band_around(profile, unit, size, slack.near, reading.is_measured);
    reading.possible = band_around(profile, unit, size, slack.far, false);
    reading.is_open_below = profile->is_open_below && size - slack.far < profile->points->size;
    reading.is_open_above =
        profile->is_open_above && size + slack.far > profile->points[profile->count - 1].size;
    return reading;
}
