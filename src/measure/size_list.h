/* The sizes that a sweep measures. Pure. */
#pragma once

#include "analysis/levels.h"
#include "base/units.h"

enum { SIZE_LIST_MAX = 10000 };

struct size_list {
    uint64_t bytes[SIZE_LIST_MAX]; /* ascending, distinct, whole nodes */
    size_t count;
};

/* Adds sizes from the start of the range, `steps` per doubling, and the end of the range. Fails if
 * a size has too few or too many nodes, or if the list gets too long. The message lacks its
 * subject: the caller names the range in front of it, with error_enclose. */
bool size_list_add_range(struct size_list *sizes, struct size_range range, int steps,
                         uint64_t stride_bytes);

/* Adds sizes 3% apart around each level's two edges, `fits_bytes` and `halfway_bytes`. They fill
 * the gap between the measured sizes on either side of the edge. */
bool size_list_add_edges(struct size_list *sizes, const struct curve *curve,
                         const struct levels *levels, uint64_t stride_bytes);
