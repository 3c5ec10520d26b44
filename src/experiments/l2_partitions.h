/* Which SMs share a partition of L2. */
#ifndef L2CHASE_PARTITION_H
#define L2CHASE_PARTITION_H

#include "measure/context.h"

/* Fills a number from 0 for each of the device's SMs, in their order; -1 where it is not clear. */
bool partition_find(struct rig *rig, int partitions[DEVICE_MAX_SMS]);

#endif
