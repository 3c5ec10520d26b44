#include "estimate.h"

#include "base/stats.h"
#include "base/units.h"
#include "tolerance.h"

#include <math.h>
#include <string.h>

struct point_range {
    const struct curve_point *points;
    size_t count;
};

struct estimate estimate_unknown(enum remark remark)
{
    return (struct estimate){NAN, NAN, NAN, .remark = remark};
}

bool estimate_is_busy_host(const struct compared_curve *curve)
{
    return curve->curve.is_cpu && 4 * curve->noisy_count > curve->curve.count;
}

const struct level *estimate_find_level(const struct levels *levels, const char *name)
{
    for (size_t i = 0; i < levels->count; i++)
        if (strcmp(levels->level[i].name, name) == 0)
            return &levels->level[i];
    return NULL;
}

const char *estimate_next_name(const struct levels *levels, const struct level *level)
{
    return level + 1 < levels->level + levels->count ? level[1].name : "";
}

static double latency_in(const struct curve_point *point, enum quantity unit)
{
    return unit == QUANTITY_CYCLES ? point->latency_cycles : point->latency_ns;
}

static struct point_range all_of(const struct curve *curve)
{
    return (struct point_range){curve->points, curve->count};
}

static struct point_range plateau_of(const struct curve *curve, const struct level *level)
{
    return (struct point_range){curve->points + level->first, level->last - level->first + 1};
}

static struct point_range within(struct point_range all, const struct level_span *span)
{
    while (all.count > 0 && all.points->ws_bytes < span->from_bytes)
        all = (struct point_range){all.points + 1, all.count - 1};
    while (all.count > 0 && all.points[all.count - 1].ws_bytes > span->to_bytes)
        all.count--;
    return all;
}

/* As a share of the latency. It is read from the steps down between neighbours, since a step up may
 * be a slope. With normal noise, a quarter of the steps fall by over 0.954 standard deviations. */
static double noise_share(struct point_range part, enum quantity unit, double *scratch)
{
    if (part.count < 2)
        return 0;
    for (size_t i = 1; i < part.count; i++)
        scratch[i - 1] =
            latency_in(&part.points[i - 1], unit) / latency_in(&part.points[i], unit) - 1;
    stats_sort(scratch, part.count - 1);
    return fmax(stats_quantile(scratch, part.count - 1, 0.75), 0) / 0.954;
}

static double stated_share(struct point_range part, double *scratch)
{
    for (size_t i = 0; i < part.count; i++)
        scratch[i] = fmax(part.points[i].ci95_pct, 0) / 100;
    return stats_median(scratch, part.count);
}

static struct estimate median_latency(const struct curve *curve, struct point_range part,
                                      enum quantity unit, double *scratch)
{
    for (size_t i = 0; i < part.count; i++)
        scratch[i] = latency_in(&part.points[i], unit);
    double value = stats_median(scratch, part.count);
    /* A few points may all rise by chance, so the whole curve has a say. */
    double noise =
        fmax(noise_share(part, unit, scratch),
             part.count > 1 && part.count < 8 ? noise_share(all_of(curve), unit, scratch) : 0);
    double of_one_point = value * fmax(1.96 * noise, stated_share(part, scratch));
    /* A median scatters 1.25 times as much as a mean. */
    double half_width = 1.25 * of_one_point / sqrt((double)part.count);
    return (struct estimate){value, value - half_width, value + half_width, .remark = REMARK_NONE};
}

/* Plateaus rise a little with size, so recordings are compared on the sizes that they share. */
static struct point_range comparable_points(const struct curve *curve, const struct level *level,
                                            const struct level_span *span)
{
    if (!level)
        return within(all_of(curve), span);
    struct point_range plateau = plateau_of(curve, level);
    struct point_range shared = within(plateau, span);
    return shared.count > 1 ? shared : plateau;
}

/* One size does not show whether it lies on an edge, so the reported caches must tell. A GPU's L1
 * is not reported, and ends wherever the carve-out leaves it. Its L2 may end at half its size. */
static bool may_lie_on_edge(const struct curve *curve, double bytes)
{
    const double *caches = curve->reported_bytes;
    bool may = !(caches[1] > 0) || !curve->shows_capacity ||
               (!curve->is_cpu && !curve->bypasses_l1 && bytes > 16 * KIB && bytes < 512 * KIB);
    for (size_t i = 0; i < 3; i++)
        may |= bytes > caches[i] / 3 && bytes < caches[i] * BUSY_CAPACITY_FACTOR;
    return may;
}

/* A wild row looks like a slow one, unless its size was asked for and its interval is known. */
static double edge_factor(const struct curve *curve, const struct curve_point *point,
                          const struct level_span *span)
{
    if (!span->is_single_size || isnan(point->ci95_pct))
        return INFINITY;
    return may_lie_on_edge(curve, point->ws_bytes) ? MOVED_EDGE_FACTOR : 1;
}

static struct estimate latency_of_level(const struct curve *curve, const struct level *level,
                                        const struct level_span *span, enum quantity unit,
                                        double *scratch)
{
    if (curve->count > 0 && isnan(latency_in(curve->points, unit)))
        return estimate_unknown(REMARK_NONE);
    struct point_range part = comparable_points(curve, level, span);
    if (part.count == 0)
        return estimate_unknown(REMARK_NOT_MEASURED);
    struct estimate latency = median_latency(curve, part, unit, scratch);
    if (part.points[0].ws_bytes == part.points[part.count - 1].ws_bytes) {
        latency.remark = REMARK_LONE_POINT;
        latency.edge_factor = edge_factor(curve, part.points, span);
    } else if (!level) {
        latency.remark = REMARK_NO_PLATEAU;
    }
    return latency;
}

