#include "keeper.h"

#include "base/error.h"
#include "base/host.h"
#include "streams.h"

#include <math.h>

enum { MOST_FAILED_CHECKS = 5 }; /* in a row; one alone may be noise */
#define LEAST_WAIT_NS 2e9
#define USUAL_MOST_WAIT_NS                                                                         \
    15e9                    /* a check that a pause of the program drew out must not add more      \
                             */
#define SHORT_STEP_NS 200e3 /* a brief timing holds enough of these */
#define WAIT_OVER_CHECK 100 /* so that checks cannot take more than 1% of the program's time */

void keeper_take(struct keeper *keeper, const struct pin *pin, const struct timing *timing)
{
    keeper->has_pin = true;
    keeper->has_paused = false;
    keeper->pin = *pin;
    keeper->step = *timing->step;
    keeper->timing = (struct timing){&keeper->step, .pace = timing->pace};
}

static bool pin_and_wait(struct keeper *keeper, struct pinner *pinner, double wait_ns)
{
    keeper->doing = KEEPER_WAITS;
    keeper->failed_checks = 0;
    keeper->due_ns = host_now_ns() + fmax(wait_ns, LEAST_WAIT_NS);
    return pinner_apply(pinner, &keeper->pin);
}

bool keeper_resume(struct keeper *keeper, struct pinner *pinner)
{
    return pin_and_wait(keeper, pinner, 0);
}

static void begin(struct keeper *keeper, struct pinner *pinner, bool is_pinned)
{
    const struct pin nothing = {.set_aside_bytes = pinner->found_set_aside_bytes};
    keeper->doing = is_pinned ? KEEPER_TIMES_PIN : KEEPER_TIMES_BASELINE;
    bool is_brief = keeper->step.cycle_launches == keeper->step.launches &&
                    keeper->timing.pace.step_ns < SHORT_STEP_NS;
    timing_begin(&keeper->timing, pinner, is_pinned ? &keeper->pin : &nothing,
                 is_brief ? TUNE_BRIEF : TUNE_LONG);
}

static double wait_after_check_ns(const struct keeper *keeper)
{
    double cycle_ns = keeper->timing.pace.step_ns * (double)keeper->step.cycle_launches /
                      (double)keeper->step.launches;
    return fmin(WAIT_OVER_CHECK * (host_now_ns() - keeper->check_began_ns),
                fmax(USUAL_MOST_WAIT_NS, WAIT_OVER_CHECK * 8 * cycle_ns));
}

static void judge(struct keeper *keeper, struct pinner *pinner, double baseline_ns)
{
    if (keeper->pinned_ns < baseline_ns)
        pin_and_wait(keeper, pinner, wait_after_check_ns(keeper));
    else if (++keeper->failed_checks < MOST_FAILED_CHECKS)
        begin(keeper, pinner, true);
    else
        keeper->has_pin = false;
}

void keeper_advance(struct keeper *keeper, struct pinner *pinner, const struct launch *launch)
{
    double step_ns = 0;
    if (keeper->doing == KEEPER_WAITS) {
        keeper->check_began_ns = host_now_ns();
        if (keeper->check_began_ns >= keeper->due_ns && launch->may_use_cuda &&
            streams_drain(launch->stream))
            begin(keeper, pinner, true);
    } else if (timing_advance(&keeper->timing, launch->stream, launch->may_use_cuda, &step_ns)) {
        if (keeper->doing == KEEPER_TIMES_BASELINE) {
            judge(keeper, pinner, step_ns);
        } else {
            keeper->pinned_ns = step_ns;
            begin(keeper, pinner, false);
        }
    }
}
