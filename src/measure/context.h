/* A device made ready for measuring: its SM chosen, its clock settled, memory at hand to stream. */
#pragma once

#include "base/stats.h"
#include "device/device.h"
#include "guard.h"

/* A disturbed measurement is tried this many times. */
enum { MEASURE_ATTEMPTS = 6 };

struct measure_context {
    struct device *device;
    int sm;
    uint64_t seed;
    double clock_mhz; /* NAN on a CPU */
    bool clock_settled;
    double l1_cycles;
    struct chain spin_chain; /* two nodes at the start of the filler */
    uint32_t spin_order[2];
    struct guard guard;
    struct stats clocks_mhz;             /* of the points so far */
    size_t clean_count, disturbed_count; /* of points and trials */
    struct buffer *filler;               /* what a flush leaves in L2 */
    struct buffer *other;                /* what is streamed past a chain */
};

/* `sm` is -1 for the lowest. The context's buffers go when the device is closed. */
bool context_open(struct measure_context *context, struct device *device, int sm, uint64_t seed);

/* Brings the caches to their starting state: nothing persists, and L2 is full of clean,
 * ordinary lines that no chain uses. */
bool context_flush(struct measure_context *context);

/* A chase of a quarter of a millisecond that never leaves L1. */
struct chase_step context_spin(const struct measure_context *context);

/* That much other memory; its buffer is NULL on failure. */
struct region context_other(struct measure_context *context, uint64_t bytes);
/* Other memory that passes through L2. */
struct eviction {
    uint64_t bytes;
    enum mode mode;     /* of its loads */
    double write_share; /* of the bytes, that are stored instead */
    enum mode store_mode;
};

/* Streams it once, on a stream that has no window. */
bool context_evict(struct measure_context *context, struct eviction eviction);

void context_count(struct measure_context *context, bool disturbed); /* a finished point or trial */
bool context_can(const struct measure_context *context, enum ability ability);
bool context_has_mode(const struct measure_context *context, enum mode mode);
uint64_t context_l2_bytes(const struct measure_context *context);
