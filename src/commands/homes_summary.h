/* What the rows of `map --addresses` come to, for `report` and `compare`. */
#pragma once

#include "results/table.h"

struct home_latency {
    double cycles, ci95_cycles; /* of an atomic; NAN if the rows do not tell */
};

struct homes_summary {
    struct home_latency near, far;
    bool is_disturbed; /* some row is, and so the homes are inconclusive */
};

/* Of `count` rows of one run on one device: those listed in `rows`, or the first if it is NULL. */
struct homes_summary homes_summary_of(const struct table *table, const size_t *rows, size_t count);
