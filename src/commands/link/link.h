/* l2chase bandwidth --memory: the link to the host's memory, or to another GPU's. */
#pragma once

#include "app/rows.h"

#define LINK_KIND "bandwidth-link"

/* Host memory on another NUMA node, or another host, differs this much. */
enum { LINK_ALLOWANCE_PCT = 25 };

/* settings->own is a struct bandwidth_request, or NULL for the defaults in host memory. */
bool link_measure(const struct device_run *run);
