/* Plans the chase of one sample: who warms the chain and for how long, and how many hops one thread
 * then times. docs/method.md gives the reasons. */
#pragma once

#include "point.h"

enum {
    WARM_LAPS = 2,
    RUN_IN_HOPS = 32, /* by the timing thread, after a wide walk */
    BATCHES = 32,
    BATCH_HOPS = 256,  /* at the most, unless whole laps are timed */
    SMALL_HOPS = 1024, /* the same at one address of a small chain */
};

/* Whether the contents of L2 can depend on older accesses than the last few times its size. */
bool chase_plan_depends_on_history(const struct point_spec *spec);
bool chase_plan_can_go_wide(const struct placed_chain *placed, const struct point_spec *spec);

/* Starts the warm-up. L1 does not outlive a launch, so its end is left in the step, along with the
 * batches to time. */
bool chase_plan_prepare(struct placed_chain *placed, const struct point_spec *spec, bool is_traced,
                        struct chase_step *step);
