/* The sizes that a sweep measures. Pure. */
#ifndef L2CHASE_GRID_H
#define L2CHASE_GRID_H

#include "analysis/levels.h"
#include "cli.h"

enum { GRID_MAX_SIZES = 10000 };

struct grid {
    uint64_t bytes[GRID_MAX_SIZES]; /* ascending, distinct, whole nodes */
    size_t count;
};

/* Adds `steps` sizes per doubling from the range's start, and its end. Refuses sizes of too few
 * or too many nodes, and too many sizes. */
bool grid_add_range(struct grid *grid, struct size_range range, int steps, uint64_t stride_bytes);

/* Adds what it takes to place each level's edges within 3%: sizes between the two measured ones
 * that bracket the end of its plateau, and the half-way point to the next. */
bool grid_add_edges(struct grid *grid, const struct curve *curve, const struct levels *levels,
                    uint64_t stride_bytes);

#endif
