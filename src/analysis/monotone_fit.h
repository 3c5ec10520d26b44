/* A curve prepared for finding plateaus: one step per size, and a fit that never falls.
 * A "height" is the logarithm of a latency, and widths are in doublings of the size. */
#pragma once

#include "curve.h"

struct fit_step {
    double ws_bytes;
    double doublings; /* from the first size; a gap counts as one at most */
    double measured;  /* the height of the median of this size's points */
    double fitted;
    double low, high;   /* the heights of their quartiles; of the extremes for up to three points */
    size_t first, last; /* the curve's points of this size */
};

struct monotone_fit {
    struct fit_step *step; /* the caller frees it */
    size_t count;
    double noise; /* the standard deviation of measured about fitted, without outliers */
};

bool monotone_fit_build(const struct curve *curve, struct monotone_fit *fit);
/* The first step whose fit is above `height`, or the count. */
size_t monotone_fit_above(const struct monotone_fit *fit, double height);
/* The height of the fit at this many doublings from the first size, interpolated. */
double monotone_fit_at(const struct monotone_fit *fit, double doublings);
/* For how many doublings the fit stays in a band around `height`. */
double monotone_fit_dwell(const struct monotone_fit *fit, double height, double band);
/* The median of values[first..last], one per step. Each is weighted by the doublings that its step
 * covers, so that extra sizes at an edge do not move a plateau. NAN on failure. */
double monotone_fit_median(const struct monotone_fit *fit, const double *values, size_t first,
                           size_t last);
