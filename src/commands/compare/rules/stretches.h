/* Finds the stretches of neighbouring sizes over which a curve differs from its reference. Pure. */
#pragma once

#include "checks.h"

#include "fleet_outliers.h"

/* The baseline, or the middle of a fleet, at one size. */
struct reference_point {
    double size; /* a logarithm, as in a profile */
    struct profile_reading reading;
    struct fleet_limits limits;
};

struct reference_curve {
    struct check_key key; /* its quantity is the unit */
    struct reference_point *points;
    size_t count;
    struct edge_slack slack;
    double tolerance_pct;
    bool is_baseline, is_cpu, has_long_slopes, is_busy_host;
};

/* Adds a check to `compared` for each stretch in which `curve` is not the same. `clock` is its
 * check of the clock, or NULL. If the curves agree, a check says so only where no level's does. */
bool stretches_check(const struct reference_curve *reference, const struct compared_curve *curve,
                     const struct check *clock, struct compared_run *compared);
