/* Times a model program's loop once it has settled. */
#pragma once

#include "context.h"

struct rounds_plan {
    size_t warm_rounds;
    double timed_ns; /* as many rounds as last this long, so that a coarse timer does not matter */
};

struct round_times {
    struct stats round_us, first_us; /* of a round, and of its first kernel; in a few groups */
};

/* Flushes, then runs the loop. `*round_ns` says how long a round is, for planning their number;
 * if it is NAN, a short run finds it first. The caller guards the attempt. */
struct round_times rounds_time(struct measure_context *context, struct loop_step loop,
                               const struct rounds_plan *plan, double *round_ns);
