#include "searcher.h"

#include "base/error.h"
#include "base/host.h"
#include "base/stats.h"
#include "watch/queue.h"

#include <math.h>

enum { MOST_SEARCHES = 8 };
#define HOST_BOUND 0.7     /* the share of the step that the GPU works, at most */
#define LONGEST_GAP_NS 1e9 /* a longer pause between launches is not the search's doing */
#define SPENT "the search has used its 10 s and 1,000 steps with no answer, as "
#define TOO_SHORT                                                                                  \
    "the run of its step was too short to finish the search, which needs up to 10 s of it, or "    \
    "1,000 "                                                                                       \
    "steps if that is longer"

static double share_spent(const struct searcher *searcher)
{
    return tune_share_spent(searcher->spent_ns, searcher->spent_steps);
}

bool searcher_spend(struct searcher *searcher, double now_ns)
{
    searcher->spent_ns += fmin(now_ns - searcher->launch_ns, LONGEST_GAP_NS);
    searcher->launch_ns = now_ns;
    searcher->spent_steps += 1 / (double)searcher->step.launches;
    return share_spent(searcher) < 1;
}

const char *searcher_why_spent(const struct searcher *searcher)
{
    if (!searcher->is_under_way || searcher->timing.interruptions > 0)
        return SPENT "other work keeps interrupting the step";
    return searcher->timing.was_held_up ? SPENT "its GPU no longer falls idle"
                                        : SPENT "the step runs undisturbed too seldom";
}

void searcher_note_hook(struct searcher *searcher, double ns)
{
    searcher->hook_ns[searcher->hook_count++ % COUNT_OF(searcher->hook_ns)] = ns;
}

bool searcher_take_step(struct searcher *searcher, const struct step *step)
{
    searcher->step = *step;
    searcher->is_under_way = false;
    searcher->wants_answer = true;
    searcher->launch_ns = host_now_ns();
    return searcher->searches < MOST_SEARCHES;
}

void searcher_begin_survey(struct searcher *searcher, const struct program_launch *launch)
{
    message_send_pending(TOO_SHORT);
    survey_begin(&searcher->survey, &searcher->step, searcher->allocations);
    survey_before_launch(&searcher->survey, searcher->allocations, launch);
}

static void time_next_choice(struct searcher *searcher)
{
    struct tune_choice choice = searcher->replay.wanted;
    struct pin pin = {.set_aside_bytes = choice.set_aside_bytes};
    if (!(choice.buffers & searcher->freed_buffers))
        pin = tune_pin(&searcher->decision.space, &choice);
    timing_begin(&searcher->timing, searcher->pinner, &pin, searcher->replay.wanted_length);
}

void searcher_resume(struct searcher *searcher)
{
    message_send_pending(TOO_SHORT);
    searcher->timing.interruptions++;
    time_next_choice(searcher);
}

/* A failure gives true, and is left as the error. */
static bool is_alone(const struct searcher *searcher, const char **why)
{
    bool alone = false;
    *why = "another process is using its GPU; tune when that is idle";
    return !pinner_is_alone(searcher->pinner, &alone) || alone;
}

static enum search_news begin_timings(struct searcher *searcher, const struct queue *queue,
                                      const char **why)
{
    struct decision *decision = &searcher->decision;
    struct guest *guest = searcher->pinner->guest;
    guest = guest ? guest : guest_open_current(queue->kernel_stream);
    if (!guest || !pinner_start(searcher->pinner, guest))
        return SEARCH_GOES_ON;
    survey_choose_buffers(&searcher->survey, searcher->allocations, guest, (uint32_t)queue->id,
                          decision);
    *why = "it has no buffer of 1 MiB or more that lives across steps, so there is "
           "nothing to pin";
    if (decision->space.buffer_count == 0 || !is_alone(searcher, why))
        return SEARCH_IS_SET_BACK;
    if (!error_none() || !pinner_list_set_asides(searcher->pinner, decision->space.set_asides,
                                                 &decision->space.set_aside_count))
        return SEARCH_GOES_ON;
    message_send(NOTE_SEARCHING, "%s", "");
    searcher->is_under_way = true;
    searcher->searches++;
    searcher->began_ns = host_now_ns();
    searcher->first_share = share_spent(searcher);
    searcher->busy_ns = survey_busy_ns(&searcher->survey, &searcher->step, guest);
    searcher->freed_buffers = 0;
    searcher->timing = (struct timing){.step = &searcher->step};
    searcher->replay.count = 0;
    replay_search(&searcher->replay, &decision->space, &decision->outcome);
    time_next_choice(searcher);
    return SEARCH_GOES_ON;
}

static enum search_news finish(struct searcher *searcher, const char **why)
{
    struct decision *decision = &searcher->decision;
    searcher->is_under_way = false;
    if (decision->outcome.best.choice.buffers & searcher->freed_buffers)
        return SEARCH_LOST_ITS_BUFFERS;
    if (!is_alone(searcher, why))
        return SEARCH_IS_SET_BACK;
    decision->info = searcher->pinner->guest->info;
    decision->busy_share = searcher->busy_ns / decision->outcome.baseline_ns;
    /* A step that waits for the host has also waited for our hooks. */
    size_t samples = min_u64(searcher->hook_count, COUNT_OF(searcher->hook_ns));
    if (decision->busy_share < HOST_BOUND && samples > 0)
        decision->outcome.baseline_ns -=
            stats_median(searcher->hook_ns, samples) * (double)searcher->step.launches;
    decision->step_launches = searcher->step.launches;
    decision->search_s = (host_now_ns() - searcher->began_ns) / 1e9;
    searcher->spent_ns = searcher->spent_steps = 0;
    searcher->wants_answer = false;
    return error_none() ? SEARCH_HAS_DECIDED : SEARCH_GOES_ON;
}

static enum search_news take_timing(struct searcher *searcher, double step_ns, const char **why)
{
    struct decision *decision = &searcher->decision;
    if (searcher->freed_buffers & ~decision->space.unseen) { /* it works on other data now */
        searcher->is_under_way = false;
        return SEARCH_LOST_ITS_BUFFERS;
    }
    replay_add(&searcher->replay, step_ns,
               (share_spent(searcher) - searcher->first_share) / (1 - searcher->first_share));
    if (replay_search(&searcher->replay, &decision->space, &decision->outcome))
        return finish(searcher, why);
    time_next_choice(searcher);
    return SEARCH_GOES_ON;
}

enum search_news searcher_advance(struct searcher *searcher, const struct program_launch *launch,
                                  const char **why)
{
    double step_ns = 0;
    if (searcher->is_under_way)
        return timing_advance(&searcher->timing, searcher->pinner, launch, &step_ns)
                   ? take_timing(searcher, step_ns, why)
                   : SEARCH_GOES_ON;
    if (searcher->survey.launches < searcher->survey.due)
        survey_before_launch(&searcher->survey, searcher->allocations, launch);
    else if (timing_drain(launch->queue, searcher->pinner, launch))
        return begin_timings(searcher, launch->queue, why);
    return SEARCH_GOES_ON;
}

void searcher_forget_memory(struct searcher *searcher, uint64_t from, uint64_t to)
{
    const struct tune_space *space = &searcher->decision.space;
    for (size_t i = 0; i < space->buffer_count; i++)
        if (space->buffers[i].address < to &&
            from < space->buffers[i].address + space->buffers[i].bytes)
            searcher->freed_buffers |= 1U << i;
}
