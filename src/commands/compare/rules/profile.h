/* A curve as it is compared size by size. Sizes and latencies are natural logarithms here, so a
 * difference between two of them is a ratio. Pure. */
#pragma once

#include "analysis/levels.h"

/* Sizes within half a percent of each other count as one size. */
#define PROFILE_SAME_SIZE 0.005

enum { PROFILE_UNITS = 2 }; /* cycles, then nanoseconds */

struct profile_point {
    double size;
    double latency[PROFILE_UNITS]; /* NAN in a unit that the curve lacks */
    double ci95;
};

struct profile {
    struct profile_point *points; /* by ascending size; wild ones are kept */
    size_t count;
    /* Whether an edge could lie just below, or just above, the sizes that were measured. */
    bool is_open_below, is_open_above;
    bool falls;           /* for two sizes or more, which no hierarchy of caches does */
    bool has_long_slopes; /* as a CPU has, so that a line between two points is near the truth */
};

/* How far an edge may move along the size axis: by `near` it is still the same edge, and by up to
 * `far` nobody can tell. They differ only on a CPU. */
struct edge_slack {
    double near, far;
};

struct band {
    double low, high;
};

/* What a curve says about one size. */
struct profile_reading {
    double latency; /* measured or interpolated; NAN if no measured size is near */
    double ci95;
    /* The latencies that the curve would have here if its edges moved by the slack. `likely`
     * interpolates between measured sizes; `possible` assumes nothing about what lies between. */
    struct band likely, possible;
    bool is_measured;
    bool is_open_below, is_open_above; /* the slack reaches past an open end of the curve */
};

bool profile_build(struct profile *profile, const struct curve *curve, const struct levels *levels);

/* A point counts as measured at `size` if it lies less than PROFILE_SAME_SIZE above it. */
struct profile_reading profile_read(const struct profile *profile, size_t unit, double size,
                                    struct edge_slack slack);
