/* How the latency of a map spreads over its SMs, for the command's summary and for the figures. */
#pragma once

#include "commands/experiment.h"

enum { EVERY_PARTITION = -1 };

/* Leaves the latencies of the partition's sound rows in the scratch, ascending. Returns how many.
 */
size_t map_spread(const struct series *map, enum quantity unit, int partition);
