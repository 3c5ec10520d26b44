#include "queue.h"

#include "base/host.h"
#include "base/macros.h"
#include "base/units.h"
#include "experiments/profile/step.h"

#include <math.h>
#include <stdatomic.h>

enum { MOST_CONTEXTS = 32, WIDEST_SPACING = 61 }; /* a prime, so that every stream gets its turn */
/* A wait ends after this long without progress, or after the shorter time if the queued work is
 * likely to need a thread that the wait holds up. */
#define PATIENCE_NS 0.2e9
#define SHORT_PATIENCE_NS 20e6
#define POLL_NS 1e6 /* between looks at work that cannot be waited for */
/* Waits in vain may take this share of the program's time, and this much at first. */
#define VAIN_SHARE 0.01
#define FIRST_VAIN_NS 0.5e9
/* Markers that are passed this quickly can lie so many times further apart, within that patience.
 */
#define QUICK_NS 10e6
enum { QUICK_FACTOR = 8 };

static struct queue queues[MOST_CONTEXTS];
static atomic_int calls_under_way, threads_held, frees_under_way;

void queue_count_calls_under_way(int change)
{
    calls_under_way += change;
}

void queue_count_threads_held(int change)
{
    threads_held += change;
}

void queue_count_frees_under_way(int change)
{
    frees_under_way += change;
}

bool queue_is_free_under_way(void)
{
    return frees_under_way > 0;
}

struct queue *queue_current(void)
{
    const struct cuda_driver *cu = cuda_driver();
    unsigned long long id = 0;
    struct queue *unused = NULL;
    if (cu->cuCtxGetId(NULL, &id) != CUDA_SUCCESS)
        return NULL;
    for (struct queue *queue = queues; queue < queues + MOST_CONTEXTS; queue++) {
        if (queue->context && queue->id == id)
            return queue;
        unused = unused || queue->context ? unused : queue;
    }
    if (!unused || cu->cuCtxGetCurrent(&unused->context) != CUDA_SUCCESS)
        return NULL;
    unused->id = id;
    unused->kernel_stream = CU_STREAM_LEGACY;
    unused->spacing = WIDEST_SPACING;
    return unused;
}

struct queue *queue_find_ended(CUcontext destroyed)
{
    for (struct queue *queue = queues; queue < queues + MOST_CONTEXTS; queue++) {
        unsigned long long id = 0;
        if (queue->context &&
            (queue->context == destroyed ||
             cuda_driver()->cuCtxGetId(queue->context, &id) != CUDA_SUCCESS || id != queue->id))
            return queue;
    }
    return NULL;
}

void queue_forget(struct queue *queue)
{
    *queue = (struct queue){0};
}

void queue_forget_all(void)
{
    for (struct queue *queue = queues; queue < queues + MOST_CONTEXTS; queue++)
        queue_forget(queue);
}

/* For the legacy stream it is an error, if a stream that it would wait for is capturing. */
bool queue_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return cuda_driver()->cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* An error counts as idle. It is the program's, which will get it from its own next call. */
static bool is_stream_idle(CUstream stream)
{
    return !queue_is_capturing(stream) &&
           cuda_driver()->cuStreamQuery(stream) != CUDA_ERROR_NOT_READY;
}

/* True if none is left, of all or of the doubted ones. */
static bool drop_idle_streams(struct queue *queue, bool only_doubted)
{
    bool is_any_left = false;
    for (size_t i = queue->stream_count; i-- > 0;) {
        if (only_doubted && !queue->streams[i].is_doubted)
            continue;
        if (calls_under_way == 0 && is_stream_idle(queue->streams[i].handle))
            queue->streams[i] = queue->streams[--queue->stream_count];
        else
            is_any_left = true;
    }
    return !is_any_left;
}

static struct queue_stream *find_stream(struct queue *queue, CUstream handle)
{
    for (size_t i = 0; i < queue->stream_count; i++)
        if (queue->streams[i].handle == handle)
            return &queue->streams[i];
    return NULL;
}

static void collect_markers(struct queue *queue)
{
    for (; queue->passed < queue->marked; queue->passed++) {
        CUevent marker = queue->markers[queue->passed % QUEUE_MOST_MARKERS];
        if (cuda_driver()->cuEventQuery(marker) == CUDA_ERROR_NOT_READY)
            return;
        queue->spares[queue->spare_count++] = marker;
    }
}

