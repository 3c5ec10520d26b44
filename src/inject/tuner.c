/* It watches for a step, surveys it, searches, and then keeps the winner or leaves.
 *
 * Something is pinned only while the step runs. Any other launch first unpins, and sends the tuner
 * back to watching; from there it goes on where it was once the step is back. */
#include "tuner.h"

#include "base/error.h"
#include "base/host.h"
#include "keeper.h"
#include "searcher.h"
#include "watch/own_settings.h"
#include "watch/queue.h"

#include <math.h>
#include <stdlib.h>

enum { STRICT_LOOKS = 4, LEAST_LAUNCHES_WATCHED = 200000, MOST_SETBACKS = 3 };
#define LOOK_NS 0.25e9     /* between looks for a step, and the least that it must have repeated */
#define WAIT_OVER_LOOK 200 /* so that looking takes at most 0.5% of the program's time */
#define MOST_LOOKING_NS 50e9
#define MOST_STEADY_NS 16e9 /* that is ever asked of a step */
#define NEW_STEP_NS 10e9 /* after a decision, other work is searched only if it lasts this long */
#define REPIN_NS 50e6    /* over a hundred times what it takes to unpin and pin again */
#define SETBACK_NS 1e9
#define MOST_APPROACH_NS 120e9
#define SILENT_NS 0.5e9 /* after which another context is watched instead */
#define NEVER_IDLE                                                                                 \
    "its GPU never falls idle, as with a kernel that runs for as long as the program does, or "    \
    "work that waits for the host"

enum stage { WATCHING, SURVEYING, SEARCHING, KEEPING, LEAVING, LEFT };

static struct {
    enum stage stage;
    bool is_approaching;  /* the stage begins once the GPU is idle */
    struct queue *queue;  /* of the one context that is tuned */
    struct pinner pinner; /* has a guest from the first search on */
    struct searcher searcher;
    struct keeper keeper;
    struct step_history history;
    bool has_decided, searches_no_more, is_profiled;
    bool has_named_other_context, has_named_profiler, has_named_delay;
    const char *why_unpinned; /* to be told once that is so */
    double launch_ns, first_look_ns, watch_ns, approach_ns, look_ns, steady_ns;
    int looks, setbacks;
} tuner;

static bool start(const struct allocations *allocations)
{
    const char *profiler = getenv("CUDA_INJECTION64_PATH");
    tuner.searcher.allocations = allocations;
    tuner.searcher.pinner = &tuner.pinner;
    tuner.look_ns = host_now_ns() + message_delay_ns();
    tuner.steady_ns = LOOK_NS;
    if (!profiler || !*profiler)
        return message_send(NOTE_STARTED, "%s", "");
    message_send(NOTE_DECLINED, "another profiler has set CUDA_INJECTION64_PATH; run without it");
    return false;
}

static bool has_left(void)
{
    return tuner.stage == LEFT;
}

static bool is_in_context(void)
{
    return tuner.queue && tuner.queue == queue_current();
}

static bool holds_anything(void)
{
    return tuner.pinner.guest && pinner_holds_anything(&tuner.pinner);
}

static bool needs_markers(void)
{
    return tuner.stage != WATCHING || holds_anything();
}

static bool drain(const struct program_launch *launch)
{
    return timing_drain(tuner.queue, &tuner.pinner, launch);
}

/* If the GPU cannot be waited for now, each later launch tries again. */
static void let_go(void)
{
    if (holds_anything() && drain(NULL) && !pinner_undo(&tuner.pinner)) {
        guest_abandon(tuner.pinner.guest);
        tuner.pinner = (struct pinner){0};
    }
    if (!holds_anything() && tuner.why_unpinned) {
        message_send(NOTE_WITHDRAWN, "%s", tuner.why_unpinned);
        tuner.why_unpinned = NULL;
    } else if (holds_anything() && !tuner.has_named_delay &&
               host_now_ns() > tuner.watch_ns + SETBACK_NS) {
        message_send(NOTE_WARNING,
                     "a pin may slow it for now, as CUDA undoes one only on an idle GPU");
        tuner.has_named_delay = true;
    }
}

static void watch_again(double after_ns)
{
    tuner.stage = WATCHING;
    tuner.is_approaching = false;
    tuner.watch_ns = host_now_ns();
    tuner.history.count = 0;
    tuner.looks = 0;
    tuner.look_ns = fmax(tuner.look_ns, tuner.watch_ns + after_ns);
    if (is_in_context())
        let_go();
}

