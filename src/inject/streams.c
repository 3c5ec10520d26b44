#include "streams.h"

#include "base/error.h"
#include "base/host.h"

#include <math.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

enum { MOST_STREAMS = 256, QUEUED_LAUNCHES = 1500 }; /* the host can be about a thousand ahead */
#define QUEUE_NS 20e9
#define OTHERS_NS 2e9 /* for what is still running once the step's queue is done */
#define FIRST_CLOSED_NS 10e6
#define OPEN_NS 2e6

static struct noted {
    uint32_t context_id;
    CUstream stream;
} streams[MOST_STREAMS], latest_noted;
static size_t count, replaced;
static double launch_ns, gap_ns; /* in a full queue, the gap is how long a launch runs */
static atomic_int launches_under_way;
static atomic_bool is_open;

void streams_note(uint32_t context_id, CUstream stream, double now_ns)
{
    gap_ns += (fmin(now_ns - launch_ns, 1e9) - gap_ns) / 4;
    launch_ns = now_ns;
    latest_noted = (struct noted){context_id, stream};
    for (size_t i = 0; i < count; i++)
        if (streams[i].stream == stream && streams[i].context_id == context_id)
            return;
    streams[count < MOST_STREAMS ? count++ : replaced++ % MOST_STREAMS] = latest_noted;
}

void streams_forget(CUstream stream)
{
    for (size_t i = count; i-- > 0;)
        if (streams[i].stream == stream)
            streams[i] = streams[--count];
}

void streams_count_launches_under_way(int change)
{
    launches_under_way += change;
}

bool streams_let_launch_pass(void)
{
    launches_under_way++;
    bool passes = is_open;
    launches_under_way -= !passes;
    return passes;
}

/* An error ends the wait too. It is the program's, which will get it from its own next call. */
bool streams_wait_for(CUstream stream, double deadline_ns)
{
    while (cuda_driver()->cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        if (host_now_ns() > deadline_ns)
            return false;
    return true;
}

/* What no noted stream shows: copies, destroyed streams, and other threads' own default streams. */
static bool wait_for_context(double deadline_ns)
{
    const struct cuda_driver *cu = cuda_driver();
    CUcontext context = NULL;
    CUevent event = NULL;
    if (!cu->cuCtxRecordEvent || cu->cuCtxGetCurrent(&context) != CUDA_SUCCESS ||
        cu->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        return true;
    bool is_done = cu->cuCtxRecordEvent(context, event) != CUDA_SUCCESS;
    while (!is_done && host_now_ns() < deadline_ns)
        is_done = cu->cuEventQuery(event) != CUDA_ERROR_NOT_READY;
    cu->cuEventDestroy(event);
    return is_done;
}

static bool wait_for_others(double deadline_ns)
{
    while (launches_under_way > 0)
        if (host_now_ns() > deadline_ns)
            return false;
    for (size_t i = 0; i < count; i++)
        if (streams[i].context_id == latest_noted.context_id &&
            !streams_wait_for(streams[i].stream, deadline_ns))
            return false;
    return wait_for_context(deadline_ns);
}

/* Other threads are held for ever longer, so that those that only keep the GPU busy run dry. */
bool streams_drain(CUstream latest)
{
    static bool has_failed; /* the program is held up for that only once */
    double deadline_ns =
        host_now_ns() + (has_failed ? FIRST_CLOSED_NS : QUEUE_NS + QUEUED_LAUNCHES * gap_ns);
    double closed_ns = FIRST_CLOSED_NS;
    while (host_now_ns() < deadline_ns) {
        bool is_queue_done = streams_wait_for(latest, fmin(host_now_ns() + closed_ns, deadline_ns));
        if (is_queue_done) {
            deadline_ns = fmin(deadline_ns, host_now_ns() + OTHERS_NS);
            if (wait_for_others(fmin(host_now_ns() + closed_ns, deadline_ns)))
                return true;
        }
        closed_ns *= 2;
        is_open = true;
        if (is_queue_done)
            nanosleep(&(struct timespec){.tv_nsec = (long)OPEN_NS}, NULL);
        else
            streams_wait_for(latest, host_now_ns() + OPEN_NS);
        is_open = false;
    }
    has_failed = true;
    return failure(STATUS_UNTRUSTED, "its GPU never falls idle, as with a kernel that runs for as "
                                     "long as the program does");
}
