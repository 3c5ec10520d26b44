/* The sizes that a sweep measures. Pure. */
#pragma once

#include "analysis/levels.h"
#include "base/units.h"

enum { SIZE_LIST_MAX = 10000 };

struct size_list {
    uint64_t bytes[SIZE_LIST_MAX]; /* ascending, distinct, whole nodes */
    size_t count;
};

/* Adds `steps` sizes per doubling from the range's start, and its end. Refuses sizes of too few
 * or too many nodes, and too many sizes; the caller puts its own word for the range before
 * the message. */
bool size_list_add_range(struct size_list *sizes, struct size_range range, int steps,
                         uint64_t stride_bytes);

/* Adds what it takes to place each level's edges within 3%: sizes between the two measured ones
 * that bracket the end of its plateau, and the half-way point to the next. */
bool size_list_add_edges(struct size_list *sizes, const struct curve *curve,
                         const struct levels *levels, uint64_t stride_bytes);
