/* It watches for a step, surveys it, searches, and then keeps the winner or leaves. */
#include "tuner.h"

#include "base/error.h"
#include "base/host.h"
#include "keeper.h"
#include "own_settings.h"
#include "replay.h"
#include "streams.h"
#include "survey.h"

#include <math.h>

enum {
    STRICT_LOOKS = 4,
    MOST_LOOKS = 200,
    LEAST_LAUNCHES_WATCHED = 200000,
    MOST_SEARCHES = 8,
    MOST_SETBACKS = 3
};
#define LOOK_NS 0.25e9      /* between looks for a step, and the least that it must have repeated */
#define MOST_STEADY_NS 16e9 /* that is ever asked of it */
#define GRAPH_TOLL_NS 800   /* what CUPTI adds on the GPU to each launch of a graph, at most */
#define SETBACK_NS 1e9
#define MOST_REST_NS 60e9 /* since even watching slows a program that is bound by its launches */
#define SILENT_NS 0.5e9   /* after which another context is watched instead */

enum stage {
    WATCHING,
    SURVEYING,
    SEARCHING,
    KEEPING,
    RESTING, /* it searches no more, but pins again if the keeper's step comes back */
    LEAVING, /* at the end of a launch */
    LEFT,
};

static struct {
    _Atomic enum stage stage;
    const struct allocations *allocations;
    _Atomic uint32_t context_id;
    _Atomic bool has_named_other_context;
    bool has_several_contexts, has_left_gpu_idle;
    bool has_paused_search; /* whose step has ended, and may come back */
    double launch_ns, look_ns, steady_ns, search_began_ns, busy_ns;
    int looks, searches, setbacks;
    uint32_t freed_buffers;
    struct pinner pinner; /* has a guest from the first search on */
    struct step_history history;
    struct step step;
    struct survey survey;
    struct timing timing;
    struct replay replay;
    struct decision decision;
    struct keeper keeper;
} tuner;

void tuner_start(const struct allocations *allocations, double delay_ns)
{
    tuner.allocations = allocations;
    tuner.look_ns = host_now_ns() + delay_ns;
    tuner.steady_ns = LOOK_NS;
}

bool tuner_has_left(void)
{
    return tuner.stage == LEFT;
}

bool tuner_has_left_gpu_idle(void)
{
    return tuner.has_left_gpu_idle;
}

static bool holds_anything(void)
{
    return tuner.pinner.has_marked ||
           tuner.pinner.set_aside_bytes != tuner.pinner.found_set_aside_bytes;
}

/* Undoing may wait for the whole GPU, so it is tried only when that has been seen idle. */
static bool let_go(const struct launch *launch)
{
    return !holds_anything() || (streams_drain(launch->stream) && pinner_undo(&tuner.pinner));
}

static void leave(const struct launch *launch)
{
    struct guest *guest = tuner.pinner.guest;
    if (guest && streams_drain(launch->stream)) {
        if (pinner_undo(&tuner.pinner) && tuner.searches > 0)
            pinner_clear_traces(&tuner.pinner);
        guest->ops->close(guest);
    } else if (guest) {
        if (holds_anything())
            message_send(NOTE_WARNING,
                         "its set-aside could not be restored, as its GPU is never idle");
        guest_abandon(guest);
    }
    tuner.pinner = (struct pinner){0};
    tuner.stage = tuner.has_several_contexts ? LEFT : LEAVING;
}

/* Ends all searching. */
static void rest_or_leave(const struct launch *launch)
{
    if (tuner.keeper.has_pin && let_go(launch))
        tuner.stage = RESTING;
    else
        leave(launch);
    tuner.has_paused_search = false;
    tuner.look_ns = host_now_ns() + MOST_REST_NS;
}

static void decline(const struct launch *launch, const char *why)
{
    if (!tuner.keeper.has_pin)
        message_send(NOTE_DECLINED, "%s", why);
    rest_or_leave(launch);
}

static void watch_again(const struct launch *launch, double after_ns)
{
    tuner.stage = WATCHING;
    tuner.history.count = 0;
    tuner.looks = 0;
    tuner.look_ns = host_now_ns() + after_ns;
    let_go(launch);
}

