/* Collects the curves and figures of a recording, ready to be compared. */
#include "checks.h"

#include "analysis/clock_change.h"
#include "base/alloc.h"
#include "base/units.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Latency does not fall as the set grows, so of two neighbours where it does by more than this, one
 * is wrong. At an edge there is no telling which. */
static const double most_fall_gpu = 0.1;
static const double most_fall_cpu = 0.25;

static bool drop_falls(struct curve *curve)
{
    double floor_share = 1 - (curve->is_cpu ? most_fall_cpu : most_fall_gpu);
    size_t kept = 0;
    bool fell = false;
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        bool falls = i + 1 < curve->count && !clock_differs(point, point + 1) &&
                     curve_latency(point + 1) < floor_share * curve_latency(point);
        if (!fell && !falls)
            curve->points[kept++] = *point;
        fell = falls;
    }
    bool dropped_any = kept < curve->count;
    curve->count = kept;
    return dropped_any;
}

/* A few sizes show no level, so each stands for one. */
static void name_sizes(struct compared_curve *read)
{
    for (size_t i = 0; i < read->curve.count; i++) {
        struct level *level = &read->levels.level[read->levels.count++];
        *level = (struct level){.halfway_bytes = NAN, .first = i, .last = i};
        snprintf(level->name, sizeof level->name, "%.20s",
                 units_size(read->curve.points[i].ws_bytes).text);
    }
}

/* On a coarse grid one wild point can split a plateau and so rename the levels after it. The levels
 * are therefore found again without such points. */
static bool settle_levels(struct compared_curve *read)
{
    if (read->levels.count == 0 && read->curve.count <= LEVELS_MAX) {
        name_sizes(read);
        read->has_single_sizes = true;
        return true;
    }
    return !drop_falls(&read->curve) || levels_find(&read->curve, &read->levels);
}

bool compared_add_curve(struct compared_run *compared, struct compared_curve curve)
{
    struct compared_curve *curves =
        resize_array(compared->curves, compared->curve_count + 1, sizeof *curves);
    if (!curves)
        return false;
    compared->curves = curves;
    struct curve_point *points = alloc_array(curve.curve.count, sizeof *points);
    if (!points)
        return false;
    for (size_t i = 0; i < curve.curve.count; i++) {
        points[i] = curve.curve.points[i];
        /* The other memories have a file of their own, and are measured after the sweep. */
        points[i].row += curve.is_other_memory ? SIZE_MAX / 2 : 0;
    }
    struct compared_curve *kept = &curves[compared->curve_count++];
    *kept = curve;
    kept->curve.points = points;
    return profile_build(&kept->profile, &kept->curve, &kept->levels) && settle_levels(kept);
}

bool compared_add_figure(struct compared_run *compared, struct compared_figure figure)
{
    for (size_t i = 0; i < compared->figure_count; i++) {
        struct compared_figure *earlier = &compared->figures[i];
        if (!key_equal(&earlier->key, &figure.key))
            continue;
        if (isnan(earlier->estimate.value))
            *earlier = figure;
        return true;
    }
    struct compared_figure *figures =
        resize_array(compared->figures, compared->figure_count + 1, sizeof *figures);
    if (!figures)
        return false;
    figures[compared->figure_count++] = figure;
    compared->figures = figures;
    return true;
}

void compared_free(struct compared_run *compared)
{
    for (size_t i = 0; i < compared->curve_count; i++) {
        free(compared->curves[i].curve.points);
        free(compared->curves[i].profile.points);
    }
    free(compared->curves);
    free(compared->figures);
    free(compared->checks);
    *compared = (struct compared_run){0};
}