/* The last point before the curve has climbed `share` of the way to the next level. Points are
 * counted, not searched, so that one wild point moves the answer by one place at most. */
static size_t last_below(const struct curve *curve, const struct level *level, double share)
{
    double height = (1 - share) * level_latency(level) + share * level_latency(level + 1);
    size_t last = level->last;
    for (size_t i = level->last + 1; i < level[1].first; i++)
        last += curve_latency(&curve->points[i]) < height ? 1 : 0;
    return last;
}

/* With fewer than three points, one of them decides the median. */
static bool is_frail(const struct level *level)
{
    return level->last - level->first < 2;
}

/* An edge is only known to lie between two measured sizes. The bounds are wider in three cases:
 * - A CPU's slopes are long and move when other programs share its caches, so the edge may lie
 *   anywhere in the middle half of the slope.
 * - If the next level is not the one that the other recordings have, a level in between may have
 *   been missed, so the edge may lie as early as the end of the plateau.
 * - If either level has too few points to trust, the edge may lie anywhere on the slope. */
static struct estimate level_capacity(const struct compared_curve *read, const struct level *level,
                                      const struct level_span *span)
{
    const struct curve *curve = &read->curve;
    if (!level || isnan(level->halfway_bytes) || !*estimate_next_name(&read->levels, level))
        return estimate_unknown(REMARK_NONE);
    size_t below = last_below(curve, level, curve->is_cpu ? 0.25 : 0.5);
    size_t above = last_below(curve, level, curve->is_cpu ? 0.75 : 0.5) + 1;
    bool is_unsteady = is_frail(level) || is_frail(level + 1);
    if (is_unsteady || strcmp(level[1].name, span->next_name) != 0)
        below = level->last;
    if (is_unsteady)
        above = level[1].first;
    double edge = level->halfway_bytes;
    return (struct estimate){edge, fmin(edge, curve->points[below].ws_bytes),
                             fmax(edge, curve->points[above].ws_bytes), .remark = REMARK_NONE};
}

static bool has_point_near(const struct curve *curve, double bytes)
{
    struct level_span near = {.from_bytes = bytes / 2, .to_bytes = bytes * 2};
    return within(all_of(curve), &near).count > 0;
}

/* The same name may stand for another plateau in another recording: one that could not be named is
 * numbered from the start of its range, and a pause in a long climb passes for DRAM. Where the
 * curve also has the sizes of the other plateau, comparing it size by size tells more. */
static bool is_namesake(const struct curve *curve, const struct level *level,
                        const struct level_span *span, enum quantity quantity)
{
    size_t shared = within(plateau_of(curve, level), span).count;
    if (level->kind == LEVEL_UNSURE && shared == 0)
        return true;
    return quantity_is_latency(quantity) && shared < (span->is_single_size ? 1U : 2U) &&
           has_point_near(curve, span->from_bytes) && has_point_near(curve, span->to_bytes);
}

struct estimate estimate_level(const struct compared_curve *curve, const struct level_span *span,
                               enum quantity quantity, double *scratch)
{
    if (!curve)
        return estimate_unknown(REMARK_NONE);
    const struct level *level = estimate_find_level(&curve->levels, span->name);
    if (level && is_namesake(&curve->curve, level, span, quantity))
        return estimate_unknown(REMARK_NONE);
    struct estimate found = quantity == QUANTITY_BYTES
                                ? level_capacity(curve, level, span)
                                : latency_of_level(&curve->curve, level, span, quantity, scratch);
    found.is_busy_host = estimate_is_busy_host(curve);
    return found;
}

struct estimate estimate_sizes(const struct compared_curve *curve, const struct level_span *span,
                               enum quantity unit, double *scratch)
{
    if (!curve)
        return estimate_unknown(REMARK_NONE);
    struct estimate found = latency_of_level(&curve->curve, NULL, span, unit, scratch);
    found.is_busy_host = estimate_is_busy_host(curve);
    return found;
}

struct clock_range estimate_clock_range(const struct compared_run *compared)
{
    struct clock_range range = {0};
    for (size_t i = 0; i < compared->curve_count; i++)
        clock_range_add(&range, &compared->curves[i].curve);
    return range;
}

/* The median, or the slowest of a clock that changed during the sweep. */
struct estimate estimate_clock_mhz(const struct compared_run *compared, double *scratch)
{
    size_t count = 0;
    for (size_t i = 0; i < compared->curve_count; i++) {
        const struct curve *curve = &compared->curves[i].curve;
        for (size_t at = 0; at < curve->count; at++) {
            scratch[count] = clock_mhz_at(&curve->points[at]);
            count += isfinite(scratch[count]) ? 1 : 0;
        }
    }
    struct clock_range range = estimate_clock_range(compared);
    double mhz = range.slowest && clock_range_is_wide(range) ? clock_mhz_at(range.slowest)
                                                             : stats_median(scratch, count);
    if (count == 0 && compared->figures_clock_mhz > 0)
        mhz = compared->figures_clock_mhz;
    return (struct estimate){mhz, mhz, mhz, .remark = REMARK_NONE};
}
