/* Times the rounds of a loop of kernels (struct loop_step), after some rounds to warm the
 * caches. */
#pragma once

#include "context.h"

struct rounds_plan {
    size_t warm_rounds;
    /* Enough rounds are timed to last this long, so that a coarse timer does not matter. */
    double timed_ns;
};

struct round_times {
    /* The time of a round, and of its first kernel. Each value is the mean of a group of rounds. */
    struct stats round_us, first_us;
};

/* Flushes, then runs the loop. `*round_ns` is an estimate of a round's time, from which the number
 * of rounds follows; if it is NAN, a short run sets it first. The caller calls guard_begin and
 * guard_end. */
struct round_times rounds_time(struct measure_context *context, struct loop_step loop,
                               const struct rounds_plan *plan, double *round_ns);
