/* Tells outliers from the healthy scatter of a fleet. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct fleet_limits {
    double centre;    /* the median, without the outliers */
    double limit_pct; /* beyond this a value is an outlier; at least the tolerance */
    /* Values below or above these are no outliers, but not plainly healthy either: they are in the
     * smaller of two clusters, or in a fleet that scatters too widely to vouch for them. */
    double doubt_below, doubt_above;
    bool has_equal_clusters; /* then both are in doubt */
};

struct fleet_rules {
    double tolerance_pct;
    double allowance_pct; /* added to the tolerance, for a quantity in which healthy cards differ
                             more */
    double alarm_chance;  /* that a healthy fleet of any size has a value beyond the limit */
    double margin_pct;    /* what noise could add to the gap between two clusters */
};

/* Sorts the values, which are positive; there is at least one. `scratch` has room for as many. */
struct fleet_limits fleet_outliers_find(double *values, size_t count, struct fleet_rules rules,
                                        double *scratch);

/* A fault can only lower a clock, however many devices it strikes. Returns the clock below which a
 * device is throttled: the upper side of a gap of twice the tolerance, or 0. Sorts the clocks. */
double fleet_least_full_clock(double *clocks, size_t count, double tolerance_pct);
