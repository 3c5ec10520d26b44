/* What follows from a GPU's attributes, whether the runtime or the driver gave them. */
#pragma once

#include "device/device.h"

/* The attribute is given by its number, since toolkits and drivers before CUDA 12.3 do not know
 * it. */
enum { ATTRIBUTE_MPS_ENABLED = 133 };

/* Fills `uuid`, `driver` and `no_persistence`. `cuda_version` is 13000 for CUDA 13.0. */
void facts_complete(struct device_info *info, const char uuid[16], int cuda_version);
