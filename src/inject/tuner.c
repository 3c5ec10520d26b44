/* It profiles a step, searches if that shows something to win, and then keeps the winner or leaves.
 *
 * Something is pinned only while the step runs. Any other launch first unpins, and sends the tuner
 * back to watching; from there it goes on where it was once the step is back. */
#include "tuner.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/host.h"
#include "message.h"
#include "stages.h"
#include "watch/graph_copies.h"
#include "watch/own_settings.h"
#include "watch/queue.h"

#include <math.h>
#include <stdlib.h>

enum { STRICT_LOOKS = 4 };
#define WAIT_OVER_LOOK 200  /* so that looking takes at most 0.5% of the program's time */
#define MOST_LOOKING_NS 3e9 /* or 20 steps, for the step that the profile has shown */
#define NEW_STEP_NS 10e9 /* after a decision, other work is searched only if it lasts this long */
#define REPIN_NS 50e6    /* over a hundred times what it takes to unpin and pin again */
#define MOST_APPROACH_NS 120e9
#define SILENT_NS 0.5e9 /* after which another context is watched instead */
#define NEVER_IDLE                                                                                 \
    "its GPU never falls idle, as with a kernel that runs for as long as the program does, or "    \
    "work that waits for the host"

static struct tuner tuner;

static bool start(const struct allocations *allocations)
{
    const char *other = getenv("CUDA_INJECTION64_PATH");
    tuner.searcher.allocations = tuner.briefing.allocations = allocations;
    tuner.searcher.pinner = &tuner.pinner;
    tuner.searcher.plan = message_read_plan();
    tuner.searcher.picture = tuner.briefing.picture =
        alloc_array(1, sizeof *tuner.searcher.picture);
    tuner.steady_ns = LOOK_NS;
    if (other && *other)
        error_record(STATUS_USAGE,
                     "another profiler has set CUDA_INJECTION64_PATH; run without it");
    bool starts = error_none() ? message_send(NOTE_STARTED, "%s", "")
                               : (message_send(NOTE_DECLINED, "%s", error_text()), false);
    error_clear();
    if (starts)
        briefing_begin(&tuner.briefing, message_delay_ns());
    return starts;
}

static bool has_left(void)
{
    return tuner.stage == LEFT;
}

static void warn_of_own_settings(void)
{
    const struct phrase warnings[] = {own_settings_idle_window(), own_settings_idle_set_aside()};
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (*warnings[i].text)
            message_send(NOTE_WARNING, "%s", warnings[i].text);
}

static bool declines_for_own_settings(void)
{
    if (!own_settings_exist())
        return false;
    warn_of_own_settings();
    stages_decline(&tuner, "it sets up L2 persistence itself, and its settings are left alone");
    return true;
}

static void end_profile(void)
{
    struct searcher *searcher = &tuner.searcher;
    bool was_quick = tuner.launch_ns < tuner.briefing.began_ns + NEW_STEP_NS;
    tuner.look_ns = tuner.launch_ns;
    tuner.looks = 0;
    if (declines_for_own_settings())
        return;
    if (!tuner.briefing.has_picture) {
        (was_quick ? stages_try_later : stages_decline)(&tuner, tuner.briefing.failure.text);
        return;
    }
    if (!searcher_take_picture(searcher, tuner.briefing.last_allocation) && error_none()) {
        stages_tell_decision(&tuner);
        stages_end_searching(&tuner);
    }
}

static void look(void)
{
    static struct step found;
    if (declines_for_own_settings())
        return;
    tuner.first_look_ns = tuner.looks == 0 ? tuner.launch_ns : tuner.first_look_ns;
    double start_ns = host_now_ns();
    bool has_step =
        step_find(&tuner.history, tuner.steady_ns, tuner.looks++ >= STRICT_LOOKS, &found);
    tuner.look_ns = tuner.launch_ns + fmax(LOOK_NS, WAIT_OVER_LOOK * (host_now_ns() - start_ns));
    if (!has_step &&
        tuner.launch_ns < tuner.first_look_ns + fmax(MOST_LOOKING_NS + 4 * tuner.steady_ns,
                                                     20 * tuner.searcher.picture->step.ns))
        return;
    if (!tuner.briefing.has_picture) {
        tuner.searcher.is_under_way = false;
        briefing_begin(&tuner.briefing, 0);
        return;
    }
    if (!has_step)
        stages_end_without_search(&tuner,
                                  "its steps differ too much to be timed against each other");
    else if (!searcher_take_step(&tuner.searcher, &found))
        stages_end_without_search(&tuner, "its step or its buffers keep changing");
    else
        stages_approach(&tuner, SEARCHING);
}

