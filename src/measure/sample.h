/* One sample of a point: a warm-up from the state that a flush leaves, and the hops that are timed
 * after it. */
#pragma once

#include "point.h"

struct sample {
    /* In: whether L2 holds only what a flush and ordinary loads of other copies have left there. */
    bool is_flushed;
    float *trace; /* in: where single loads' times go, or NULL to time batches */
    size_t trace_room;

    double batch_means[CHASE_MAX_BATCHES];
    size_t batches;
    uint64_t hops;
    struct interval timed;
    double spent_ns;
    double slowest_mhz, fastest_mhz;
    double traffic_bytes, timer_cycles;
};

double sample_mean(const struct sample *sample);

/* Afterwards the device's `disturbed` says whether the sample must be thrown away. */
bool sample_take(struct placed_chain *placed, const struct point_spec *spec, size_t index,
                 struct sample *sample);
