#include "stopping.h"

#include <math.h>
#include <stdbool.h>

double stopping_ci95_pct(const struct sampling_state *sampling)
{
    return stats_combine(stats_ci95_pct(&sampling->values), sampling->floor_pct);
}

enum stop stopping_rule(const struct sampling_state *sampling, double precision_pct,
                        size_t most_disturbed_tries)
{
    if (sampling->disturbed_tries >= most_disturbed_tries + sampling->clean_tries / 2)
        return STOP_DISTURBED;
    if (sampling->values.count < sampling->fewest_values)
        return STOP_NOT_YET;
    if (stopping_ci95_pct(sampling) <= precision_pct)
        return STOP_PRECISE;
    if (stats_ci95_pct(&sampling->values) < sampling->floor_pct / 4)
        return STOP_BOUND;
    /* Half the interval takes four times the work, so the bounds grow likewise, to a limit. */
    double effort = fmin(fmax(1 / (precision_pct * precision_pct), 1), 100);
    bool spent =
        sampling->spent_ns >= 40e6 * effort || (double)sampling->clean_tries >= 256 * effort;
    return spent ? STOP_BOUND : STOP_NOT_YET;
}
