#include "timing.h"

#include "base/host.h"
#include "base/units.h"
#include "watch/queue.h"

bool timing_drain(struct queue *queue, const struct pinner *pinner,
                  const struct program_launch *next)
{
    if (pinner->guest)
        guest_use_stream(pinner->guest, queue->kernel_stream);
    return queue_drain(queue, next);
}

void timing_begin_as_is(struct timing *timing, enum tune_length length)
{
    const struct step *step = timing->step;
    timing->window = tune_window_next(&timing->pace, length);
    /* A long timing holds whole cycles, and so the work that comes only now and then. */
    uint64_t unit = length == TUNE_BRIEF ? 1 : (step->cycle_launches - 1) / step->launches + 1;
    uint64_t *timed = &timing->window.steps[WINDOW_TIMED];
    uint64_t short_steps = timing->window.steps[WINDOW_SHORT];
    /* One that other work keeps cutting short is halved, until it fits in between. */
    uint64_t halvings =
        timing->interruptions > 1 ? min_u64((uint64_t)timing->interruptions - 1, 30) : 0;
    uint64_t steps = max_u64((*timed - short_steps) >> halvings, 2);
    *timed = (steps + unit - 1) / unit * unit + short_steps;
    timing->part = WINDOW_WARM;
    timing->launches = 0;
    timing->is_baseline = false;
}

bool timing_begin(struct timing *timing, struct pinner *pinner, const struct pin *pin,
                  enum tune_length length)
{
    timing_begin_as_is(timing, length);
    return pinner_apply(pinner, pin);
}

uint64_t timing_launches_left(const struct timing *timing)
{
    uint64_t launches = timing->window.steps[timing->part] * timing->step->launches;
    return launches - min_u64(timing->launches + 1, launches);
}

/* A part ends after whole steps, or else at the one place in a step where the GPU can be waited
 * for. */
bool timing_advance(struct timing *timing, const struct pinner *pinner,
                    const struct program_launch *launch, double *step_ns)
{
    struct tune_window *window = &timing->window;
    uint64_t period = timing->step->launches;
    bool goes_on = timing_launches_left(timing) > 0;
    timing->launches++;
    if (goes_on || (timing->launches % period != 0 && !launch->waits_for_host))
        return false;
    timing->was_held_up = !timing_drain(launch->queue, pinner, launch);
    if (timing->was_held_up)
        return false;
    double now_ns = host_now_ns();
    uint64_t steps = timing->launches / period;
    /* A short part that was drawn out is of no use. */
    bool is_spoilt = timing->part == WINDOW_SHORT && steps != window->steps[WINDOW_SHORT];
    window->steps[timing->part] = is_spoilt ? 0 : steps;
    window->took_ns[timing->part] =
        (now_ns - timing->start_ns) * (double)(steps * period) / (double)timing->launches;
    if (timing->part == WINDOW_TIMED) {
        timing->interruptions = 0;
        *step_ns = tune_window_end(&timing->pace, window, timing->is_baseline);
        return true;
    }
    timing->part += window->steps[timing->part + 1] > 0 ? 1 : 2;
    timing->launches = 0;
    timing->start_ns = now_ns;
    return false;
}
