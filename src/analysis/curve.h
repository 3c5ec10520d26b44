/* Latency against working-set size, for one mode of one run. Unknown numbers are NAN throughout. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

struct curve_point {
    double ws_bytes;
    double latency_cycles, latency_ns; /* at least one is known, the same for all points */
    double ci95_pct;
    size_t row; /* where it stands in its table */
};

struct curve {
    struct curve_point *points; /* by ascending size, without disturbed rows */
    size_t count;
    const char *mode, *memory; /* "" when not recorded */
    bool is_cpu;
    bool shows_capacity;      /* a random chain with one node per line, and nothing streamed */
    double reported_bytes[3]; /* L1, L2 and L3 as the driver or the system gives them */
    bool is_evicted;          /* other memory was streamed between visits */
    bool is_blended;          /* a sequential chain that prefetching or shared lines speed up */
    double lines_per_node;    /* stride over line size; it matters only above 1 */
    bool bypasses_l1;
    bool is_last_base; /* other modes are compared with it only if there is no load */
};

/* What is known of how a curve was measured. */
struct curve_origin {
    const char *mode, *memory;
    bool is_cpu, is_sequential, is_evicted;
    double reported_bytes[3];
    double stride_bytes, line_bytes;
    double copy_bytes; /* of mode bulk */
};

void curve_describe(struct curve *curve,
                    const struct curve_origin *origin); /* all but its points */
void curve_sort(struct curve *curve);

/* Cycles where they were measured, else nanoseconds. */
static inline double curve_latency(const struct curve_point *point)
{
    return isnan(point->latency_cycles) ? point->latency_ns : point->latency_cycles;
}
