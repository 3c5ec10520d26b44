/* The bandwidth of one kind of access to one working set, with its interval. */
#pragma once

#include "measure/point.h"

/* What all points of a run share. */
struct flow_bench {
    struct measure_context *context;
    struct buffer *buffer;
    double dram_gb_s; /* roughly; it scales the length of the samples */
    double precision_pct;
};

struct flow_point {
    struct flow_step step; /* as it ran */
    double gb_s, ci95_pct, clock_mhz;
    enum point_status status;
    size_t samples;
};

/* Allocates and fills `bytes` of memory, which is freed when the device is closed. */
bool flow_bench_open(struct flow_bench *bench, struct measure_context *context, uint64_t bytes,
                     double precision_pct);

enum { DRAM_CAPACITIES = 8 }; /* of L2; a set of as many has next to no hits */
/* What the memory's clock and bus allow; NAN if the driver does not state them. */
double flow_rated_gb_s(const struct device_info *info);

/* `ws_bytes` is a multiple of FLOW_GRAIN_BYTES. For a copy it includes both source and
 * destination. */
enum { FLOW_GRAIN_BYTES = 2 * FLOW_MOST_HOP_BYTES };
struct flow_step flow_pass(enum traffic_kind kind, uint64_t ws_bytes);
/* As many bytes in flight per SM as whole hops make, up to `in_flight_bytes`. */
struct flow_step flow_chains(enum flow_kind kind, uint64_t ws_bytes, uint64_t in_flight_bytes,
                             int sm);
uint64_t flow_in_flight_bytes(const struct flow_step *step);
/* The most that chains of this kind can have in flight on one SM of the device. */
uint64_t flow_most_in_flight_bytes(struct device *device, enum flow_kind kind, uint64_t ws_bytes,
                                   int sm);

/* Samples until the interval is within the precision, or a bound is reached. */
bool flow_point_measure(const struct flow_bench *bench, struct flow_step step,
                        struct flow_point *point);