/* Phases that alternate must not each be taken for a new step, so the next has to last longer. Work
 * that comes before a stage has even begun may belong to the step, which the next look will show.
 */
static void pause_stage(void)
{
    if (tuner.is_approaching) {
        tuner.stage = WATCHING;
        tuner.is_approaching = false;
        return;
    }
    if (tuner.stage == KEEPING && !tuner.keeper.has_paused) {
        tuner.why_unpinned = "other work has come; whenever the step is back, so is the pin";
        tuner.keeper.has_paused = true;
    }
    tuner.steady_ns = fmin(4 * tuner.steady_ns, MOST_STEADY_NS);
    watch_again(0);
}

static void approach(enum stage stage)
{
    tuner.stage = stage;
    tuner.is_approaching = true;
    tuner.approach_ns = tuner.launch_ns;
    queue_doubt(tuner.queue);
}

/* Ends all searching. A pin that it has found stays in use. */
static void decline(const char *why)
{
    message_send(NOTE_DECLINED, "%s", why);
    error_clear();
    tuner.searches_no_more = true;
    tuner.searcher.is_under_way = tuner.searcher.wants_answer = false;
    watch_again(0);
}

/* What stands in the way may pass: the program may only be setting up. */
static void try_later(const char *why)
{
    if (++tuner.setbacks >= MOST_SETBACKS) {
        decline(why);
        return;
    }
    message_send_pending(why);
    tuner.searcher.is_under_way = tuner.searcher.wants_answer = false;
    watch_again(SETBACK_NS);
}

/* Unloading our kernels may wait for the GPU, so unless that is idle they stay with the context. */
static void leave(bool is_idle)
{
    struct guest *guest = tuner.pinner.guest;
    if (guest && is_idle)
        guest->ops->close(guest);
    else if (guest)
        guest_abandon(guest);
    tuner.pinner = (struct pinner){0};
    queue_release_markers();
    error_clear();
    tuner.stage = LEFT;
}

static void warn_of_own_settings(void)
{
    const struct phrase warnings[] = {own_settings_idle_window(), own_settings_idle_set_aside()};
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (*warnings[i].text)
            message_send(NOTE_WARNING, "%s", warnings[i].text);
}

static void look(void)
{
    static struct step found;
    bool has_step = step_find(&tuner.history, tuner.steady_ns, tuner.looks >= STRICT_LOOKS, &found);
    tuner.look_ns =
        tuner.launch_ns + fmax(LOOK_NS, WAIT_OVER_LOOK * (host_now_ns() - tuner.launch_ns));
    tuner.first_look_ns = tuner.looks++ == 0 ? tuner.launch_ns : tuner.first_look_ns;
    if (!has_step && (tuner.launch_ns < tuner.first_look_ns + MOST_LOOKING_NS ||
                      tuner.history.count < LEAST_LAUNCHES_WATCHED))
        return;
    if (own_settings_exist()) {
        warn_of_own_settings();
        decline("it sets up L2 persistence itself, and its settings are left alone");
    } else if (!has_step) {
        decline("its launches have no repeating step; if one begins later, give --delay");
    } else if (!searcher_take_step(&tuner.searcher, &found)) {
        decline("its step or its buffers keep changing");
    } else {
        approach(SURVEYING);
    }
}

static bool is_time_to_look(void)
{
    bool is_other_work = tuner.has_decided && !own_settings_exist() &&
                         !step_is_back(&tuner.keeper.step, tuner.launch_ns, 0);
    return !tuner.searches_no_more && tuner.launch_ns >= tuner.look_ns &&
           !(is_other_work && tuner.launch_ns < tuner.watch_ns + NEW_STEP_NS);
}

static void watch(void)
{
    let_go();
    if (holds_anything() || tuner.is_profiled)
        return;
    if (tuner.keeper.has_pin && step_is_back(&tuner.keeper.step, tuner.launch_ns, REPIN_NS))
        approach(KEEPING);
    else if (tuner.searcher.is_under_way && step_is_back(&tuner.searcher.step, tuner.launch_ns, 0))
        approach(SEARCHING);
    else if (is_time_to_look())
        look();
}

