/* A device made ready for measuring: its SM is chosen, its clock has settled, and it has buffers
 * with which to flush L2. */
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
    struct chain spin_chain; /* the chain of context_spin: two nodes at the start of `filler` */
    uint32_t spin_order[2];
    struct guard guard;
    struct stats clocks_mhz;             /* of the points so far */
    size_t clean_count, disturbed_count; /* of points and trials */
    struct buffer *filler;               /* is read to flush L2 */
    struct buffer *other; /* is read or written to evict a chain; see context_other */
};

/* `sm` is -1 for the lowest. The context's buffers go when the device is closed. */
bool context_open(struct measure_context *context, struct device *device, int sm, uint64_t seed);

/* Brings the caches to their starting state: nothing persists, and L2 is full of clean,
 * ordinary lines that no chain uses. */
bool context_flush(struct measure_context *context);

/* A chase of a quarter of a millisecond that never leaves L1. */
struct chase_step context_spin(const struct measure_context *context);

/* A region of `bytes` that no chain uses, allocated on demand. Its buffer is NULL on failure. */
struct region context_other(struct measure_context *context, uint64_t bytes);
/* A pass over other memory, which pushes lines out of L2. */
struct eviction {
    uint64_t bytes;
    enum mode mode;     /* of its loads */
    double write_share; /* the share of the bytes that is written instead of read */
    enum mode store_mode;
};

/* Makes the pass, on a CUDA stream that has no access policy window. */
bool context_evict(struct measure_context *context, struct eviction eviction);

/* Counts a finished point or trial as clean or disturbed. */
void context_count(struct measure_context *context, bool disturbed);
bool context_can(const struct measure_context *context, enum ability ability);
bool context_has_mode(const struct measure_context *context, enum mode mode);
/* As the driver or the system reports it; 0 if it does not, as on some CPUs. */
uint64_t context_l2_bytes(const struct measure_context *context);
