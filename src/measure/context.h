/* A device made ready for measuring: its SM chosen, its clock settled, memory at hand to stream. */
#ifndef L2CHASE_RIG_H
#define L2CHASE_RIG_H

#include "base/stats.h"
#include "device/device.h"
#include "guard.h"

/* A disturbed measurement is tried this many times. */
enum { RIG_ATTEMPTS = 6 };

struct rig {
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

/* `sm` is -1 for the lowest. The rig's buffers go when the device is closed. */
bool rig_open(struct rig *rig, struct device *device, int sm, uint64_t seed);

/* Brings the caches to their starting state: nothing persists, and L2 is full of clean,
 * ordinary lines that no chain uses. */
bool rig_flush(struct rig *rig);

/* A chase of a quarter of a millisecond that never leaves L1. */
struct chase_step rig_spin(const struct rig *rig);

/* That much other memory; its buffer is NULL on failure. */
struct region rig_other(struct rig *rig, uint64_t bytes);
/* Other memory that passes through L2. */
struct eviction {
    uint64_t bytes;
    enum mode mode;     /* of its loads */
    double write_share; /* of the bytes, that are stored instead */
    enum mode store_mode;
};

/* Streams it once, on a stream that has no window. */
bool rig_evict(struct rig *rig, struct eviction eviction);

void rig_count(struct rig *rig, bool disturbed); /* a finished point or trial */
bool rig_has_mode(const struct rig *rig, enum mode mode);
uint64_t rig_l2_bytes(const struct rig *rig);

#endif