static bool add_marker(struct queue *queue, CUstream stream)
{
    const struct cuda_driver *cu = cuda_driver();
    double now_ns = host_now_ns(), *last_but_one_ns = &queue->marked_ns[queue->marked % 2];
    collect_markers(queue);
    /* The GPU has come from that one to the last in less than the time since it was recorded. */
    queue->is_quick = queue->passed == queue->marked && now_ns < *last_but_one_ns + QUICK_NS;
    *last_but_one_ns = now_ns;
    if (queue->spare_count == 0 && queue->marked - queue->passed < QUEUE_MOST_MARKERS)
        queue->spare_count +=
            cu->cuEventCreate(queue->spares, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
    if (queue->spare_count == 0 ||
        cu->cuEventRecord(queue->spares[queue->spare_count - 1], stream) != CUDA_SUCCESS)
        return false;
    queue->markers[queue->marked++ % QUEUE_MOST_MARKERS] = queue->spares[--queue->spare_count];
    queue->unmarked = 0;
    return true;
}

/* Its work goes on, and a marker is then all that is left to show it. */
static void replace_by_marker(struct queue *queue, struct queue_stream *noted)
{
    CUstream stream = noted->handle;
    *noted = queue->streams[--queue->stream_count];
    if (queue_is_capturing(stream) || is_stream_idle(stream))
        return;
    queue->has_lost_track |= !add_marker(queue, stream);
    queue->fence = queue->marked;
}

/* Another thread's own stream cannot be named, but the legacy stream is busy while it is. */
void queue_note_stream(struct queue *queue, CUstream stream)
{
    CUstream handle = stream == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : stream;
    if (find_stream(queue, handle))
        return;
    if (queue->stream_count == QUEUE_MOST_STREAMS)
        replace_by_marker(queue, &queue->streams[queue->streams[0].handle == CU_STREAM_LEGACY]);
    queue->streams[queue->stream_count++] = (struct queue_stream){handle, false};
}

void queue_note_capture(struct queue *queue, CUstream stream)
{
    queue_note_stream(queue, stream);
    queue->has_seen_capture = true;
}

static void fence_off(struct queue *queue, struct queue_stream *doubted, CUstream stream)
{
    if (!doubted || !doubted->is_doubted || !add_marker(queue, stream))
        return;
    doubted->is_doubted = false;
    queue->fence = queue->marked;
}

static void note_work(const struct program_launch *launch)
{
    launch->queue->host_waits += launch->waits_for_host;
    if (!(launch->token & STEP_NO_KERNEL))
        launch->queue->kernel_stream = launch->stream;
}

/* A marker goes only where the program is about to launch, so it adds no dependency of its own. In
 * any stream but a non-blocking one, it also follows what is in the legacy stream. */
void queue_note_launch(const struct program_launch *launch, bool may_be_drained)
{
    struct queue *queue = launch->queue;
    if (may_be_drained) {
        struct queue_stream *legacy = find_stream(queue, CU_STREAM_LEGACY);
        unsigned flags = 0;
        fence_off(queue, find_stream(queue, launch->stream), launch->stream);
        if (legacy && legacy->is_doubted &&
            cuda_driver()->cuStreamGetFlags(launch->stream, &flags) == CUDA_SUCCESS &&
            !(flags & CU_STREAM_NON_BLOCKING))
            fence_off(queue, legacy, launch->stream);
        if (++queue->unmarked >= queue->spacing)
            add_marker(queue, launch->stream);
    }
    queue_note_stream(queue, launch->stream);
    note_work(launch);
}

uint32_t queue_launches_before_marker(const struct queue *queue)
{
    uint32_t spacing = queue->spacing * (queue->is_quick ? QUICK_FACTOR : 1);
    return queue->unmarked < spacing ? spacing - queue->unmarked - 1 : 0;
}

void queue_note_past_launch(const struct program_launch *launch)
{
    launch->queue->unmarked++;
    note_work(launch);
}

void queue_note_destroyed(CUstream stream)
{
    const struct cuda_driver *cu = cuda_driver();
    for (struct queue *queue = queues; queue < queues + MOST_CONTEXTS; queue++) {
        struct queue_stream *noted = find_stream(queue, stream);
        CUcontext found = NULL;
        if (queue->kernel_stream == stream)
            queue->kernel_stream = CU_STREAM_LEGACY;
        if (queue->main_stream == stream)
            queue->lead = 0;
        if (!noted)
            continue;
        cu->cuCtxGetCurrent(&found);
        cu->cuCtxSetCurrent(queue->context);
        replace_by_marker(queue, noted);
        cu->cuCtxSetCurrent(found);
    }
}

/* By Boyer and Moore's vote. */
void queue_count_kernels(struct queue *queue, CUstream stream, uint32_t kernels)
{
    queue->counted += kernels;
    if (stream == queue->main_stream)
        queue->lead += kernels;
    else if (kernels <= queue->lead)
        queue->lead -= kernels;
    else
        queue->main_stream = stream, queue->lead = kernels - queue->lead;
}

CUstream queue_main_stream(const struct queue *queue, CUstream otherwise)
{
    return 2 * queue->lead >= queue->counted && queue->lead > 0 &&
                   !queue_is_capturing(queue->main_stream)
               ? queue->main_stream
               : otherwise;
}

/* A call that is under way may be beginning a capture, which asking would break. */
bool queue_is_main_stream_idle(const struct queue *queue)
{
    return queue->context && calls_under_way == 0 &&
           is_stream_idle(queue_main_stream(queue, queue->kernel_stream));
}

void queue_doubt(struct queue *queue)
{
    for (size_t i = 0; i < queue->stream_count; i++)
        queue->streams[i].is_doubted = true;
    queue->host_waits_fenced = queue->host_waits;
    queue->next_poll_ns = 0;
}

static bool is_idle(struct queue *queue)
{
    collect_markers(queue);
    if (queue->passed < queue->marked || !drop_idle_streams(queue, false) || calls_under_way > 0 ||
        queue->has_lost_track || queue_is_capturing(queue->kernel_stream))
        return false;
    queue->host_waits_done = queue->host_waits_fenced = queue->host_waits;
    return true;
}

static bool is_capture_under_way(const struct queue *queue)
{
    for (size_t i = 0; i < queue->stream_count; i++)
        if (queue_is_capturing(queue->streams[i].handle))
            return true;
    return queue_is_capturing(queue->kernel_stream);
}

bool queue_may_be_capturing(struct queue *queue)
{
    return queue->has_seen_capture = queue->has_seen_capture && is_capture_under_way(queue);
}

static bool can_wait(struct queue *queue, double now_ns)
{
    if (queue->passed < queue->fence || !drop_idle_streams(queue, true))
        return false;
    queue->host_waits_done = queue->host_waits_fenced;
    return !queue->has_lost_track && !is_capture_under_way(queue) &&
           queue->vain_until_ns - now_ns < FIRST_VAIN_NS / VAIN_SHARE;
}

/* The launches between two markers may only have been slow, so the next markers lie closer. */
static void give_up(struct queue *queue, double now_ns, double vain_ns)
{
    queue->spacing = queue->spacing > 4 ? 4 : 1;
    queue->vain_until_ns = fmax(queue->vain_until_ns, now_ns) + vain_ns / VAIN_SHARE;
    queue_doubt(queue);
}

double queue_patience_ns(bool may_wait_for_host)
{
    return may_wait_for_host || threads_held > 0 ? SHORT_PATIENCE_NS : PATIENCE_NS;
}

static bool wait_until_idle(struct queue *queue, double start_ns, bool is_risky)
{
    uint64_t first = queue->passed, seen = first;
    double progress_ns = start_ns, longest_ns = 0;
    while (!is_idle(queue)) {
        double now_ns = host_now_ns();
        longest_ns = fmax(longest_ns, now_ns - progress_ns);
        progress_ns = queue->passed == seen ? progress_ns : now_ns;
        seen = queue->passed;
        if (now_ns - progress_ns > queue_patience_ns(is_risky)) {
            give_up(queue, now_ns, now_ns - progress_ns);
            return false;
        }
    }
    if (seen > first + 1 && 8 * longest_ns < SHORT_PATIENCE_NS)
        queue->spacing = (uint32_t)min_u64(4 * queue->spacing, WIDEST_SPACING);
    return true;
}

/* A wait for the host that is part of the step may need the launches that follow it. So the one
 * place to stop the program is just before the next such wait. */
bool queue_drain(struct queue *queue, const struct program_launch *next)
{
    double now_ns = host_now_ns();
    if (now_ns < queue->next_poll_ns)
        return false;
    if (is_idle(queue))
        return true;
    if (!can_wait(queue, now_ns)) {
        queue->next_poll_ns = now_ns + POLL_NS;
        return false;
    }
    bool is_risky = queue->host_waits_done != queue->host_waits && !(next && next->waits_for_host);
    return !(is_risky && next) && wait_until_idle(queue, now_ns, is_risky);
}

bool queue_insist(struct queue *queue)
{
    return !is_capture_under_way(queue) && wait_until_idle(queue, host_now_ns(), false);
}

void queue_release_markers(void)
{
    for (struct queue *queue = queues; queue < queues + MOST_CONTEXTS; queue++) {
        for (; queue->passed < queue->marked; queue->passed++)
            cuda_driver()->cuEventDestroy(queue->markers[queue->passed % QUEUE_MOST_MARKERS]);
        while (queue->spare_count > 0)
            cuda_driver()->cuEventDestroy(queue->spares[--queue->spare_count]);
    }
}
