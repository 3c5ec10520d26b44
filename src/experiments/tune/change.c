#include "change.h"

#include "base/stats.h"

#include <math.h>

/* Neighbouring rounds share a baseline, which makes the variance of their mean a third larger. */
#define SHARED_BASELINES (4.0 / 3)

/* A host that stalls now and then gives wild rounds. So this is a trimmed mean, with the interval
 * of Tukey and McLaughlin. */
static void estimate(struct change *change)
{
    size_t count = change->rounds;
    double sorted[CHANGE_MAX_ROUNDS];
    for (size_t i = 0; i < count; i++)
        sorted[i] = change->rounds_pct[i];
    stats_sort(sorted, count);
    size_t cut = count < 3 ? 0 : count < 10 ? 1 : count / 5;
    struct stats middle = {0}, clamped = {0}, all = {0};
    for (size_t i = 0; i < count; i++) {
        stats_add(&all, sorted[i]);
        stats_add(&clamped, fmin(fmax(sorted[i], sorted[cut]), sorted[count - 1 - cut]));
        if (i >= cut && i < count - cut)
            stats_add(&middle, sorted[i]);
    }
    double half_width = middle.count < 3 ? stats_ci95(&all)
                                         : stats_t95(middle.count - 1) * stats_deviation(&clamped) *
                                               sqrt((double)count) / (double)middle.count;
    change->pct = middle.mean;
    change->ci95_pct = half_width * sqrt(SHARED_BASELINES);
}

void change_add_round(struct change *change, double before_ns, double step_ns, double after_ns)
{
    if (change->rounds == CHANGE_MAX_ROUNDS)
        return;
    change->rounds_pct[change->rounds++] =
        (float)(100 * (2 * step_ns / (before_ns + after_ns) - 1));
    estimate(change);
}
