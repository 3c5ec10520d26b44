/* Tells outliers from the healthy scatter of a fleet. Pure. */
#ifndef L2CHASE_SCATTER_H
#define L2CHASE_SCATTER_H

#include <stddef.h>

struct scatter {
    double centre;    /* the median, without the outliers */
    double limit_pct; /* beyond this a value is an outlier; at least the tolerance */
    /* Where the other values form two camps, those below `doubt_below` or above `doubt_above` are
     * in one that is not the larger. Infinite otherwise. */
    double doubt_below, doubt_above;
};

/* Sorts the values, which are positive; there is at least one. `scratch` has room for as many. */
struct scatter scatter_find(double *values, size_t count, double tolerance_pct, double *scratch);

#endif
