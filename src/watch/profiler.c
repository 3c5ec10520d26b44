/* It watches for a step, opens a guest, runs the course of passes, and leaves. Opening and leaving
 * need an idle GPU, so each is tried at every launch until the GPU can be waited for. */
#include "profiler.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/host.h"
#include "base/stats.h"
#include "course.h"
#include "graph_copies.h"
#include "graph_facts.h"
#include "marks.h"
#include "own_settings.h"
#include "queue.h"
#include "weave.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_RESTARTS = 3, LEAST_CALLED_STEPS = 3 };
#define ARENA_BYTES (32 * MIB)
#define LOOK_NS 0.1e9
#define WAIT_OVER_LOOK 100 /* so that looking takes at most 1% of the program's time */
#define SILENT_NS 0.5e9    /* after which another context is watched instead */
#define DESERTED_NS 10e9   /* of launches in other contexts, or outside the range */
#define MOST_APPROACH_NS 120e9
#define TOO_SHORT                                                                                  \
    "the run was too short; its step must repeat for up to 10 s, or 300 times if that is longer"
#define NEVER_IDLE                                                                                 \
    "its GPU never falls idle, as with a kernel that runs for as long as the program does, or "    \
    "work that waits for the host"

enum profiler_stage { FINDING_STEP, OPENING, MEASURING, CLOSING, CLOSED };

static struct profiler_state {
    struct profiler_setup setup;
    enum profiler_stage stage;
    const struct allocations *allocations;
    struct queue *queue; /* of the one context that is profiled */
    struct guest *guest;
    struct anchor_log *log;
    struct course *course;
    bool has_finished, is_profiled, is_in_range, range_has_launched, has_overlap;
    bool is_visiting; /* on some thread */
    uint64_t ranges;
    int restarts;
    CUstream visited_stream;
    struct weave_costs in_graph;
    uint32_t previous;
    pthread_t stepping_thread; /* began the latest step; the others may have time to spare */
    double launch_ns, delayed_until_ns, look_ns, stage_ns, began_ns;
    double any_launch_ns, deserted_ns;
    struct visit *visit, *before_graph;
} profiler = {.stage = CLOSED};

static void enter(enum profiler_stage stage)
{
    profiler.stage = stage;
    profiler.stage_ns = host_now_ns();
    if (profiler.queue && (stage == OPENING || stage == CLOSING) && !profiler.setup.is_called)
        queue_doubt(profiler.queue);
}

static void watch_afresh(void)
{
    free(profiler.log);
    profiler.log = alloc_array(1, sizeof *profiler.log);
    profiler.ranges = 0;
    enter(FINDING_STEP);
}

/* The thread's error says why, if there is no picture. */
static void finish(const struct picture *picture)
{
    if (!profiler.has_finished)
        profiler.setup.finish(picture);
    profiler.has_finished = true;
    error_clear();
}

static void give_up_on_error(void)
{
    if (error_none())
        return;
    finish(NULL);
    if (profiler.stage == MEASURING)
        profiler.course->may_leave_marks |= profiler.course->visitor.pass == PASS_FOOTPRINT;
    if (profiler.stage < CLOSING)
        enter(CLOSING);
}

/* Unless the GPU is idle, what the guest holds stays until the context ends. */
static void close_guest(bool is_idle)
{
    struct guest *guest = profiler.guest;
    struct visitor *visitor = &profiler.course->visitor;
    if (guest && is_idle) {
        if (profiler.course->may_leave_marks && visitor->prober.keeps_marks &&
            !own_settings_exist())
            guest->ops->unmark_all(guest);
        prober_close(&visitor->prober);
        guest->ops->close(guest);
    } else if (guest) {
        guest_abandon(guest);
    }
    free(visitor->ledger);
    *profiler.course = (struct course){0};
    profiler.guest = NULL;
    error_clear();
}

static void leave(bool is_idle)
{
    close_guest(is_idle);
    queue_release_markers();
    free(profiler.log);
    free(profiler.course);
    profiler = (struct profiler_state){.stage = CLOSED};
}

static bool start(const struct allocations *allocations)
{
    profiler.allocations = allocations;
    profiler.delayed_until_ns = host_now_ns() + profiler.setup.delay_ns;
    profiler.course = alloc_array(1, sizeof *profiler.course);
    watch_afresh();
    if (!error_none()) {
        finish(NULL);
        profiler.stage = CLOSED;
    }
    return profiler.stage != CLOSED;
}