/* Phases that alternate are one step, which a longer look will show. */
static void watch_for_longer(const struct launch *launch)
{
    tuner.steady_ns = fmin(4 * tuner.steady_ns, MOST_STEADY_NS);
    watch_again(launch, 0);
}

/* What stands in the way may pass: the program may only be setting up. */
static void try_later(const struct launch *launch, const char *why)
{
    if (++tuner.setbacks < MOST_SETBACKS)
        watch_again(launch, SETBACK_NS);
    else
        decline(launch, why);
}

static bool check_alone(const struct launch *launch)
{
    bool is_alone = false;
    if (pinner_is_alone(&tuner.pinner, &is_alone) && !is_alone)
        try_later(launch, "another process is using its GPU; tune when that is idle");
    return is_alone;
}

static void decline_own_settings(const struct launch *launch)
{
    tuner.keeper.has_pin = false;
    own_settings_warn();
    decline(launch, "it sets up L2 persistence itself, and its settings are left alone");
}

static void watch(const struct launch *launch)
{
    step_history_add(&tuner.history, launch->token, tuner.launch_ns);
    if (tuner.launch_ns < tuner.look_ns || !launch->may_use_cuda)
        return;
    static struct step found;
    bool has_step = step_find(&tuner.history, tuner.steady_ns, tuner.looks >= STRICT_LOOKS, &found);
    tuner.look_ns = tuner.launch_ns + LOOK_NS;
    if (!has_step && (++tuner.looks < MOST_LOOKS || tuner.history.count < LEAST_LAUNCHES_WATCHED))
        return;
    tuner.step = found;
    tuner.has_paused_search = false;
    if (own_settings_exist())
        decline_own_settings(launch);
    else if (!has_step)
        decline(launch, "its launches have no repeating step; if one begins later, give --delay");
    else if (tuner.searches == MOST_SEARCHES)
        decline(launch, "its step or its buffers keep changing");
    else if (streams_drain(launch->stream)) {
        tuner.stage = SURVEYING;
        survey_begin(&tuner.survey, &tuner.step, tuner.allocations);
        survey_before_launch(&tuner.survey, tuner.allocations, launch);
    }
}

static void time_next_choice(void)
{
    struct tune_choice choice = tuner.replay.wanted;
    struct pin pin = {.set_aside_bytes = choice.set_aside_bytes};
    if (!(choice.buffers & tuner.freed_buffers))
        pin = tune_pin(&tuner.decision.space, &choice);
    timing_begin(&tuner.timing, &tuner.pinner, &pin, tuner.replay.wanted_length);
}

static bool open_guest(const struct launch *launch)
{
    if (tuner.pinner.guest)
        return true;
    struct guest *guest = guest_open_current(launch->stream);
    return guest && pinner_start(&tuner.pinner, guest);
}

static void begin_search(const struct launch *launch)
{
    struct decision *decision = &tuner.decision;
    if (!streams_drain(launch->stream) || !open_guest(launch))
        return;
    struct guest *guest = tuner.pinner.guest;
    survey_choose_buffers(&tuner.survey, tuner.allocations, guest, tuner.context_id, decision);
    if (decision->space.buffer_count == 0) {
        try_later(launch, "it has no buffer of 1 MiB or more that lives across steps, so there is "
                          "nothing to pin");
        return;
    }
    if (!check_alone(launch) || !pinner_list_set_asides(&tuner.pinner, decision->space.set_asides,
                                                        &decision->space.set_aside_count))
        return;
    message_send(NOTE_SEARCHING, "%s", "");
    tuner.stage = SEARCHING;
    tuner.searches++;
    tuner.search_began_ns = host_now_ns();
    tuner.busy_ns = survey_busy_ns(&tuner.survey, &tuner.step, guest);
    tuner.freed_buffers = 0;
    tuner.timing = (struct timing){.step = &tuner.step};
    tuner.replay.count = 0;
    replay_search(&tuner.replay, &decision->space, &decision->outcome);
    time_next_choice();
}

