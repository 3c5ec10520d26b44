/* The public function that finds levels. */
#include "analysis/levels.h"

#include "base/alloc.h"
#include "call.h"

#include <stdlib.h>
#include <string.h>

static double positive(double value)
{
    return value > 0 && isfinite(value) ? value : NAN;
}

/* The caller may be built with another release's struct, so its `size` is the array's stride. */
static bool read_points(const struct l2chase_point *theirs, size_t count,
                        struct l2chase_point *ours)
{
    for (size_t i = 0; i < count; i++) {
        if (!call_read_struct(&ours[i], sizeof *ours, (const char *)theirs + i * theirs->size,
                              "l2chase_point"))
            return false;
        ours[i].mode = ours[i].mode ? ours[i].mode : "";
    }
    return true;
}

/* Takes the points in the mode of the first, and marks them as taken by a NULL mode. */
static bool gather(struct l2chase_point *points, size_t count, struct curve *curve)
{
    curve->count = 0;
    for (struct l2chase_point *at = points; at < points + count; at++) {
        if (!at->mode || strcmp(at->mode, curve->mode) != 0)
            continue;
        at->mode = NULL;
        if (at->status && strcmp(at->status, "disturbed") == 0)
            continue;
        struct curve_point point = {positive((double)at->ws_bytes), positive(at->latency_cycles),
                                    positive(at->latency_ns), at->ci95_pct, curve->count};
        curve->points[curve->count++] = point;
        if (isnan(point.ws_bytes + curve_latency(&point)) ||
            !isnan(point.latency_cycles) != !isnan(curve->points->latency_cycles) ||
            !isnan(point.latency_ns) != !isnan(curve->points->latency_ns))
            return failure(STATUS_USAGE,
                           "a point of %.0f bytes lacks its size or a latency that the others "
                           "have; complete it or leave it out",
                           (double)at->ws_bytes);
    }
    curve_sort(curve);
    return true;
}

int l2chase_levels(const struct l2chase_device *device, const struct l2chase_point *points,
                   size_t count, void (*on_level)(const struct l2chase_level *level, void *user),
                   void *user)
{
    const fenv_t found = call_begin();
    if ((count > 0 && !points) || !on_level) {
        error_record(STATUS_USAGE, "l2chase_levels got NULL; give it points and a callback");
        return call_end(&found);
    }
    struct curve_origin origin = {.memory = "",
                                  .is_cpu = device && device->info.kind == DEVICE_CPU};
    for (size_t i = 0; device && i < COUNT_OF(origin.reported_bytes); i++)
        origin.reported_bytes[i] = (double)device->info.cache_bytes[i];
    struct l2chase_point *ours = alloc_array(count, sizeof *ours);
    struct curve curve = {.points = alloc_array(count, sizeof *curve.points)};
    bool ok = ours && curve.points && read_points(points, count, ours);
    for (size_t first = 0; ok && first < count; first++) {
        struct levels levels;
        if (!(origin.mode = ours[first].mode))
            continue;
        curve_describe(&curve, &origin);
        ok = gather(ours + first, count - first, &curve) && levels_find(&curve, &levels);
        for (const struct level *at = levels.level; ok && at < levels.level + levels.count; at++)
            on_level(&(struct l2chase_level){sizeof(struct l2chase_level), curve.mode, at->name,
                                             at->latency_cycles, at->latency_ns, at->fits_bytes,
                                             at->halfway_bytes},
                     user);
    }
    free(curve.points);
    free(ours);
    return call_end(&found);
}