static void restart(const char *why)
{
    if (++profiler.restarts > MOST_RESTARTS)
        error_record(STATUS_UNTRUSTED, "%s", why);
    watch_afresh();
}

static uint32_t kernels_of(const struct program_launch *launch)
{
    return launch->graph ? (uint32_t)max_u64(graph_facts_of(launch->graph).nodes, 1)
                         : !launch->waits_for_host;
}

static struct launch_mark mark_of(const struct program_launch *launch, struct anchor_log *log)
{
    return marks_of_launch(profiler.allocations, launch, &profiler.course->anchor, log,
                           &profiler.previous);
}

static bool has_found_step(const struct program_launch *launch)
{
    struct anchor *anchor = &profiler.course->anchor;
    if (profiler.setup.is_called)
        return profiler.ranges > LEAST_CALLED_STEPS;
    if (profiler.launch_ns < profiler.delayed_until_ns || kernels_of(launch) == 0)
        return false;
    anchor_log_add(profiler.log, mark_of(launch, profiler.log), (uintptr_t)launch->call.kernel,
                   kernels_of(launch), profiler.launch_ns);
    if (profiler.launch_ns < profiler.look_ns)
        return false;
    bool is_found = anchor_find(profiler.log, anchor);
    profiler.look_ns =
        profiler.launch_ns + fmax(LOOK_NS, WAIT_OVER_LOOK * (host_now_ns() - profiler.launch_ns));
    if (profiler.setup.has_ranges) { /* the search has only waited for the start-up to pass */
        *anchor = (struct anchor){0};
        return is_found && profiler.ranges > 1;
    }
    if (is_found && profiler.restarts == MOST_RESTARTS)
        anchor_give_up(anchor);
    return is_found;
}

static bool drain(const struct program_launch *launch)
{
    if (profiler.guest)
        guest_use_stream(profiler.guest, profiler.queue->kernel_stream);
    return queue_drain(profiler.queue, launch);
}

static void open_guest(void)
{
    struct course *course = profiler.course;
    struct visitor *visitor = &course->visitor;
    struct anchor anchor = course->anchor;
    close_guest(true); /* that of an earlier step */
    course->anchor = anchor;
    course->is_brief = profiler.setup.is_brief;
    course->ends_with_range = profiler.setup.has_ranges && !profiler.setup.is_called;
    profiler.began_ns = host_now_ns();
    profiler.has_overlap = false;
    profiler.visited_stream = NULL;
    profiler.queue->lead = profiler.queue->counted = 0;
    profiler.guest = guest_open_current(profiler.queue->kernel_stream);
    visitor->ledger = profiler.guest ? alloc_array(1, sizeof *visitor->ledger) : NULL;
    if (!visitor->ledger || !prober_open(&visitor->prober, profiler.guest, ARENA_BYTES) ||
        !prober_calibrate(&visitor->prober) ||
        !weave_calibrate(&visitor->prober, profiler.queue->kernel_stream, &profiler.in_graph))
        return;
    visitor->ledger->has_no_steps = anchor.kind == ANCHOR_NONE && !profiler.setup.has_ranges;
    visitor->readable.guest = profiler.guest;
    visitor->readable.borrowed = (struct size_range){
        visitor->prober.borrowed, visitor->prober.borrowed + visitor->prober.borrowed_bytes};
    visitor->readable.known = profiler.setup.known;
    visitor->readable.known_count = profiler.setup.known_count;
    readable_list(&visitor->readable, profiler.allocations, (uint32_t)profiler.queue->id);
    course_begin(course);
    enter(MEASURING);
}

/* A stream leaves a longer gap between two kernels than a graph does. That counts as idle, as it
 * does in a trace, and not as the kernel's time. */
