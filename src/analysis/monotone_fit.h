/* A curve made fit for finding plateaus: one step per size, and a fit that never falls. */
#ifndef L2CHASE_PROFILE_H
#define L2CHASE_PROFILE_H

#include "levels.h"

struct profile_step {
    double ws_bytes;
    double doublings; /* from the first size; a gap counts as one at most */
    double measured;  /* the logarithm of the latency, as all heights here */
    double fitted;
    size_t first, last; /* the curve's points of this size */
};

struct profile {
    struct profile_step *step; /* the caller frees it */
    size_t count;
    double noise; /* the standard deviation of measured about fitted, without outliers */
};

bool profile_build(const struct curve *curve, struct profile *profile);
/* The first step whose fit is above `height`, or the count. */
size_t profile_above(const struct profile *profile, double height);
/* For how many doublings the fit stays in a band around `height`. */
double profile_dwell(const struct profile *profile, double height, double band);
/* The median of values[first..last], one per step, each weighted by the doublings that it stands
 * for: points added at an edge must not move a plateau. NAN on failure. */
double profile_median(const struct profile *profile, const double *values, size_t first,
                      size_t last);

#endif
