#include "stopping.h"

#include <math.h>
#include <stdbool.h>

double stopping_ci95_pct(const struct progress *progress)
{
    return stats_combine(stats_ci95_pct(&progress->values), progress->floor_pct);
}

enum stop stopping_rule(const struct progress *progress, double precision_pct,
                        size_t most_disturbed_tries)
{
    if (progress->disturbed_tries >= most_disturbed_tries + progress->clean_tries / 2)
        return STOP_DISTURBED;
    if (progress->values.count < progress->fewest_values)
        return STOP_NOT_YET;
    if (stopping_ci95_pct(progress) <= precision_pct)
        return STOP_PRECISE;
    if (stats_ci95_pct(&progress->values) < progress->floor_pct / 4)
        return STOP_BOUND;
    /* Half the interval takes four times the work, so the bounds grow likewise, to a limit. */
    double effort = fmin(fmax(1 / (precision_pct * precision_pct), 1), 100);
    bool spent =
        progress->spent_ns >= 40e6 * effort || (double)progress->clean_tries >= 256 * effort;
    return spent ? STOP_BOUND : STOP_NOT_YET;
}