static void begin_stage(const struct program_launch *launch)
{
    double waited_ns = tuner.launch_ns - tuner.approach_ns;
    bool is_idle = drain(launch);
    if (tuner.stage == LEAVING && (is_idle || waited_ns > MOST_APPROACH_NS || !tuner.pinner.guest))
        leave(is_idle);
    else if (!is_idle && tuner.stage < KEEPING && waited_ns > MOST_APPROACH_NS)
        decline(NEVER_IDLE);
    else if (!is_idle && tuner.stage < KEEPING && waited_ns > SETBACK_NS)
        message_send_pending(NEVER_IDLE);
    if (!is_idle || tuner.stage == LEFT)
        return;
    tuner.is_approaching = false;
    if (tuner.stage == SURVEYING) {
        searcher_begin_survey(&tuner.searcher, launch);
        return;
    }
    tuner.steady_ns = fmax(tuner.steady_ns / 4, LOOK_NS);
    if (tuner.stage == SEARCHING)
        searcher_resume(&tuner.searcher);
    else
        keeper_resume(&tuner.keeper, &tuner.pinner);
}

static void decide(void)
{
    struct decision *decision = &tuner.searcher.decision;
    const struct tune_outcome *outcome = &decision->outcome;
    struct pin pin = tune_pin(&decision->space, &outcome->best.choice);
    decision->kept_share = NAN;
    if (outcome->verdict == TUNE_GAIN) {
        keeper_take(&tuner.keeper, &pin, &tuner.searcher.timing, &tuner.searcher.survey.uses,
                    outcome->baseline_ns * (1 + outcome->best.change.pct / 200));
        tuner.stage = KEEPING;
        if (!keeper_resume(&tuner.keeper, &tuner.pinner) ||
            !pinner_kept_share(&tuner.pinner, &pin, &decision->kept_share))
            return;
    }
    message_send_decision(decision);
    tuner.has_decided = true;
    tuner.searches_no_more = outcome->verdict != TUNE_GAIN;
    if (tuner.searches_no_more)
        watch_again(0);
}

static void search(const struct program_launch *launch)
{
    const char *why = NULL;
    switch (searcher_advance(&tuner.searcher, launch, &why)) {
    case SEARCH_GOES_ON:
        tuner.stage = tuner.searcher.is_under_way ? SEARCHING : SURVEYING;
        break;
    case SEARCH_HAS_DECIDED:
        decide();
        break;
    case SEARCH_LOST_ITS_BUFFERS:
        watch_again(0);
        break;
    case SEARCH_IS_SET_BACK:
        try_later(why);
        break;
    }
}

static void keep(const struct program_launch *launch)
{
    keeper_advance(&tuner.keeper, &tuner.pinner, launch, tuner.launch_ns);
    if (tuner.keeper.has_pin)
        return;
    tuner.why_unpinned = "the pin had stopped gaining";
    watch_again(0);
}

