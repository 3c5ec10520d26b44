#include "nap.h"

#include "base/host.h"
#include "base/units.h"
#include "graph_copies.h"
#include "queue.h"

#include <stdatomic.h>

enum { MOST_CALLS = 512 };

static struct {
    atomic_bool is_on;
    size_t count;
    size_t changes_left; /* of stream: a full queue could note no more without asking the driver */
    uint64_t launches_left;
    CUstream stream; /* of the latest call */
    struct queue *queue;
    CUcontext context;
    __typeof__(cuCtxGetCurrent) *get_context;
    /* They are kept small, since they push the program's own data out of the CPU's caches. */
    struct napped_call {
        void *handle;
        CUstream stream;
        uint64_t token;
        bool is_graph, waits_for_host;
    } calls[MOST_CALLS];
} nap;

void nap_begin(const struct program_launch *launch)
{
    if (launch->nap == 0 || queue_may_be_capturing(launch->queue))
        return;
    nap.launches_left = min_u64(launch->nap, queue_launches_before_marker(launch->queue));
    nap.count = 0;
    nap.changes_left = QUEUE_MOST_STREAMS - launch->queue->stream_count;
    nap.stream = launch->stream;
    nap.queue = launch->queue;
    nap.context = launch->queue->context;
    nap.get_context = cuda_driver()->cuCtxGetCurrent;
    nap.is_on = true;
}

bool nap_is_on(void)
{
    return nap.is_on;
}

void nap_forget(void)
{
    nap.is_on = false;
}

bool nap_take(const struct driver_call *call, call_reader *read)
{
    CUcontext context = NULL;
    struct program_launch launch = {0};
    if (!nap.is_on || nap.count == MOST_CALLS || nap.get_context(&context) != CUDA_SUCCESS ||
        context != nap.context)
        return false;
    read(call, &launch);
    /* A graph's stream must be known, and a thread's own could not be told from another's later. */
    if ((launch.token && nap.launches_left == 0) ||
        (launch.stream != nap.stream && nap.changes_left == 0) || launch.own_window ||
        (launch.graph && launch.stream == CU_STREAM_PER_THREAD))
        return false;
    nap.launches_left -= launch.token != 0;
    nap.changes_left -= launch.stream != nap.stream;
    nap.stream = launch.stream;
    nap.calls[nap.count++] = (struct napped_call){
        launch.graph ? (void *)launch.graph : launch.call.kernel, launch.stream, launch.token,
        launch.graph != NULL, launch.waits_for_host};
    return true;
}

/* No copy of a graph is queued during a nap, so it has done no harm if one changed its stream. */
void nap_end(void (*catch_up)(struct program_launch *launch, double now_ns))
{
    if (!nap.is_on)
        return;
    const double now_ns = host_now_ns();
    struct program_launch launch = {.queue = nap.queue, .is_past = true};
    nap.is_on = false;
    for (const struct napped_call *call = nap.calls; call < nap.calls + nap.count; call++) {
        if (call->stream != launch.stream)
            queue_note_stream(nap.queue, launch.stream = call->stream);
        if (!call->token)
            continue;
        launch.token = call->token;
        launch.call.kernel = call->is_graph ? NULL : call->handle;
        launch.graph = call->is_graph ? call->handle : NULL;
        launch.waits_for_host = call->waits_for_host;
        if (launch.graph)
            graph_copies_note_launch(launch.graph, launch.stream);
        queue_note_past_launch(&launch);
        catch_up(&launch, now_ns);
    }
}
