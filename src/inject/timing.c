#include "timing.h"

#include "base/host.h"
#include "streams.h"

#include <math.h>

bool timing_begin(struct timing *timing, struct pinner *pinner, const struct pin *pin,
                  bool at_length)
{
    const struct step *step = timing->step;
    struct tune_window window = tune_window_for(timing->step_ns, at_length);
    uint64_t unit = at_length ? step->cycle_launches : step->launches;
    timing->launches = 0;
    timing->due = window.warm_steps * step->launches;
    timing->timed_launches = (window.timed_steps * step->launches + unit - 1) / unit * unit;
    timing->is_warm = false;
    timing->is_baseline = pin->count == 0;
    return pinner_apply(pinner, pin);
}

bool timing_advance(struct timing *timing, CUstream stream, bool may_wait, double *step_ns)
{
    uint64_t period = timing->step->launches;
    if (++timing->launches < timing->due || (timing->launches - timing->due) % period != 0 ||
        !may_wait || !streams_drain(stream))
        return false;
    if (!timing->is_warm) {
        timing->is_warm = true;
        timing->launches = 0;
        timing->due = timing->timed_launches;
        timing->start_ns = host_now_ns();
        return false;
    }
    *step_ns = (host_now_ns() - timing->start_ns) * (double)period / (double)timing->launches;
    if (timing->is_baseline) /* one pause of the program must not shorten the next timings much */
        timing->step_ns = fmin(*step_ns, 2 * timing->step_ns);
    return true;
}