/* One context is tuned: the first that keeps launching. */
static bool is_watched(const struct program_launch *launch)
{
    double now_ns = host_now_ns();
    if (launch->queue != tuner.queue && !tuner.pinner.guest &&
        (!tuner.queue || now_ns - tuner.launch_ns > SILENT_NS)) {
        tuner.queue = launch->queue;
        watch_again(0);
    }
    if (launch->queue == tuner.queue) {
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

static void forget_findings(void)
{
    tuner.keeper.has_pin = tuner.searcher.is_under_way = false;
    tuner.steady_ns = LOOK_NS;
}

static void act(const struct program_launch *launch)
{
    step_history_add(&tuner.history, launch->token, tuner.launch_ns);
    bool is_kept = step_note_launch(&tuner.keeper.step, launch->token, tuner.launch_ns);
    if (is_kept && tuner.keeper.has_pin)
        is_kept = keeper_finds_its_data(&tuner.keeper, tuner.searcher.allocations, launch,
                                        tuner.launch_ns);
    bool is_searched = step_note_launch(&tuner.searcher.step, launch->token, tuner.launch_ns);
    if (own_settings_exist())
        forget_findings();
    /* Waiting for the GPU to fall idle costs the program nothing, and has a limit of its own. */
    bool spends = is_searched && tuner.searcher.wants_answer && !tuner.is_approaching &&
                  !tuner.is_profiled && tuner.stage != KEEPING;
    if (spends && !searcher_spend(&tuner.searcher, tuner.launch_ns))
        decline(searcher_why_spent(&tuner.searcher));
    else if (tuner.stage != WATCHING && own_settings_exist())
        watch_again(0);
    else if (tuner.stage != WATCHING && !(tuner.stage == KEEPING ? is_kept : is_searched))
        pause_stage();
    else if (tuner.stage == WATCHING)
        watch();
    else if (tuner.stage == KEEPING && !tuner.is_approaching)
        keep(launch);
    else if (!tuner.is_approaching)
        search(launch);
}

static void give_up_on_error(void)
{
    if (error_none())
        return;
    forget_findings();
    decline(error_text());
    error_clear();
}

static bool before_launch(struct program_launch *launch)
{
    bool is_ours = is_watched(launch);
    if (is_ours && tuner.stage != LEAVING)
        act(launch);
    give_up_on_error();
    if (is_ours && tuner.searches_no_more && !tuner.keeper.has_pin && !needs_markers())
        approach(LEAVING);
    if (is_ours && tuner.is_approaching)
        begin_stage(launch);
    give_up_on_error();
    if (tuner.stage != LEFT)
        queue_note_launch(launch, is_ours && needs_markers());
    return is_ours && tuner.stage == SURVEYING && !tuner.is_approaching;
}

static void after_launch(const struct program_launch *launch, bool has_succeeded)
{
    if (has_succeeded && tuner.stage == SURVEYING && !tuner.is_approaching)
        survey_after_launch(&tuner.searcher.survey, launch);
}

static void note_hook(double ns)
{
    if (tuner.stage == SEARCHING)
        searcher_note_hook(&tuner.searcher, ns);
}

/* It unpins until the step is back. */
static void interrupt(void)
{
    step_interrupt(&tuner.keeper.step, host_now_ns());
    step_interrupt(&tuner.searcher.step, host_now_ns());
    if (tuner.stage != WATCHING)
        pause_stage();
    give_up_on_error();
}

static void note_profiler(bool is_recording)
{
    if (is_recording == tuner.is_profiled)
        return;
    tuner.is_profiled = is_recording;
    interrupt();
    message_send_pending(is_recording ? "its own profiler was recording; run it without that" : "");
    if (is_recording && !tuner.has_named_profiler)
        message_send(NOTE_WARNING, "nothing is tried or pinned while its own profiler records");
    tuner.has_named_profiler = true;
}

/* Lines can be released one by one only while their memory is there. */
static void forget_memory(uint64_t from, uint64_t to)
{
    searcher_forget_memory(&tuner.searcher, from, to);
    bool loses_pin = tuner.keeper.has_pin && pin_overlaps(&tuner.keeper.pin, from, to);
    if (loses_pin) {
        tuner.why_unpinned = "a pinned buffer was freed";
        tuner.keeper.has_pin = false;
    }
    if ((loses_pin && tuner.stage == KEEPING) || pin_overlaps(&tuner.pinner.marked, from, to))
        watch_again(0);
    give_up_on_error();
}

/* The set-aside and our kernels end with the context. */
static void forget_context(const struct queue *queue)
{
    if (queue != tuner.queue)
        return;
    if (tuner.pinner.guest)
        guest_abandon(tuner.pinner.guest);
    tuner.pinner = (struct pinner){0};
    tuner.queue = NULL;
    tuner.has_decided = false;
    forget_findings();
    watch_again(0);
}

static void yield_set_aside(bool changes_it)
{
    if (!is_in_context())
        return;
    interrupt();
    tuner.pinner.found_set_aside_bytes = tuner.pinner.set_aside_bytes;
    if (changes_it || holds_anything())
        forget_findings();
}

static uint64_t hide_set_aside(uint64_t bytes)
{
    const struct pinner *pinner = &tuner.pinner;
    bool is_ours = pinner->set_aside_bytes != pinner->found_set_aside_bytes && is_in_context();
    return is_ours ? pinner->found_set_aside_bytes : bytes;
}

const struct watcher tuner_watcher = {
    .start = start,
    .before_launch = before_launch,
    .after_launch = after_launch,
    .note_profiler = note_profiler,
    .forget_memory = forget_memory,
    .forget_context = forget_context,
    .has_left = has_left,
    .note_hook = note_hook,
    .interrupt = interrupt,
    .yield_set_aside = yield_set_aside,
    .hide_set_aside = hide_set_aside,
};