static void decide(const struct launch *launch)
{
    struct decision *decision = &tuner.decision;
    const struct tune_choice *choice = &decision->outcome.best.choice;
    bool pins = decision->outcome.verdict == TUNE_PIN;
    struct pin pin = tune_pin(&decision->space, choice);
    if (choice->buffers & tuner.freed_buffers) {
        watch_again(launch, 0);
        return;
    }
    if (!check_alone(launch))
        return;
    double saved_ns = -decision->outcome.baseline_ns * decision->outcome.best.change.pct / 100;
    double graphs = survey_graphs_per_step(&tuner.survey, &tuner.step);
    decision->stays_pinned = pins && saved_ns > GRAPH_TOLL_NS * graphs;
    decision->kept_share = NAN;
    if (pins) {
        keeper_take(&tuner.keeper, &pin, &tuner.timing,
                    decision->outcome.baseline_ns - saved_ns / 2, graphs > 0);
        tuner.stage = KEEPING;
        if (!keeper_settle(&tuner.keeper, &tuner.pinner) ||
            !pinner_kept_share(&tuner.pinner, &pin, &decision->kept_share))
            return;
    }
    decision->info = tuner.pinner.guest->info;
    decision->busy_share = tuner.busy_ns / decision->outcome.baseline_ns;
    decision->step_launches = tuner.step.launches;
    decision->search_s = (host_now_ns() - tuner.search_began_ns) / 1e9;
    message_send_decision(decision);
    if (pins && !decision->stays_pinned)
        tuner.keeper.has_pin = false;
    if (!decision->stays_pinned)
        rest_or_leave(launch);
}

static void search(const struct launch *launch)
{
    double step_ns = 0;
    if (!timing_advance(&tuner.timing, launch->stream, launch->may_use_cuda, &step_ns))
        return;
    if (tuner.freed_buffers & ~tuner.decision.space.unseen) { /* it works on other data now */
        watch_again(launch, 0);
        return;
    }
    replay_add(&tuner.replay, step_ns);
    if (replay_search(&tuner.replay, &tuner.decision.space, &tuner.decision.outcome))
        decide(launch);
    else
        time_next_choice();
}

static void keep(const struct launch *launch)
{
    struct keeper *keeper = &tuner.keeper;
    bool had_pin = keeper->has_pin;
    if (had_pin)
        keeper_advance(keeper, &tuner.pinner, launch);
    if (!launch->may_use_cuda)
        return;
    if (!keeper->has_pin) {
        message_send(NOTE_WITHDRAWN,
                     had_pin ? "the pin had stopped gaining" : "a pinned buffer was freed");
        watch_again(launch, 0);
    } else if (step_has_ended(&keeper->step)) {
        if (!keeper->has_paused)
            message_send(NOTE_WITHDRAWN,
                         "the step has changed; whenever it is back, so is the pin");
        keeper->has_paused = true;
        watch_for_longer(launch);
    }
}

/* One context is tuned: the first that keeps launching. */
static bool is_watched(const struct launch *launch)
{
    double now_ns = host_now_ns();
    streams_note(launch->context_id, launch->stream, now_ns);
    tuner.has_several_contexts |= tuner.context_id && launch->context_id != tuner.context_id;
    if (tuner.stage == LEAVING)
        return false;
    if (launch->context_id != tuner.context_id && !tuner.pinner.guest &&
        (!tuner.context_id || now_ns - tuner.launch_ns > SILENT_NS)) {
        tuner.context_id = launch->context_id;
        tuner.stage = WATCHING;
        tuner.history.count = 0;
    }
    if (launch->context_id == tuner.context_id) {
        tuner.launch_ns = now_ns;
        return true;
    }
    if (tuner.pinner.guest && !tuner.has_named_other_context) {
        tuner.has_named_other_context = true;
        message_send(NOTE_WARNING,
                     "only its context on GPU %d is tuned, and its other GPUs or contexts are not; "
                     "run one process for each",
                     tuner.pinner.guest->info.index);
    }
    return false;
}

/* The step that was pinned for, or searched for, has come back. */
static void resume(const struct launch *launch, enum stage stage)
{
    if (tuner.stage == SEARCHING || (tuner.has_paused_search && stage == KEEPING))
        message_send(NOTE_WATCHING, "%s", "");
    tuner.has_paused_search =
        stage == KEEPING && (tuner.has_paused_search || tuner.stage == SEARCHING);
    tuner.steady_ns = fmax(tuner.steady_ns / 4, LOOK_NS);
    tuner.stage = stage;
    if (!streams_drain(launch->stream))
        return;
    if (stage == KEEPING)
        keeper_resume(&tuner.keeper, &tuner.pinner);
    else
        time_next_choice();
}

