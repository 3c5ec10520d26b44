/* The bandwidth between a GPU and the host's memory, or another GPU's. */
#pragma once

#include "flow_point.h"

enum link_traffic { LINK_TO_GPU, LINK_FROM_GPU, LINK_BOTH_WAYS, LINK_DIRECT_READ, LINK_TRAFFICS };

const char *link_traffic_name(enum link_traffic traffic);

struct link_bench {
    struct measure_context *context;
    struct buffer *own, *other;
    double precision_pct;
};

/* The largest power of two up to 256 MiB for which both sides have room. */
uint64_t link_default_bytes(struct device *device, struct memory memory);
/* Allocates `bytes` on both sides, which are freed when the device is closed. */
bool link_bench_open(struct link_bench *bench, struct measure_context *context,
                     struct memory memory, uint64_t bytes, double precision_pct);
/* Copies both ways need buffers of twice `bytes`. Fills all but the point's step and clock. */
bool link_point_measure(const struct link_bench *bench, enum link_traffic traffic, uint64_t bytes,
                        struct flow_point *point);
