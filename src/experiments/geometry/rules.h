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

/* The line size, from capacity against stride: the span that fits grows once the stride skips
 * lines. */
dimension_fn dimension_line;
/* The unit that a miss fetches, from hits against offset in a first, sequential visit: only the
 * first load of each unit misses. */
dimension_fn dimension_period;
/* The first x with hits, where all smaller ones miss. */
dimension_fn dimension_first_hit;
/* The last x at which all loads hit, where larger ones miss in part. */
dimension_fn dimension_last_hit;
/* The capacity of the first sample. */
dimension_fn dimension_capacity;
/* Samples come in pairs: a chain that is spread over a span of x, and a compact one as its control.
 * The answer is the largest span before the spread chain becomes the slower. */
dimension_fn dimension_reach;

/* NAN also if any sample was disturbed. */
double geometry_judge(const struct geometry_sample *samples, size_t count, dimension_fn *dimension);
