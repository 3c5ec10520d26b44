/* Which SMs share a partition of L2. */
#pragma once

#include "measure/context.h"

/* Fills a number from 0 for each of the device's SMs, in their order; -1 where it is not clear. */
bool partition_find(struct measure_context *context, int partitions[DEVICE_MAX_SMS]);
