#include "latency.h"

#include "base/units.h"
#include "knee.h"

#include <math.h>

static struct region beyond_l2(struct measure_context *context)
{
    uint64_t bytes = 40 * context_l2_bytes(context);
    if (context->other)
        return (struct region){context->other, 0, context->other->bytes};
    bytes = min_u64(bytes, device_room(context->device, (struct memory){0}) / 2);
    return context_other(
        context, bytes > 4 * context_l2_bytes(context) ? bytes : 4 * context_l2_bytes(context));
}

uint64_t loaded_l2_limit_bytes(const struct measure_context *context)
{
    return context_l2_bytes(context) / 6;
}

bool loaded_is_in_l2(const struct placed_chain *placed)
{
    return placed_chain_footprint_bytes(placed) <= loaded_l2_limit_bytes(placed->context);
}

struct region loaded_region(struct placed_chain *placed)
{
    struct region region = beyond_l2(placed->context);
    if (loaded_is_in_l2(placed))
        region.bytes = context_l2_bytes(placed->context) / 5;
    return region;
}

static size_t find_knee(const struct point *points)
{
    double bandwidths[LOADED_POINTS];
    double latencies[LOADED_POINTS];
    for (size_t i = 0; i < LOADED_POINTS; i++) {
        bandwidths[i] = points[i].traffic_gb_s;
        latencies[i] = points[i].status == POINT_DISTURBED ? NAN : points[i].latency_cycles;
    }
    return knee_find(bandwidths, latencies, LOADED_POINTS);
}

bool loaded_measure(struct placed_chain *placed, struct point_spec spec, enum traffic_kind kind,
                    struct loaded_curve *curve)
{
    static const double shares[LOADED_POINTS - 2] = {0.02, 0.05, 0.1, 0.2,  0.3, 0.4,  0.5, 0.6,
                                                     0.7,  0.75, 0.8, 0.85, 0.9, 0.94, 0.97};
    struct traffic traffic = {kind, loaded_region(placed), 0};
    struct point *saturated = &curve->points[LOADED_POINTS - 1];
    bool ok = point_measure(placed, &spec, &curve->points[0]);
    spec.traffic = &traffic;
    ok = ok && point_measure(placed, &spec, saturated);
    for (size_t i = 1; ok && i < LOADED_POINTS - 1; i++) {
        traffic.pace_gb_s = shares[i - 1] * saturated->traffic_gb_s;
        if (saturated->status == POINT_DISTURBED)
            curve->points[i] =
                (struct point){NAN, NAN, NAN, POINT_DISTURBED, NAN, .traffic_gb_s = NAN};
        else
            ok = point_measure(placed, &spec, &curve->points[i]);
    }
    curve->knee = ok ? find_knee(curve->points) : LOADED_POINTS;
    return ok;
}

double loaded_copy_gb_s(struct measure_context *context)
{
    struct stream_step step = {beyond_l2(context), .order = ORDER_MEMCPY};
    double best_gb_s = NAN;
    double elapsed_ns = 0;
    for (int i = 0; i < 8 && device_stream(context->device, &step, &elapsed_ns); i++)
        best_gb_s = fmax(best_gb_s, (double)step.region.bytes / elapsed_ns);
    return best_gb_s;
}
