/* l2chase map --addresses: the home of each line, and the rule behind it. */
#pragma once

#include "app/rows.h"

#define MAP_ADDRESSES_KIND "map-addresses"

bool map_addresses_measure(const struct device_run *run);
