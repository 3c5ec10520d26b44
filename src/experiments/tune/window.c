#include "window.h"

#include "chain.h"

#include <math.h>

enum { SHORT_STEPS = 2, BUDGET_STEPS = 1000 };
#define BUDGET_NS 10e9
#define WARM_NS 1e6

double tune_share_spent(double ns, double steps)
{
    return fmin(ns / BUDGET_NS, steps / BUDGET_STEPS);
}

/* An even number, since many programs swap two buffers after each step. */
static uint64_t steps_in(double ns, double step_ns)
{
    return 2 * (uint64_t)(step_ns > 0 ? fmin(fmax(round(ns / step_ns / 2), 1), 1e5) : 1);
}

/* The lengths vary at random. Otherwise what a program does every so many steps, such as logging,
 * could fall on the baseline in every round, and look like a gain. */
struct tune_window tune_window_next(struct tune_pace *pace, enum tune_length length)
{
    static const double lengths_ns[] = {
        [TUNE_BRIEF] = 5e6, [TUNE_LONG] = 22e6, [TUNE_LONGEST] = 110e6};
    double factor = 0.5 + (double)chain_random(1, pace->timings, 1000) / 1000;
    uint64_t extra = chain_random(2, pace->timings++, 2);
    uint64_t short_steps = length == TUNE_BRIEF ? 0 : SHORT_STEPS;
    return (struct tune_window){
        .steps = {steps_in(WARM_NS, pace->step_ns) - extra, short_steps,
                  steps_in(factor * lengths_ns[length], pace->step_ns) + short_steps}};
}

/* Each part ends with a wait for the GPU, which adds time that in a running program would overlap
 * the host's next step. The short part has the same wait, so the difference of the two parts is
 * free of it. The wait is shorter than a step, so no more than one step is taken off, even if the
 * host paused in the short part. */
double tune_window_end(struct tune_pace *pace, const struct tune_window *window, bool is_baseline)
{
    double steps = (double)window->steps[WINDOW_TIMED], took_ns = window->took_ns[WINDOW_TIMED];
    double step_ns = took_ns / steps;
    if (window->steps[WINDOW_SHORT] > 0)
        step_ns = fmin(step_ns, fmax(took_ns / (steps + 1),
                                     (took_ns - window->took_ns[WINDOW_SHORT]) /
                                         (steps - (double)window->steps[WINDOW_SHORT])));
    if (is_baseline) /* one pause must not shorten the next timings much */
        pace->step_ns = pace->step_ns > 0 ? fmin(step_ns, 1.25 * pace->step_ns) : step_ns;
    return step_ns;
}