static void draw(struct picture *picture)
{
    struct course *course = profiler.course;
    struct visitor *visitor = &course->visitor;
    const struct prober *prober = &visitor->prober;
    const struct ledger_controls controls = {
        prober->classifier,
        {prober->overhead_ns + prober->empty_ns - profiler.in_graph.empty_ns,
         profiler.in_graph.overhead_ns},
        prober->keeps_marks && !own_settings_exist() ? UINT64_MAX
                                                     : prober->guest->info.cache_bytes[1] / 4};
    ledger_draw(visitor->ledger, &controls, picture);
    picture->info = prober->guest->info;
    picture->anchor = course->anchor;
    picture->step = course->step;
    picture->median_step_ns = course->median_step_ns;
    picture->step_launches = course->step_launches;
    picture->other_share = course->other_share;
    picture->empty_ns = profiler.in_graph.empty_ns;
    picture->dram_bytes_per_ns = prober->dram_bytes_per_ns;
    picture->false_hits = prober->classifier.false_hits;
    picture->false_misses = prober->classifier.false_misses;
    picture->has_overlap = profiler.has_overlap;
    picture->took_s = (host_now_ns() - profiler.began_ns) / 1e9;
    picture->took_steps = course->all_steps;
    picture->borrowed_bytes = prober->borrowed_bytes;
}

/* The controls are repeated, since another process may have come meanwhile. */
static void conclude(void)
{
    struct picture *picture = alloc_array(1, sizeof *picture);
    if (picture)
        draw(picture);
    if (picture && picture->use_count == PICTURE_MOST_USES)
        error_record(STATUS_FAILED, "its step has too many buffers; mark a part of it");
    finish(error_none() && prober_calibrate(&profiler.course->visitor.prober) ? picture : NULL);
    free(picture);
}

static void approach(const struct program_launch *launch)
{
    bool is_idle =
        !profiler.is_visiting && (profiler.guest || profiler.stage == OPENING) && drain(launch);
    double waited_ns = profiler.launch_ns - profiler.stage_ns;
    if (!is_idle && waited_ns > SILENT_NS && !profiler.has_finished)
        profiler.setup.note_pending(NEVER_IDLE);
    if (!is_idle && waited_ns > MOST_APPROACH_NS)
        error_record(STATUS_UNTRUSTED, NEVER_IDLE);
    if (is_idle && profiler.stage == OPENING)
        open_guest();
    else if (is_idle && !profiler.has_finished)
        conclude();
    give_up_on_error();
    if (profiler.stage == CLOSING && !profiler.is_visiting &&
        (is_idle || !profiler.guest || waited_ns > MOST_APPROACH_NS))
        leave(is_idle);
}

static bool begins_step(const struct program_launch *launch)
{
    const struct course *course = profiler.course;
    if (profiler.setup.has_ranges)
        return !profiler.range_has_launched;
    if (course->anchor.kind == ANCHOR_NONE)
        return !course->is_in_step || course->step_kernels >= course->anchor.kernels;
    if (kernels_of(launch) == 0)
        return false;
    struct launch_mark mark = mark_of(launch, NULL);
    /* The arguments of a past launch are gone, so its place has to tell. */
    if (launch->is_past && course->step_kernels == course->anchor.kernels)
        mark.data = course->anchor.mark.data;
    return anchor_matches(&course->anchor, mark);
}

/* A side stream, as for copies, runs ahead of the step, so the clock is read in the main one. */
static void use_clock_stream(CUstream otherwise)
{
    CUstream stream = queue_main_stream(profiler.queue, otherwise);
    guest_use_stream(profiler.guest, stream);
    queue_note_stream(profiler.queue, stream);
}

static void follow_steps(const struct program_launch *launch)
{
    struct course *course = profiler.course;
    size_t place = course->place;
    bool begins = begins_step(launch) && !profiler.is_visiting;
    if (course->stretch)
        course->stretch->held_ns += launch->held_ns;
    /* Not before: a GPU that falls idle only as the program ends was the cause. */
    if (begins || profiler.launch_ns > profiler.stage_ns + LOOK_NS)
        profiler.setup.note_pending(TOO_SHORT);
    if (begins) {
        profiler.stepping_thread = pthread_self();
        use_clock_stream(launch->stream);
        course_begin_step(course);
    }
    guest_use_stream(profiler.guest, launch->stream);
    if (course->place == 0 && (launch->graph || launch->call.kernel))
        queue_count_kernels(profiler.queue, launch->stream, kernels_of(launch));
    if (course->place != place)
        profiler.setup.note_progress(course_progress(course));
    if (course_progress(course) == 1)
        enter(CLOSING);
    else if (course_has_lost_step(course, profiler.launch_ns))
        restart("its step keeps changing; mark it with an NVTX range");
}

