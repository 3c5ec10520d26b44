#include "streams.h"

#include "base/error.h"
#include "base/host.h"

#include <stdatomic.h>
#include <stddef.h>

enum { MOST_STREAMS = 256 };
#define QUEUE_NS 20e9 /* for the queue of steps, which the host may have filled far ahead */
#define OTHERS_NS 2e9 /* for what is still running once they are done */

static CUstream streams[MOST_STREAMS];
static size_t count, replaced;
static atomic_int launches_under_way;

void streams_note(CUstream stream)
{
    for (size_t i = 0; i < count; i++)
        if (streams[i] == stream)
            return;
    streams[count < MOST_STREAMS ? count++ : replaced++ % MOST_STREAMS] = stream;
}

void streams_forget(CUstream stream)
{
    for (size_t i = 0; i < count; i++)
        if (streams[i] == stream)
            streams[i] = streams[--count];
}

void streams_forget_all(void)
{
    count = 0;
}

void streams_count_launches_under_way(int change)
{
    launches_under_way += change;
}

/* An error ends the wait too. It is the program's, which will get it from its own next call. */
bool streams_wait_for(CUstream stream, double deadline_ns)
{
    while (cuda_driver()->cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        if (host_now_ns() > deadline_ns)
            return false;
    return true;
}

bool streams_drain(CUstream latest)
{
    double deadline_ns = host_now_ns() + QUEUE_NS;
    while (launches_under_way > 0 && host_now_ns() < deadline_ns)
        continue;
    bool is_done = launches_under_way == 0 && streams_wait_for(latest, deadline_ns);
    deadline_ns = host_now_ns() + OTHERS_NS;
    for (size_t i = 0; is_done && i < count; i++)
        is_done = streams_wait_for(streams[i], deadline_ns);
    return is_done ||
           failure(STATUS_UNTRUSTED, "its GPU never falls idle, as with a kernel that runs for as "
                                     "long as the program does");
}
