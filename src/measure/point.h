/* A point is the latency of one chain under one set of conditions, with its 95% interval. */
#pragma once

#include "placed_chain.h"

struct point_spec {
    enum mode mode;
    int carveout_pct;
    bool exact;
    double precision_pct;
    struct eviction evict; /* streamed between visits; then only first visits are timed */
    struct window window;  /* only its length counts: it starts where the chain does */
    const struct traffic *traffic;
};

enum point_status { POINT_OK, POINT_NOISY, POINT_DRIFTED, POINT_DISTURBED };

/* What was not measured is NAN. */
struct point {
    double latency_cycles, latency_ns, ci95_pct;
    enum point_status status;
    double clock_mhz;
    uint64_t hops; /* timed */
    size_t samples;
    double traffic_gb_s;
    double timer_cycles; /* taken off each single load */
};

const char *point_status_name(enum point_status status);
bool point_has_drifted(double slowest_mhz, double fastest_mhz);
/* What the clock's scatter in the run so far adds to an interval, in quadrature. */
double point_floor_pct(const struct measure_context *context);

/* Samples until the interval is within the precision, or a bound is reached. */
bool point_measure(struct placed_chain *placed, const struct point_spec *spec, struct point *point);
/* As point_measure, but times each hop alone, until `cycles` holds `capacity` of them. point->hops
 * says how many it holds: fewer, if the point was disturbed. */
bool point_trace(struct placed_chain *placed, const struct point_spec *spec, float *cycles,
                 size_t capacity, struct point *point);