/* One context is profiled: the first that keeps launching. */
static bool is_watched(const struct program_launch *launch)
{
    double now_ns = host_now_ns();
    if (launch->queue != profiler.queue && !profiler.guest &&
        (!profiler.queue || now_ns - profiler.launch_ns > SILENT_NS)) {
        profiler.queue = launch->queue;
        if (profiler.stage != CLOSING && profiler.log->count > 0)
            watch_afresh();
    }
    if (launch->queue == profiler.queue)
        profiler.launch_ns = now_ns;
    return launch->queue == profiler.queue && error_none();
}

static bool visit_graph(struct program_launch *launch, CUgraph copy)
{
    struct visitor *visitor = &profiler.course->visitor;
    profiler.before_graph = visitor->last;
    visitor->graph = graph_facts_of(launch->graph).name_hash;
    launch->substitute = weave_graph(visitor, copy, launch->stream);
    if (!launch->substitute) {
        visits_forget(visitor, profiler.before_graph);
        graph_copies_lose(launch->graph);
        restart("its graphs keep changing");
        return false;
    }
    prober_begin_stamp(&visitor->prober, GRAPH_GATE_NS);
    return true;
}

/* Work in another stream would disturb the probes, so the host waits for it first. */
static bool visit(struct program_launch *launch)
{
    static struct launched work;
    struct course *course = profiler.course;
    bool changes_stream = profiler.visited_stream && profiler.visited_stream != launch->stream;
    profiler.has_overlap |= changes_stream;
    profiler.visited_stream = launch->stream;
    bool meets_free = visits_read_memory(&course->visitor) && queue_is_free_under_way();
    if (profiler.is_visiting || meets_free || (changes_stream && !course_wait(course))) {
        course->is_step_spoilt = true;
        return false;
    }
    CUgraph copy = launch->graph ? graph_copies_find(launch->graph) : NULL;
    profiler.visit = NULL;
    if (copy)
        return visit_graph(launch, copy);
    arguments_describe(launch, &work);
    profiler.visit = visits_begin(&course->visitor, &work);
    return profiler.visit != NULL;
}

/* A program that has gone on to other work gets its memory back, and is watched afresh. */
static void follow_elsewhere(bool is_elsewhere)
{
    const struct cuda_driver *cu = cuda_driver();
    double now_ns = is_elsewhere ? host_now_ns() : profiler.launch_ns;
    profiler.deserted_ns =
        is_elsewhere ? profiler.deserted_ns + fmin(now_ns - profiler.any_launch_ns, LOOK_NS) : 0;
    profiler.any_launch_ns = now_ns;
    CUcontext found = NULL;
    if (profiler.deserted_ns < DESERTED_NS || !profiler.guest || profiler.is_visiting ||
        cu->cuCtxGetCurrent(&found) != CUDA_SUCCESS)
        return;
    cu->cuCtxSetCurrent(profiler.queue->context);
    bool is_idle = drain(NULL);
    if (is_idle && profiler.stage == CLOSING && !profiler.has_finished)
        conclude();
    if (is_idle)
        close_guest(true);
    cu->cuCtxSetCurrent(found);
    if (is_idle && !profiler.has_finished)
        restart("its step keeps giving way to other work");
    give_up_on_error();
}

static bool before_launch(struct program_launch *launch)
{
    bool is_ours = is_watched(launch);
    if (launch->graph && !graph_copies_note_launch(launch->graph, launch->stream) &&
        profiler.guest && !course_wait(profiler.course))
        error_record(STATUS_UNTRUSTED, "it launches one graph in several streams");
    bool counts =
        is_ours && !profiler.is_profiled && (profiler.is_in_range || !profiler.setup.has_ranges);
    if (!profiler.is_profiled && !profiler.setup.is_called)
        follow_elsewhere(!counts);
    if (counts && profiler.stage == FINDING_STEP && has_found_step(launch))
        enter(OPENING);
    if (counts && profiler.stage == MEASURING)
        follow_steps(launch);
    give_up_on_error();
    profiler.range_has_launched |= counts;
    if (is_ours && !profiler.is_profiled &&
        (profiler.stage == OPENING || profiler.stage == CLOSING))
        approach(launch);
    if (profiler.stage == CLOSED)
        return false;
    queue_note_launch(launch, is_ours && profiler.stage != FINDING_STEP);
    if (!counts || profiler.stage != MEASURING)
        return false;
    bool is_visited =
        course_note_launch(profiler.course, kernels_of(launch), launch->waits_for_host) &&
        (launch->graph || !launch->waits_for_host) && visit(launch);
    profiler.is_visiting |= is_visited;
    give_up_on_error();
    if (profiler.stage == MEASURING) {
        launch->nap = course_nap(profiler.course);
        launch->times_hooks =
            profiler.course->stretch && pthread_equal(profiler.stepping_thread, pthread_self());
    }
    return is_visited;
}

