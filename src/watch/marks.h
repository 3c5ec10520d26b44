/* Tells launches apart by what survives a restart: names, grids, and places in allocations. */
#pragma once

#include "experiments/profile/allocations.h"
#include "experiments/profile/anchor.h"
#include "launch.h"

/* Reading the arguments takes a microsecond, so that is done only where the anchor needs them, or
 * for a `log`, which is told their addresses and may be NULL. `previous` carries over from one
 * launch to the next. */
struct launch_mark marks_of_launch(const struct allocations *allocations,
                                   const struct program_launch *launch, const struct anchor *anchor,
                                   struct anchor_log *log, uint32_t *previous);
