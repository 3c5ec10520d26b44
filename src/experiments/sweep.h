/* Latency at each of a plan's sizes, in each of its modes. */
#pragma once

#include "measure/sweep_plan.h"

struct sweep_listener {
    /* The plan's chain is still the one that was measured. False ends the sweep. */
    bool (*point)(void *user, const struct point_spec *spec, const struct point *point,
                  double elapsed_ms);
    void (*progress)(void *user, uint64_t bytes, size_t done, size_t total); /* may be NULL */
    void *user;
};

/* Where the sizes are the default ones, it then adds more around the edge of each level. */
bool sweep_run(struct sweep_plan *plan, const struct sweep_listener *listener);
