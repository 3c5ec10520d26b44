/* Tells outliers from the healthy scatter of a fleet. Pure. */
#pragma once

#include <stddef.h>

struct fleet_limits {
    double centre;    /* the median, without the outliers */
    double limit_pct; /* beyond this a value is an outlier; at least the tolerance */
    /* Where the other values form two camps, those below `doubt_below` or above `doubt_above` are
     * in one that is not the larger. Infinite otherwise. */
    double doubt_below, doubt_above;
};

/* Sorts the values, which are positive; there is at least one. `scratch` has room for as many. */
struct fleet_limits fleet_outliers_find(double *values, size_t count, double tolerance_pct,
                                        double *scratch);
