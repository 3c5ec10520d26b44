#include "nap.h"

#include "base/units.h"
#include "graph_copies.h"
#include "queue.h"

#include <stdatomic.h>

enum { MOST_CALLS = 128 };

static struct {
    atomic_bool is_on;
    size_t count;
    uint64_t launches_left;
    struct queue *queue;
    CUcontext context;
    __typeof__(cuCtxGetCurrent) *get_context;
    struct program_launch calls[MOST_CALLS];
} nap;

void nap_begin(const struct program_launch *launch)
{
    if (launch->nap == 0 || !queue_can_go_unseen(launch->queue, MOST_CALLS))
        return;
    nap.launches_left = min_u64(launch->nap, queue_launches_before_marker(launch->queue));
    nap.queue = launch->queue;
    nap.context = launch->queue->context;
    nap.get_context = cuda_driver()->cuCtxGetCurrent;
    nap.is_on = true;
}

bool nap_is_on(void)
{
    return nap.is_on;
}

bool nap_take(const struct driver_call *call, call_reader *read)
{
    CUcontext context = NULL;
    if (!nap.is_on || nap.count == MOST_CALLS || nap.get_context(&context) != CUDA_SUCCESS ||
        context != nap.context)
        return false;
    struct program_launch *launch = &nap.calls[nap.count];
    *launch = (struct program_launch){.queue = nap.queue, .is_past = true};
    read(call, launch);
    /* A thread's own stream could not be told from another's later. */
    if ((launch->token && nap.launches_left == 0) || launch->own_window ||
        (launch->graph && launch->stream == CU_STREAM_PER_THREAD))
        return false;
    launch->call.arguments = launch->call.extra = NULL;
    nap.launches_left -= launch->token != 0;
    nap.count++;
    return true;
}

/* No copy of a graph is queued during a nap, so it has done no harm if one changed its stream. */
size_t nap_end(const struct program_launch **launches)
{
    size_t count = 0;
    *launches = nap.calls;
    if (!nap.is_on)
        return 0;
    for (const struct program_launch *call = nap.calls; call < nap.calls + nap.count; call++) {
        if (call->graph)
            graph_copies_note_launch(call->graph, call->stream);
        if (call->token) {
            queue_note_past_launch(call);
            nap.calls[count++] = *call;
        } else {
            queue_note_stream(nap.queue, call->stream);
        }
    }
    nap.count = 0;
    nap.is_on = false;
    return count;
}
