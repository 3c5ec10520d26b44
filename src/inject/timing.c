#include "timing.h"

#include "base/host.h"
#include "streams.h"

void timing_begin_as_is(struct timing *timing, enum tune_length length)
{
    const struct step *step = timing->step;
    timing->window = tune_window_next(&timing->pace, length);
    /* A long timing holds whole cycles, and so the work that comes only now and then. */
    uint64_t unit = length == TUNE_BRIEF ? 1 : (step->cycle_launches - 1) / step->launches + 1;
    uint64_t *timed = &timing->window.steps[WINDOW_TIMED];
    uint64_t short_steps = timing->window.steps[WINDOW_SHORT];
    *timed = (*timed - short_steps + unit - 1) / unit * unit + short_steps;
    timing->part = WINDOW_WARM;
    timing->launches = 0;
    timing->is_baseline = false;
}

bool timing_begin(struct timing *timing, struct pinner *pinner, const struct pin *pin,
                  enum tune_length length)
{
    timing_begin_as_is(timing, length);
    timing->is_baseline = pin->count == 0;
    return pinner_apply(pinner, pin);
}

bool timing_advance(struct timing *timing, CUstream stream, bool may_wait, double *step_ns)
{
    struct tune_window *window = &timing->window;
    uint64_t period = timing->step->launches;
    if (++timing->launches < window->steps[timing->part] * period ||
        timing->launches % period != 0 || !may_wait || !streams_drain(stream))
        return false;
    double now_ns = host_now_ns();
    /* A short part that a capture drew out is of no use. */
    bool is_spoilt =
        timing->part == WINDOW_SHORT && timing->launches / period != window->steps[WINDOW_SHORT];
    window->steps[timing->part] = is_spoilt ? 0 : timing->launches / period;
    window->took_ns[timing->part] = now_ns - timing->start_ns;
    if (timing->part == WINDOW_TIMED) {
        *step_ns = tune_window_end(&timing->pace, window, timing->is_baseline);
        return true;
    }
    timing->part += window->steps[timing->part + 1] > 0 ? 1 : 2;
    timing->launches = 0;
    timing->start_ns = now_ns;
    return false;
}
