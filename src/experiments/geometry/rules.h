/* From the samples of a cache to one of its dimensions. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What does not apply is NAN. */
struct geometry_sample {
    double x_bytes; /* what was varied: a stride, an offset or a size */
    double carveout_pct;
    double capacity_bytes, hit_share, latency_cycles, ci95_pct;
    const char *series; /* NULL where there is only one */
    bool disturbed;
};

/* Samples come by rising x. The answer is in bytes, and NAN if they do not show one. */
typedef double dimension_fn(const struct geometry_sample *samples, size_t count);

/* Capacity against stride: the span that fits grows once the nodes leave lines out. */
dimension_fn dimension_line;
/* Hits against offset in a first, sequential visit: a miss starts each unit that is fetched. */
dimension_fn dimension_period;
/* The x from which on there are hits, after there were none. */
dimension_fn dimension_first_hit;
/* The x up to which all are hits, before fewer are. */
dimension_fn dimension_last_hit;
/* The first capacity. */
dimension_fn dimension_capacity;
/* Pairs of a spread chain and its control: the span up to which they agree, before they part. */
dimension_fn dimension_reach;

/* NAN also if any sample was disturbed. */
double geometry_judge(const struct geometry_sample *samples, size_t count, dimension_fn *dimension);