static void catch_up(struct program_launch *launch, double now_ns)
{
    profiler.launch_ns = now_ns;
    if (begins_step(launch))
        course_note_past_step(profiler.course, now_ns);
    course_note_launch(profiler.course, kernels_of(launch), launch->waits_for_host);
}

static void after_launch(const struct program_launch *launch, bool has_succeeded)
{
    if (!profiler.is_visiting) /* the context has ended */
        return;
    struct visitor *visitor = &profiler.course->visitor;
    profiler.is_visiting = false;
    guest_use_stream(profiler.guest, launch->stream);
    visits_end(visitor, profiler.visit);
    prober_open_gates(&visitor->prober);
    if (launch->substitute)
        cuda_driver()->cuGraphExecDestroy(launch->substitute); /* once it has run */
    if (launch->substitute && !has_succeeded)
        visits_forget(visitor, profiler.before_graph);
    profiler.course->is_step_spoilt |= !has_succeeded;
    give_up_on_error();
}

static void note_range(bool begins)
{
    struct course *course = profiler.course;
    if (!begins && profiler.stage == MEASURING && course->ends_with_range &&
        !profiler.is_visiting && profiler.queue == queue_current() &&
        !queue_is_capturing(profiler.queue->kernel_stream)) {
        use_clock_stream(profiler.queue->kernel_stream);
        course_end_step(course);
    }
    profiler.ranges += profiler.range_has_launched;
    profiler.is_in_range = begins;
    profiler.range_has_launched = false;
    give_up_on_error();
}

static void note_profiler(bool is_recording)
{
    if (is_recording == profiler.is_profiled || profiler.has_finished || profiler.stage == CLOSED)
        return;
    profiler.is_profiled = is_recording;
    profiler.setup.note_pending(is_recording ? "its own profiler was recording; run it without that"
                                             : TOO_SHORT);
    if (profiler.stage == MEASURING && is_recording)
        course_spoil_pass(profiler.course);
}

static void forget_memory(uint64_t from, uint64_t to)
{
    if (!profiler.guest || !profiler.course->visitor.prober.signals)
        return;
    course_stop_reading(profiler.course);
    allocations_remove(&profiler.course->visitor.readable.large, from, to);
}

/* The program must not run out of memory for what we have borrowed. */
static void before_allocation(uint64_t bytes)
{
    if (!profiler.guest || profiler.is_visiting || profiler.queue != queue_current())
        return;
    uint64_t free_bytes = 0;
    bool is_short = !profiler.guest->ops->free_bytes(profiler.guest, &free_bytes) ||
                    free_bytes < bytes + 32 * MIB;
    if (is_short)
        error_record(STATUS_DEVICE, "it needs the memory that was borrowed for flushing L2; give "
                                    "it a smaller batch");
    give_up_on_error();
    if (profiler.has_finished && (drain(NULL) || (is_short && queue_insist(profiler.queue))))
        leave(true);
}

static void forget_context(const struct queue *queue)
{
    if (queue != profiler.queue || profiler.stage == CLOSED)
        return;
    close_guest(false);
    profiler.queue = NULL;
    profiler.is_visiting = false;
    if (!profiler.has_finished)
        watch_afresh();
    give_up_on_error();
}

static bool has_left(void)
{
    return profiler.stage == CLOSED;
}

const struct watcher *profiler_watcher(const struct profiler_setup *setup)
{
    static const struct watcher watcher = {
        .start = start,
        .before_launch = before_launch,
        .after_launch = after_launch,
        .catch_up = catch_up,
        .note_profiler = note_profiler,
        .forget_memory = forget_memory,
        .forget_context = forget_context,
        .has_left = has_left,
        .note_range = note_range,
        .before_allocation = before_allocation,
    };
    profiler = (struct profiler_state){*setup, .stage = FINDING_STEP};
    return &watcher;
}

void profiler_cancel(void)
{
    profiler.has_finished = true;
    if (profiler.stage < CLOSING)
        enter(CLOSING);
}

void profiler_abort(void)
{
    if (profiler.stage != CLOSED)
        leave(true);
    hooks_stop();
}
