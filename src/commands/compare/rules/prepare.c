#include "checks.h"

#include "base/units.h"

#include <stdio.h>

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
        bool falls =
            i + 1 < curve->count && curve_latency(point + 1) < floor_share * curve_latency(point);
        if (!fell && !falls)
            curve->points[kept++] = *point;
        fell = falls;
    }
    bool dropped_any = kept < curve->count;
    curve->count = kept;
    return dropped_any;
}

static void name_sizes(struct compared_curve *read)
{
    for (size_t i = 0; i < read->curve.count; i++) {
        struct level *level = &read->levels.level[read->levels.count++];
        *level = (struct level){.halfway_bytes = NAN, .first = i, .last = i};
        snprintf(level->name, sizeof level->name, "%.20s",
                 units_size(read->curve.points[i].ws_bytes).text);
    }
}

/* On a coarse grid one wild point can split a plateau, and the levels after it then change names.
 */
bool compare_prepare(struct compared_curve *read)
{
    if (read->levels.count == 0 && read->curve.count <= LEVELS_MAX) {
        name_sizes(read);
        return true;
    }
    return !drop_falls(&read->curve) || levels_find(&read->curve, &read->levels);
}
