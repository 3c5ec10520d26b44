#include "stages.h"

#include "base/error.h"
#include "base/host.h"
#include "message.h"
#include "watch/queue.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SETBACKS = 3 };
#define MOST_STEADY_NS 16e9 /* that is ever asked of a step */

bool stages_is_in_context(const struct tuner *tuner)
{
    return tuner->queue && tuner->queue == queue_current();
}

bool stages_holds_anything(const struct tuner *tuner)
{
    return tuner->pinner.guest && pinner_holds_anything(&tuner->pinner);
}

bool stages_needs_markers(const struct tuner *tuner)
{
    return tuner->stage != WATCHING || stages_holds_anything(tuner);
}

bool stages_drain(struct tuner *tuner, const struct program_launch *launch)
{
    return timing_drain(tuner->queue, &tuner->pinner, launch);
}

/* If the GPU cannot be waited for now, each later launch tries again. */
void stages_let_go(struct tuner *tuner)
{
    if (stages_holds_anything(tuner) && stages_drain(tuner, NULL) && !pinner_undo(&tuner->pinner)) {
        guest_abandon(tuner->pinner.guest);
        tuner->pinner = (struct pinner){0};
    }
    if (!stages_holds_anything(tuner) && tuner->why_unpinned) {
        message_send(NOTE_WITHDRAWN, "%s", tuner->why_unpinned);
        tuner->why_unpinned = NULL;
    } else if (stages_holds_anything(tuner) && !tuner->has_named_delay &&
               host_now_ns() > tuner->watch_ns + SETBACK_NS) {
        message_send(NOTE_WARNING,
                     "a pin may slow it for now, as CUDA undoes one only on an idle GPU");
        tuner->has_named_delay = true;
    }
}

void stages_watch_again(struct tuner *tuner, double after_ns)
{
    tuner->stage = WATCHING;
    tuner->is_approaching = false;
    tuner->watch_ns = host_now_ns();
    tuner->history.count = 0;
    tuner->looks = 0;
    tuner->look_ns = fmax(tuner->look_ns, tuner->watch_ns + after_ns);
    if (stages_is_in_context(tuner))
        stages_let_go(tuner);
}

/* Phases that alternate must not each be taken for a new step, so the next has to last longer. Work
 * that comes before a stage has even begun may belong to the step, which the next look will show.
 */
void stages_pause(struct tuner *tuner)
{
    if (tuner->is_approaching) {
        tuner->stage = WATCHING;
        tuner->is_approaching = false;
        return;
    }
    if (tuner->stage == KEEPING && !tuner->keeper.has_paused) {
        if (tuner->keeper.pin.count > 0)
            tuner->why_unpinned = "other work has come; whenever the step is back, so is the pin";
        tuner->keeper.has_paused = true;
    }
    tuner->steady_ns = fmin(4 * tuner->steady_ns, MOST_STEADY_NS);
    stages_watch_again(tuner, 0);
}

void stages_approach(struct tuner *tuner, enum stage stage)
{
    tuner->stage = stage;
    tuner->is_approaching = true;
    tuner->approach_ns = tuner->launch_ns;
    queue_doubt(tuner->queue);
}

/* A plan that it has found stays in use. */
void stages_end_searching(struct tuner *tuner)
{
    error_clear();
    tuner->searches_no_more = true;
    tuner->searcher.is_under_way = tuner->searcher.wants_answer = false;
    stages_watch_again(tuner, 0);
}

void stages_decline(struct tuner *tuner, const char *why)
{
    message_send(NOTE_DECLINED, "%s", why);
    stages_end_searching(tuner);
}

void stages_tell_decision(struct tuner *tuner)
{
    message_send_decision(&tuner->searcher.decision, tuner->searcher.picture);
    tuner->has_decided = true;
}

/* The profile is still worth telling. Where it showed nothing to win, it is the whole answer. */
void stages_end_without_search(struct tuner *tuner, const char *why)
{
    struct decision *decision = &tuner->searcher.decision;
    if (tuner->has_decided || tuner->searcher.plan) {
        stages_decline(tuner, why);
        return;
    }
    if (decision->basis == BASIS_SEARCH) {
        decision->basis = BASIS_NO_SEARCH;
        decision->outcome.verdict = TUNE_INCONCLUSIVE;
        decision->outcome.trial_count = 0;
        TEXT_APPEND(decision->why_not, "%s", why);
    }
    stages_tell_decision(tuner);
    stages_end_searching(tuner);
}

/* What stands in the way may pass: the program may only be setting up. */
void stages_try_later(struct tuner *tuner, const char *why)
{
    if (++tuner->setbacks >= MOST_SETBACKS) {
        stages_decline(tuner, why);
        return;
    }
    message_send_pending(why);
    tuner->searcher.is_under_way = tuner->searcher.wants_answer = false;
    stages_watch_again(tuner, SETBACK_NS);
}

/* Unloading our kernels may wait for the GPU, so unless that is idle they stay with the context. */
void stages_leave(struct tuner *tuner, bool is_idle)
{
    struct guest *guest = tuner->pinner.guest;
    if (guest && is_idle)
        guest->ops->close(guest);
    else if (guest)
        guest_abandon(guest);
    tuner->pinner = (struct pinner){0};
    clearer_wait();
    queue_release_markers();
    free(tuner->searcher.picture);
    error_clear();
    tuner->stage = LEFT;
}

void stages_forget_findings(struct tuner *tuner)
{
    tuner->keeper.has_plan = tuner->searcher.is_under_way = tuner->briefing.has_picture = false;
    tuner->steady_ns = LOOK_NS;
}

void stages_give_up_on_error(struct tuner *tuner)
{
    if (error_none())
        return;
    stages_forget_findings(tuner);
    stages_decline(tuner, error_text());
    error_clear();
}