static bool is_time_to_look(void)
{
    bool is_other_work = tuner.has_decided && !own_settings_exist() &&
                         !step_is_back(&tuner.keeper.step, tuner.launch_ns, 0);
    return !tuner.searches_no_more && tuner.launch_ns >= tuner.look_ns &&
           !(is_other_work && !tuner.briefing.has_picture &&
             tuner.launch_ns < tuner.watch_ns + NEW_STEP_NS);
}

static void watch(void)
{
    stages_let_go(&tuner);
    if (stages_holds_anything(&tuner) || tuner.is_profiled)
        return;
    if (tuner.keeper.has_plan && step_is_back(&tuner.keeper.step, tuner.launch_ns, REPIN_NS))
        stages_approach(&tuner, KEEPING);
    else if (tuner.searcher.is_under_way && step_is_back(&tuner.searcher.step, tuner.launch_ns, 0))
        stages_approach(&tuner, SEARCHING);
    else if (is_time_to_look())
        look();
}

static void decide(void)
{
    struct decision *decision = &tuner.searcher.decision;
    bool gains = decision->outcome.verdict == TUNE_GAIN;
    if (gains) {
        keeper_take(&tuner.keeper, &tuner.searcher);
        tuner.stage = KEEPING;
        if (!keeper_resume(&tuner.keeper, &tuner.pinner) ||
            !pinner_kept_share(&tuner.pinner, &tuner.keeper.pin, &decision->kept_share))
            return;
    }
    stages_tell_decision(&tuner);
    if (!gains)
        stages_end_searching(&tuner);
    tuner.searches_no_more |= tuner.searcher.plan != NULL;
}

static void hear(enum search_news news, const char *why)
{
    if (news == SEARCH_HAS_DECIDED)
        decide();
    else if (news == SEARCH_LOST_ITS_BUFFERS)
        stages_watch_again(&tuner, 0);
    else if (news == SEARCH_IS_SET_BACK)
        stages_try_later(&tuner, why);
}

static void search(const struct program_launch *launch, bool starts)
{
    const char *why = NULL;
    tuner.briefing.has_picture = false;
    enum search_news news = starts ? searcher_start(&tuner.searcher, launch->queue, &why)
                                   : searcher_advance(&tuner.searcher, launch, &why);
    hear(news, why);
}

static void begin_stage(const struct program_launch *launch)
{
    double waited_ns = tuner.launch_ns - tuner.approach_ns;
    bool is_idle = stages_drain(&tuner, launch);
    if (tuner.stage == LEAVING && (is_idle || waited_ns > MOST_APPROACH_NS || !tuner.pinner.guest))
        stages_leave(&tuner, is_idle);
    else if (!is_idle && tuner.stage < KEEPING && waited_ns > MOST_APPROACH_NS)
        stages_decline(&tuner, NEVER_IDLE);
    else if (!is_idle && tuner.stage < KEEPING && waited_ns > SETBACK_NS)
        message_send_pending(NEVER_IDLE);
    if (!is_idle || tuner.stage == LEFT)
        return;
    tuner.is_approaching = false;
    if (tuner.stage == KEEPING || tuner.searcher.is_under_way)
        tuner.steady_ns = fmax(tuner.steady_ns / 4, LOOK_NS);
    if (tuner.stage == SEARCHING)
        search(launch, true);
    else
        keeper_resume(&tuner.keeper, &tuner.pinner);
}

static void keep(const struct program_launch *launch)
{
    keeper_advance(&tuner.keeper, &tuner.pinner, launch, tuner.launch_ns);
    if (tuner.keeper.has_plan)
        return;
    tuner.why_unpinned = "the plan had stopped gaining";
    stages_watch_again(&tuner, 0);
}

