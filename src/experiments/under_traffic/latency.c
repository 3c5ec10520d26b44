#include "latency.h"

#include "base/units.h"
#include "knee.h"

#include <math.h>

static struct region beyond_l2(struct rig *rig)
{
    uint64_t bytes = 40 * rig_l2_bytes(rig);
    if (rig->other)
        return (struct region){rig->other, 0, rig->other->bytes};
    bytes = units_least(bytes, device_room(rig->device, (struct memory){0}) / 2);
    return rig_other(rig, bytes > 4 * rig_l2_bytes(rig) ? bytes : 4 * rig_l2_bytes(rig));
}

uint64_t loaded_l2_limit_bytes(const struct rig *rig)
{
    return rig_l2_bytes(rig) / 6;
}

bool loaded_is_in_l2(const struct site *site)
{
    return site_footprint_bytes(site) <= loaded_l2_limit_bytes(site->rig);
}

struct region loaded_region(struct site *site)
{
    struct region region = beyond_l2(site->rig);
    if (loaded_is_in_l2(site))
        region.bytes = rig_l2_bytes(site->rig) / 5;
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

bool loaded_measure(struct site *site, struct point_spec spec, enum traffic_kind kind,
                    struct loaded_curve *curve)
{
    static const double shares[LOADED_POINTS - 2] = {0.02, 0.05, 0.1, 0.2,  0.3, 0.4,  0.5, 0.6,
                                                     0.7,  0.75, 0.8, 0.85, 0.9, 0.94, 0.97};
    struct traffic traffic = {kind, loaded_region(site), 0};
    struct point *saturated = &curve->points[LOADED_POINTS - 1];
    bool ok = point_measure(site, &spec, &curve->points[0]);
    spec.traffic = &traffic;
    ok = ok && point_measure(site, &spec, saturated);
    for (size_t i = 1; ok && i < LOADED_POINTS - 1; i++) {
        traffic.pace_gb_s = shares[i - 1] * saturated->traffic_gb_s;
        if (saturated->status == POINT_DISTURBED)
            curve->points[i] =
                (struct point){NAN, NAN, NAN, POINT_DISTURBED, NAN, .traffic_gb_s = NAN};
        else
            ok = point_measure(site, &spec, &curve->points[i]);
    }
    curve->knee = ok ? find_knee(curve->points) : LOADED_POINTS;
    return ok;
}

double loaded_copy_gb_s(struct rig *rig)
{
    struct stream_step step = {beyond_l2(rig), .order = ORDER_MEMCPY};
    double best_gb_s = NAN;
    double elapsed_ns = 0;
    for (int i = 0; i < 8 && device_stream(rig->device, &step, &elapsed_ns); i++)
        best_gb_s = fmax(best_gb_s, (double)step.region.bytes / elapsed_ns);
    return best_gb_s;
}