/* Whatever the stage: true if the launch has been dealt with. */
static bool follow_change(const struct launch *launch)
{
    struct keeper *keeper = &tuner.keeper;
    bool is_trying = tuner.stage == SURVEYING || tuner.stage == SEARCHING;
    if (is_trying || tuner.has_paused_search)
        step_note_launch(&tuner.step, launch->token, tuner.launch_ns);
    if (keeper->has_pin)
        step_note_launch(&keeper->step, launch->token, tuner.launch_ns);
    if (!launch->may_use_cuda || (own_settings_exist() && tuner.stage == WATCHING))
        return false;
    if (own_settings_exist()) {
        keeper->has_pin = false;
        watch_again(launch, 0);
    } else if (keeper->has_pin && tuner.stage != KEEPING &&
               step_is_back(&keeper->step, tuner.launch_ns)) {
        resume(launch, KEEPING);
    } else if (tuner.has_paused_search && tuner.stage == WATCHING &&
               step_is_back(&tuner.step, tuner.launch_ns)) {
        resume(launch, SEARCHING);
    } else if (is_trying && step_has_ended(&tuner.step)) {
        tuner.has_paused_search = tuner.stage == SEARCHING;
        watch_for_longer(launch);
    } else {
        return false;
    }
    return true;
}

static void act(const struct launch *launch)
{
    if (tuner.stage == WATCHING)
        watch(launch);
    else if (tuner.stage == SURVEYING && tuner.survey.launches < tuner.survey.due)
        survey_before_launch(&tuner.survey, tuner.allocations, launch);
    else if (tuner.stage == SURVEYING && launch->may_use_cuda)
        begin_search(launch);
    else if (tuner.stage == SEARCHING)
        search(launch);
    else if (tuner.stage == KEEPING)
        keep(launch);
    else if (tuner.stage == RESTING && launch->may_use_cuda &&
             (!tuner.keeper.has_pin || tuner.launch_ns > tuner.look_ns))
        leave(launch);
}

void tuner_before_launch(const struct launch *launch)
{
    if (!is_watched(launch))
        return;
    if (tuner.pinner.guest)
        guest_use_stream(tuner.pinner.guest, launch->stream);
    if (!follow_change(launch))
        act(launch);
    if (error_none())
        return;
    message_send(NOTE_DECLINED, "%s", error_text());
    error_clear();
    leave(launch);
    error_clear();
}

bool tuner_wants_launch_ends(void)
{
    return tuner.stage == SURVEYING || tuner.stage == LEAVING;
}

bool tuner_ignores(uint32_t context_id)
{
    return tuner.has_named_other_context && context_id != tuner.context_id;
}

void tuner_after_launch(const struct launch *launch)
{
    if (launch->context_id == tuner.context_id && tuner.stage == SURVEYING)
        survey_after_launch(&tuner.survey, launch);
    if (tuner.stage == LEAVING && launch->may_use_cuda) {
        tuner.has_left_gpu_idle = !tuner.has_several_contexts && streams_drain(launch->stream);
        error_clear();
        tuner.stage = LEFT;
    }
}

static bool overlaps(const struct guest_range *range, uint64_t from, uint64_t to)
{
    return range->address < to && from < range->address + range->bytes;
}

void tuner_forget_memory(uint64_t from, uint64_t to)
{
    const struct tune_space *space = &tuner.decision.space;
    for (size_t i = 0; i < space->buffer_count; i++)
        tuner.freed_buffers |= (uint32_t)overlaps(&space->buffers[i], from, to) << i;
    for (size_t i = 0; i < tuner.keeper.pin.count; i++)
        if (overlaps(&tuner.keeper.pin.ranges[i], from, to))
            tuner.keeper.has_pin = false;
}

void tuner_note_set_aside(uint32_t context_id)
{
    if (context_id == tuner.context_id)
        tuner.pinner.found_set_aside_bytes = tuner.pinner.set_aside_bytes;
}

uint64_t tuner_hide_set_aside(uint32_t context_id, uint64_t bytes)
{
    const struct pinner *pinner = &tuner.pinner;
    bool is_ours =
        context_id == tuner.context_id && pinner->set_aside_bytes != pinner->found_set_aside_bytes;
    return is_ours ? pinner->found_set_aside_bytes : bytes;
}
