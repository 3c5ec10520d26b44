#include "called_profile.h"

#include "base/error.h"
#include "base/host.h"
#include "base/stats.h"
#include "base/text.h"
#include "cupti.h"
#include "experiments/tune/window.h"
#include "profiler.h"
#include "queue.h"

#include <math.h>
#include <stdatomic.h>

/* The first steps compile, allocate and choose their kernels. */
enum { WARM_UP_STEPS = 3, MOST_EMPTY_STEPS = 20, MOST_STEPS = 3000 };
#define MOST_NS 60e9 /* it gives up once it has used both this and MOST_STEPS */
enum { SHORT_RUNS = 3, SHORT_STEPS = 2, BATCHES = 6, LEAST_BATCH_STEPS = 4, MOST_BATCH_STEPS = 36 };
enum { MOST_RETAKES = 2 };
#define BATCH_NS 60e6
#define PAUSED 1.25 /* a batch that takes so many times the median may hold a pause */

/* The hooks write these, on any of the program's threads, before `has_left` turns true. */
static struct picture *taken;
static int status;
static struct phrase reason;
static const struct watcher *profiler;
static atomic_bool has_launched, has_left;

static void note_progress(double share)
{
    (void)share;
}

static void note_pending(const char *why)
{
    reason = phrase_of("%s", why);
}

static void finish(const struct picture *picture)
{
    status = picture ? STATUS_OK : error_status();
    if (picture)
        *taken = *picture;
    else
        note_pending(error_text());
}

static bool before_launch(struct program_launch *launch)
{
    has_launched = true;
    return profiler->before_launch(launch);
}

static bool note_if_left(void)
{
    has_left = profiler->has_left();
    return has_left;
}

static bool run_step(const struct called_step *step)
{
    int result = step->run(step->user);
    return result == 0 ||
           failure(STATUS_FAILED, "the step returned %d, which ended the profile", result);
}

static double time_steps(struct guest *guest, const struct called_step *step, size_t count)
{
    const double start_ns = host_now_ns();
    for (size_t i = 0; i < count && error_none(); i++)
        run_step(step);
    if (error_none())
        guest->ops->wait_for_program(guest);
    return host_now_ns() - start_ns;
}

/* CUPTI slows every launch, so the step is timed again without it. Watching can only have added
 * time, so this counts only if it is clearly shorter: the step may have grown since. False if
 * a pause of the host may have spoiled it. */
static bool retake_pace(struct guest *guest, const struct called_step *step,
                        struct picture *picture)
{
    struct tune_window window = {{[WINDOW_SHORT] = SHORT_STEPS}, {[WINDOW_SHORT] = INFINITY}};
    double *short_ns = &window.took_ns[WINDOW_SHORT];
    for (size_t i = 0; i < SHORT_RUNS; i++)
        *short_ns = fmin(*short_ns, time_steps(guest, step, SHORT_STEPS));
    const double fitting = BATCH_NS * SHORT_STEPS / fmax(*short_ns, 1);
    const size_t least = (size_t)fmin(fmax(fitting, LEAST_BATCH_STEPS), MOST_BATCH_STEPS);
    double steps_ns[BATCHES];
    struct stats all = {0};
    /* Their lengths differ, so that work which comes every so many steps cannot miss them all. */
    for (size_t i = 0; i < BATCHES; i++) {
        window.steps[WINDOW_TIMED] = least + i;
        window.took_ns[WINDOW_TIMED] = time_steps(guest, step, least + i);
        steps_ns[i] = tune_window_end(&(struct tune_pace){0}, &window, false);
        stats_add(&all, steps_ns[i]);
    }
    const double median_ns = stats_median(steps_ns, BATCHES);
    if (all.mean + stats_ci95(&all) < picture->step.ns) {
        picture->step = (struct picture_time){all.mean, stats_ci95(&all)};
        picture->median_step_ns = median_ns;
    }
    return steps_ns[BATCHES - 1] <= PAUSED * median_ns;
}

static void run_steps(const struct called_step *step)
{
    const double start_ns = host_now_ns();
    for (size_t count = 0, empty = 0; !has_left; count++) {
        if (count >= WARM_UP_STEPS)
            hooks_note_range(true);
        cupti_hide_calls(false);
        bool has_run = run_step(step);
        cupti_hide_calls(true);
        if (!has_run)
            return;
        if (count >= WARM_UP_STEPS)
            hooks_note_range(false);
        empty = atomic_exchange(&has_launched, false) ? 0 : empty + 1;
        if (empty == MOST_EMPTY_STEPS) {
            error_record(STATUS_USAGE,
                         "the step launched nothing in %d calls; give one that runs "
                         "kernels on the GPU",
                         MOST_EMPTY_STEPS);
            return;
        }
        if (count > MOST_STEPS && host_now_ns() - start_ns > MOST_NS)
            return;
    }
}

bool called_profile_take(struct guest *guest, const struct called_step *step,
                         struct picture *picture)
{
    static atomic_bool is_taking;
    static struct watcher watcher;
    static struct profiler_setup setup = {.has_ranges = true,
                                          .is_called = true,
                                          .note_progress = note_progress,
                                          .note_pending = note_pending,
                                          .finish = finish};
    if (atomic_exchange(&is_taking, true))
        return failure(STATUS_USAGE, "a profile is under way in this process; take one at a time");
    if (guest->ops->wait_for_program(guest) && cupti_attach()) {
        setup.known = step->known;
        setup.known_count = step->known_count;
        taken = picture;
        status = STATUS_UNTRUSTED;
        note_pending("the profile did not come to an end; try a shorter step");
        has_left = false;
        watcher = *(profiler = profiler_watcher(&setup));
        watcher.before_launch = before_launch;
        watcher.has_left = note_if_left;
        cupti_hide_calls(true);
        hooks_start(&watcher);
        run_steps(step);
        guest->ops->wait_for_program(guest);
        cupti_detach();
        cupti_hide_calls(false);
        const int own_status = error_status();
        const struct phrase own_error = phrase_of("%s", error_text());
        error_clear(); /* or it could give nothing back */
        profiler_abort();
        queue_forget_all();
        if (own_status != STATUS_OK || status != STATUS_OK)
            error_record(own_status ? own_status : status, "%s",
                         own_status ? own_error.text : reason.text);
    }
    /* A pause does not come again, and the step's own occasional work does. */
    for (size_t i = 0; i < MOST_RETAKES && error_none(); i++)
        if (retake_pace(guest, step, picture))
            break;
    is_taking = false;
    return error_none();
}
