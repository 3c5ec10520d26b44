#include "nap.h"

#include "base/units.h"
#include "queue.h"

#include <stdatomic.h>

static _Thread_local char this_thread; /* is known by this address */

/* Only the sleeper writes launches, and no nap begins while a call is under way. So one that
 * another thread ends can at worst lose its last launch. */
static struct {
    const char *_Atomic sleeper;
    atomic_size_t count;
    struct nap_wish wish;
    struct queue *queue;
    CUstream stream;
    __typeof__(cuCtxGetCurrent) *get_context;
    CUcontext context;
    struct program_launch launches[QUEUE_WIDEST_SPACING];
} nap;

void nap_begin(const struct program_launch *launch)
{
    if (launch->nap.most == 0 || queue_is_call_under_way())
        return;
    nap.wish = launch->nap;
    nap.wish.most = min_u64(nap.wish.most, queue_launches_before_marker(launch->queue));
    nap.queue = launch->queue;
    nap.stream = launch->stream;
    nap.get_context = cuda_driver()->cuCtxGetCurrent;
    nap.context = launch->queue->context;
    nap.count = 0;
    nap.sleeper = &this_thread;
}

size_t nap_end(const struct program_launch **launches)
{
    size_t count = nap.sleeper && atomic_exchange(&nap.sleeper, NULL) ? nap.count : 0;
    for (struct program_launch *launch = nap.launches; launch < nap.launches + count; launch++) {
        launch->queue = nap.queue;
        launch->is_past = true;
        launch->call.arguments = launch->call.extra = NULL;
        launch_identify(launch);
    }
    *launches = nap.launches;
    return count;
}

static bool write_down(const struct driver_call *call, launch_reader *read)
{
    size_t count = nap.count;
    CUcontext context = NULL;
    if (count >= nap.wish.most || nap.get_context(&context) != CUDA_SUCCESS ||
        context != nap.context)
        return false;
    struct program_launch *launch = &nap.launches[count];
    *launch = (struct program_launch){0};
    read(call, launch);
    const void *handle = launch_handle(launch);
    if (!handle || launch->stream != nap.stream || launch->own_window ||
        (handle == nap.wish.until && count >= nap.wish.least))
        return false;
    atomic_store_explicit(&nap.count, count + 1, memory_order_release);
    return true;
}

bool nap_take(const struct driver_call *call, launch_reader *read)
{
    const char *thread = &this_thread;
    if (nap.sleeper != thread)
        return false;
    queue_count_calls_under_way(1);
    bool is_taken = nap.sleeper == thread && write_down(call, read);
    if (!is_taken)
        queue_count_calls_under_way(-1);
    return is_taken;
}
