/* When a point has been sampled enough. Pure. */
#pragma once

#include "base/stats.h"

struct sampling_state {
    struct stats values;
    double floor_pct;     /* a part of the interval that no amount of sampling removes */
    size_t fewest_values; /* an interval from fewer is not believed */
    size_t clean_tries, disturbed_tries;
    double spent_ns; /* on the device */
};

enum stop { STOP_NOT_YET, STOP_PRECISE, STOP_BOUND, STOP_DISTURBED };

double stopping_ci95_pct(const struct sampling_state *sampling);
enum stop stopping_rule(const struct sampling_state *sampling, double precision_pct,
                        size_t most_disturbed_tries);
