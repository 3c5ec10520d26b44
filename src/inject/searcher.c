#include "searcher.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "experiments/tune/candidates.h"
#include "message.h"
#include "watch/queue.h"

#include <math.h>

enum { MOST_SEARCHES = 8 };
#define MOST_FOR_PROFILE 0.2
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

/* A search hurries by as much as its profile took, so that both together stay within the budget. A
 * profile that was drawn out must still leave it time for an answer. */
static double share_of_own_time(const struct searcher *searcher)
{
    const struct picture *picture = searcher->picture;
    double profiled = tune_share_spent(1e9 * picture->took_s, (double)picture->took_steps);
    return (share_spent(searcher) - searcher->first_share) / (1 - searcher->first_share) /
           (1 - fmin(profiled, MOST_FOR_PROFILE));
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

static bool has_candidates(const struct decision *decision)
{
    return decision->space.buffer_count + decision->space.stream_count > 0;
}

bool searcher_take_picture(struct searcher *searcher, uint64_t last_allocation)
{
    const struct picture *picture = searcher->picture;
    struct decision *decision = &searcher->decision;
    struct findings findings;
    *decision =
        (struct decision){.basis = BASIS_PROFILE, .kept_share = NAN, .search_s = picture->took_s};
    decision->space.l2_bytes = picture->info.cache_bytes[1];
    decision->outcome.verdict = TUNE_LEAVE;
    decision->outcome.baseline_ns = picture->steps == STEPS_NONE ? NAN : picture->step.ns;
    searcher->is_under_way = searcher->has_lost_buffers = false;
    bool is_drawn = findings_draw(&findings, picture, NULL, 0);
    if (searcher->plan && plan_match(searcher->plan, picture, decision))
        decision->basis = BASIS_PLAN;
    if (is_drawn && !searcher->plan && candidates_are_promising(&findings)) {
        candidates_choose(&findings, searcher->allocations, last_allocation, decision);
        decision->basis = decision->space.buffer_count ? BASIS_SEARCH : BASIS_NO_SEARCH;
        if (decision->basis == BASIS_NO_SEARCH) {
            decision->space.stream_count = 0;
            TEXT_APPEND(decision->why_not,
                        "it has no buffer of 1 MiB or more that lives across steps");
        }
    }
    findings_free(&findings);
    candidates_label(searcher->allocations, decision);
    bool clears = searcher->plan ? searcher->plan->clears_graphs : clearer_is_worth_trying(picture);
    searcher->clearer = (struct clearer){.doing = clears ? CLEARER_TIMES_BEFORE : CLEARER_IS_DONE};
    return error_none() && (clears || has_candidates(decision));
}

bool searcher_take_step(struct searcher *searcher, const struct step *step)
{
    const struct picture *picture = searcher->picture;
    uint64_t launches = (uint64_t)llround(picture->step_launches);
    searcher->step = *step;
    /* Only the profile tells equal launches apart by their data. */
    if (picture->steps == STEPS_EQUAL && launches > step->launches &&
        launches % step->cycle_launches == 0)
        searcher->step.launches = searcher->step.cycle_launches = launches;
    searcher->step_share =
        picture->steps == STEPS_NONE ? 1 : picture->step_launches / (double)searcher->step.launches;
    searcher->is_under_way = false;
    searcher->wants_answer = true;
    searcher->launch_ns = host_now_ns();
    return searcher->searches < MOST_SEARCHES;
}

static void time_next_choice(struct searcher *searcher)
{
    const struct tune_space *space = &searcher->decision.space;
    bool is_clearing = searcher->clearer.doing != CLEARER_IS_DONE;
    struct tune_choice choice = is_clearing ? tune_baseline(space) : searcher->replay.wanted;
    struct pin pin = tune_pin(space, &choice);
    streamer_make_rules(&searcher->rules, searcher->picture, space, &choice);
    if (is_clearing)
        timing_begin_as_is(&searcher->timing, TUNE_LONG);
    else
        timing_begin(&searcher->timing, searcher->pinner, &pin, searcher->replay.wanted_length);
    searcher->timing.is_baseline = pin.count + searcher->rules.count == 0;
}

/* A failure gives true, and is left as the error. */
static bool is_alone(const struct searcher *searcher, const char **why)
{
    bool alone = false;
    *why = "another process is using its GPU; tune when that is idle";
    return !pinner_is_alone(searcher->pinner, &alone) || alone;
}

static enum search_news finish(struct searcher *searcher, const char **why)
{
    struct decision *decision = &searcher->decision;
    searcher->is_under_way = false;
    if (!is_alone(searcher, why))
        return SEARCH_IS_SET_BACK;
    if (has_candidates(decision) || decision->clearing.rounds > 0)
        decision->outcome.baseline_ns *= searcher->step_share;
    decision->search_s += (host_now_ns() - searcher->began_ns) / 1e9;
    searcher->spent_ns = searcher->spent_steps = 0;
    searcher->wants_answer = false;
    return error_none() ? SEARCH_HAS_DECIDED : SEARCH_GOES_ON;
}

static enum search_news go_on(struct searcher *searcher, const char **why)
{
    struct decision *decision = &searcher->decision;
    if (searcher->has_lost_buffers) {
        searcher->is_under_way = false;
        return SEARCH_LOST_ITS_BUFFERS;
    }
    if (searcher->clearer.doing == CLEARER_IS_DONE &&
        (!has_candidates(decision) ||
         replay_search(&searcher->replay, searcher->plan ? tune_check : tune_search,
                       &decision->space, &decision->outcome)))
        return finish(searcher, why);
    time_next_choice(searcher);
    return SEARCH_GOES_ON;
}

enum search_news searcher_start(struct searcher *searcher, const struct queue *queue,
                                const char **why)
{
    struct decision *decision = &searcher->decision;
    struct tune_choice *planned = &decision->outcome.best.choice;
    message_send_pending(TOO_SHORT);
    if (searcher->is_under_way) {
        searcher->timing.interruptions++;
        return go_on(searcher, why);
    }
    struct guest *guest = searcher->pinner->guest;
    guest = guest ? guest : guest_open_current(queue->kernel_stream);
    if (!guest || !pinner_start(searcher->pinner, guest) ||
        !pinner_list_set_asides(searcher->pinner, decision->space.set_asides,
                                &decision->space.set_aside_count))
        return SEARCH_GOES_ON;
    if (searcher->plan && !planned->buffers)
        planned->set_aside_bytes = decision->space.set_asides[0];
    if (decision->basis == BASIS_SEARCH)
        message_send(NOTE_SEARCHING, "%s", "");
    searcher->is_under_way = true;
    searcher->searches++;
    searcher->began_ns = host_now_ns();
    searcher->first_share = share_spent(searcher);
    searcher->timing = (struct timing){.step = &searcher->step};
    searcher->replay.count = 0;
    return go_on(searcher, why);
}

enum search_news searcher_advance(struct searcher *searcher, const struct program_launch *launch,
                                  const char **why)
{
    double step_ns = 0;
    if (!timing_advance(&searcher->timing, searcher->pinner, launch, &step_ns))
        return SEARCH_GOES_ON;
    if (searcher->clearer.doing == CLEARER_IS_DONE) {
        replay_add(&searcher->replay, step_ns, share_of_own_time(searcher));
    } else {
        clearer_take_timing(&searcher->clearer, searcher->pinner->guest,
                            launch->queue->kernel_stream, step_ns, &searcher->decision);
        searcher->first_share = share_spent(searcher);
    }
    return go_on(searcher, why);
}

void searcher_forget_memory(struct searcher *searcher, uint64_t from, uint64_t to)
{
    const struct tune_space *space = &searcher->decision.space;
    const struct tune_choice all = {UINT32_MAX, .pinned_bytes = tune_bytes_of(space, UINT32_MAX)};
    const struct pin pin = tune_pin(space, &all);
    searcher->has_lost_buffers |= pin_overlaps(&pin, from, to);
}
