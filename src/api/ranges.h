/* What the public functions that pin share: reading the caller's ranges, and claiming a GPU, which
 * only one pinning, search or profile may use at a time. */
#pragma once

#include "call.h"
#include "measure/pinner.h"

/* The caller's ranges, in their order, less the empty ones. There is at least one. */
bool ranges_read(const struct l2chase_range *ranges, size_t count, struct pin *pin);

/* Opens the context of the ranges, checks them, and claims their GPU. After a success, close the
 * guest, and release the claim once nothing is pinned. */
bool ranges_open(const struct pin *pin, struct pinner *pinner);
bool ranges_claim(int index);
void ranges_release_claim(int index);
