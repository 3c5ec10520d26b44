#include "rounds.h"

#include "base/error.h"

#include <math.h>

enum { GROUPS = 4, FEWEST_PER_GROUP = 2 };

static double mean_us(const double *ns, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ns[i];
    return sum / (double)count / 1e3;
}

struct round_times rounds_time(struct measure_context *context, struct loop_step loop,
                               const struct rounds_plan *plan, double *round_ns)
{
    struct loop_timing timing;
    struct round_times times = {0};
    if (isnan(*round_ns)) {
        loop.rounds = GROUPS;
        if (!device_loop(context->device, &loop, &timing) || context->device->disturbed)
            return times;
        *round_ns = 1e3 * mean_us(timing.round_ns + 1, GROUPS - 1);
    }
    size_t most = (LOOP_MAX_ROUNDS - plan->warm_rounds - 1) / GROUPS;
    size_t per_group = (size_t)fmin(
        fmax(ceil(plan->timed_ns / GROUPS / *round_ns), FEWEST_PER_GROUP), (double)most);
    /* A round is timed up to the start of the next, so one more runs at the end and is left out. */
    loop.rounds = plan->warm_rounds + GROUPS * per_group + 1;
    if (!context_flush(context) || !device_loop(context->device, &loop, &timing))
        return times;
    for (size_t first = plan->warm_rounds; first + 1 < loop.rounds; first += per_group) {
        stats_add(&times.round_us, mean_us(timing.round_ns + first, per_group));
        stats_add(&times.first_us, mean_us(timing.first_ns + first, per_group));
    }
    return times;
}
