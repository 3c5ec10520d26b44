/* When a point has been sampled enough. Pure. */
#ifndef L2CHASE_STOPPING_H
#define L2CHASE_STOPPING_H

#include "base/stats.h"

struct progress {
    struct stats values;
    double floor_pct;     /* of the interval, which no amount of sampling removes */
    size_t fewest_values; /* an interval from fewer is not believed */
    size_t clean_tries, disturbed_tries;
    double spent_ns; /* on the device */
};

enum stop { STOP_NOT_YET, STOP_PRECISE, STOP_BOUND, STOP_DISTURBED };

double stopping_ci95_pct(const struct progress *progress);
enum stop stopping_rule(const struct progress *progress, double precision_pct,
                        size_t most_disturbed_tries);

#endif