/* One context is tuned: the first that keeps launching. */
static bool is_watched(const struct program_launch *launch)
{
    double now_ns = host_now_ns();
    if (launch->queue != tuner.queue && !tuner.pinner.guest &&
        (!tuner.queue || now_ns - tuner.launch_ns > SILENT_NS)) {
        tuner.queue = launch->queue;
        stages_watch_again(&tuner, 0);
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

struct launch_standing {
    bool is_of_step; /* that which is kept, or else that which is searched */
    bool is_over_budget;
};

static struct launch_standing follow(const struct program_launch *launch)
{
    step_history_add(&tuner.history, launch->token, tuner.launch_ns);
    bool is_kept = step_note_launch(&tuner.keeper.step, launch->token, tuner.launch_ns);
    if (is_kept && tuner.keeper.has_plan)
        is_kept = keeper_finds_its_data(&tuner.keeper, launch, tuner.launch_ns);
    bool is_searched = step_note_launch(&tuner.searcher.step, launch->token, tuner.launch_ns);
    /* Waiting for the GPU to fall idle costs the program nothing, and has a limit of its own. */
    bool spends = is_searched && tuner.searcher.wants_answer && !tuner.is_approaching &&
                  !tuner.is_profiled && tuner.stage != KEEPING;
    return (struct launch_standing){tuner.stage == KEEPING ? is_kept : is_searched,
                                    spends && !searcher_spend(&tuner.searcher, tuner.launch_ns)};
}

static void act(const struct program_launch *launch)
{
    const struct launch_standing standing = follow(launch);
    if (own_settings_exist())
        stages_forget_findings(&tuner);
    if (standing.is_over_budget)
        stages_end_without_search(&tuner, searcher_why_spent(&tuner.searcher));
    else if (tuner.stage != WATCHING && own_settings_exist())
        stages_watch_again(&tuner, 0);
    else if (tuner.stage != WATCHING && !standing.is_of_step)
        stages_pause(&tuner);
    else if (tuner.stage == WATCHING)
        watch();
    else if (tuner.stage == KEEPING && !tuner.is_approaching)
        keep(launch);
    else if (!tuner.is_approaching)
        search(launch, false);
}

/* The timing of a baseline, if one is under way. */
static struct timing *baseline(void)
{
    struct timing *timing = tuner.stage == KEEPING ? &tuner.keeper.timing : &tuner.searcher.timing;
    bool is_timing = tuner.stage == SEARCHING ||
                     (tuner.stage == KEEPING && tuner.keeper.doing == KEEPER_TIMES_BASELINE);
    return is_timing && !tuner.is_approaching && timing->is_baseline ? timing : NULL;
}

/* Launches are counted during a baseline too, so that the next timing starts in step. */
static bool stream(struct program_launch *launch)
{
    const struct stream_rules *rules =
        tuner.stage == KEEPING ? &tuner.keeper.rules : &tuner.searcher.rules;
    bool counts = tuner.stage == KEEPING
                      ? rules->count > 0
                      : tuner.stage == SEARCHING && tuner.searcher.decision.space.stream_count > 0;
    bool is_on = !tuner.is_approaching && !baseline();
    return counts && streamer_before_launch(rules, is_on, tuner.searcher.allocations, launch);
}

static bool before_launch(struct program_launch *launch)
{
    bool is_ours = is_watched(launch);
    if (tuner.briefing.profiler) {
        bool is_visited = briefing_before_launch(&tuner.briefing, launch);
        if (tuner.briefing.profiler) {
            if (is_ours)
                step_history_add(&tuner.history, launch->token, tuner.launch_ns);
            return is_visited;
        }
        end_profile();
        stages_give_up_on_error(&tuner);
    }
    if (launch->graph && !graph_copies_note_launch(launch->graph, launch->stream) && is_ours &&
        !stages_drain(&tuner, NULL))
        queue_insist(tuner.queue);
    if (is_ours && tuner.stage != LEAVING && !tuner.briefing.profiler)
        act(launch);
    stages_give_up_on_error(&tuner);
    if (is_ours && tuner.searches_no_more && !tuner.keeper.has_plan &&
        !stages_needs_markers(&tuner))
        stages_approach(&tuner, LEAVING);
    if (is_ours && tuner.is_approaching)
        begin_stage(launch);
    stages_give_up_on_error(&tuner);
    if (tuner.stage != LEFT)
        queue_note_launch(launch, is_ours && stages_needs_markers(&tuner));
    /* A baseline stands for the program without us, so a gain is net of the cost of watching. */
    if (is_ours && baseline())
        launch->nap = timing_launches_left(baseline());
    return launch->is_streamed = is_ours && stream(launch);
}

static void catch_up(struct program_launch *launch, double now_ns)
{
    if (tuner.briefing.profiler)
        tuner.briefing.profiler->catch_up(launch, now_ns);
    if (launch->queue != tuner.queue)
        return;
    tuner.launch_ns = now_ns;
    if (tuner.briefing.profiler) {
        step_history_add(&tuner.history, launch->token, now_ns);
        return;
    }
    bool is_of_step = follow(launch).is_of_step;
    if (baseline() && is_of_step) {
        baseline()->launches++;
        stream(launch); /* which has no window to give, and only counts */
    } else if (baseline()) {
        stages_pause(&tuner);
        stages_give_up_on_error(&tuner);
    }
}

static void after_launch(const struct program_launch *launch, bool has_succeeded)
{
    if (launch->is_streamed)
        streamer_after_launch(launch);
    else if (tuner.briefing.profiler)
        tuner.briefing.profiler->after_launch(launch, has_succeeded);
}

static void before_allocation(uint64_t bytes)
{
    clearer_make_room(bytes);
    if (tuner.briefing.profiler)
        tuner.briefing.profiler->before_allocation(bytes);
}

/* It unpins until the step is back. */
static void interrupt(void)
{
    step_interrupt(&tuner.keeper.step, host_now_ns());
    step_interrupt(&tuner.searcher.step, host_now_ns());
    if (tuner.stage != WATCHING)
        stages_pause(&tuner);
    stages_give_up_on_error(&tuner);
}

static void note_profiler(bool is_recording)
{
    if (is_recording == tuner.is_profiled)
        return;
    tuner.is_profiled = is_recording;
    if (tuner.briefing.profiler)
        tuner.briefing.profiler->note_profiler(is_recording);
    interrupt();
    message_send_pending(is_recording ? "its own profiler was recording; run it without that" : "");
    if (is_recording && !tuner.has_named_profiler)
        message_send(NOTE_WARNING, "nothing is tried or pinned while its own profiler records");
    tuner.has_named_profiler = true;
}

/* Lines can be released one by one only while their memory is there. */
static void forget_memory(uint64_t from, uint64_t to)
{
    if (tuner.briefing.profiler)
        tuner.briefing.profiler->forget_memory(from, to);
    searcher_forget_memory(&tuner.searcher, from, to);
    bool loses_pin = tuner.keeper.has_plan && pin_overlaps(&tuner.keeper.pin, from, to);
    if (loses_pin) {
        tuner.why_unpinned = "a pinned buffer was freed";
        tuner.keeper.has_plan = false;
    }
    if ((loses_pin && tuner.stage == KEEPING) || pin_overlaps(&tuner.pinner.marked, from, to))
        stages_watch_again(&tuner, 0);
    stages_give_up_on_error(&tuner);
}

/* The set-aside and our kernels end with the context. */
static void forget_context(const struct queue *queue)
{
    if (tuner.briefing.profiler)
        tuner.briefing.profiler->forget_context(queue);
    if (queue != tuner.queue)
        return;
    if (tuner.pinner.guest)
        guest_abandon(tuner.pinner.guest);
    tuner.pinner = (struct pinner){0};
    tuner.queue = NULL;
    tuner.has_decided = false;
    stages_forget_findings(&tuner);
    stages_watch_again(&tuner, 0);
}

static void yield_set_aside(bool changes_it)
{
    if (!stages_is_in_context(&tuner))
        return;
    interrupt();
    tuner.pinner.found_set_aside_bytes = tuner.pinner.set_aside_bytes;
    if (changes_it || stages_holds_anything(&tuner))
        stages_forget_findings(&tuner);
}

static uint64_t hide_set_aside(uint64_t bytes)
{
    const struct pinner *pinner = &tuner.pinner;
    bool is_ours =
        pinner->set_aside_bytes != pinner->found_set_aside_bytes && stages_is_in_context(&tuner);
    return is_ours ? pinner->found_set_aside_bytes : bytes;
}

const struct watcher tuner_watcher = {
    .start = start,
    .before_launch = before_launch,
    .after_launch = after_launch,
    .catch_up = catch_up,
    .note_profiler = note_profiler,
    .forget_memory = forget_memory,
    .forget_context = forget_context,
    .has_left = has_left,
    .before_allocation = before_allocation,
    .interrupt = interrupt,
    .yield_set_aside = yield_set_aside,
    .hide_set_aside = hide_set_aside,
};
