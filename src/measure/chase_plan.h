/* Plans the chase of one sample: how many hops warm the chain, how many are timed, and how many
 * threads walk them. docs/method.md gives the reasons. */
#pragma once

#include "point.h"

enum {
    WARM_LAPS = 2,
    RUN_IN_HOPS = 32, /* by the timing thread, after a wide walk */
    BATCHES = 32,
    BATCH_HOPS = 256,
    SMALL_HOPS = 1024, /* timed at one address of a small chain */
};

/* About what several chasers take off a hit in L2. */
#define CHASERS_BIAS_PCT 0.1

/* Whether the contents of L2 can depend on older accesses than the last few times its size. */
bool chase_plan_depends_on_history(const struct point_spec *spec);
bool chase_plan_can_go_wide(const struct placed_chain *placed, const struct point_spec *spec);

/* Starts the warm-up. L1 does not outlive a launch, so its end is left in the step. */
bool chase_plan_warm_up(struct placed_chain *placed, const struct point_spec *spec,
                        struct chase_step *step);
/* Then sets the step's batches and chasers. */
void chase_plan_timing(const struct placed_chain *placed, const struct point_spec *spec,
                       bool is_traced, struct chase_step *step);
