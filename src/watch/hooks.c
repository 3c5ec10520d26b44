/* What the library makes of each call that the program makes to the driver.
 *
 * One lock covers every hook. A free, or the start of a capture, therefore waits while the watcher
 * uses the GPU, and the watcher knows of it before it takes effect. */
#include "hooks.h"

#include "base/error.h"
#include "base/host.h"
#include "base/units.h"
#include "calls.h"
#include "graph_copies.h"
#include "graph_facts.h"
#include "graph_hooks.h"
#include "kernels.h"
#include "nap.h"
#include "own_settings.h"
#include "queue.h"
#include "thread_state.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CUPTI_KERNELS = 3, CUPTI_CONCURRENT_KERNELS = 10 }; /* the kinds of activity */

#define AT(place) ((place) + 1) /* so that 0 is none */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct watcher *watcher;
static atomic_bool is_off = true;
static struct allocations allocations;
static uint32_t profiled_kinds;
/* While a watcher asks for it: for how long this thread's hooks have kept a queue idle. */
static _Thread_local struct held_time {
    const struct queue *queue;
    double ns, since_ns;
} held;
static _Thread_local struct program_launch
    awaited; /* has a queue if the watcher wants to see its end */

static void before_capture(const struct driver_call *call)
{
    struct queue *queue = queue_current();
    if (queue)
        queue_note_capture(queue, call_stream(call));
}

static void count_held_time(void)
{
    if (held.since_ns > 0 && queue_is_main_stream_idle(held.queue))
        held.ns += host_now_ns() - held.since_ns;
}

/* The watcher's own time is not counted, since it may wait for the GPU. */
static void pass_launch(struct program_launch *launch)
{
    count_held_time();
    launch->held_ns = held.ns;
    if (watcher->before_launch(launch))
        awaited = *launch;
    held = (struct held_time){.queue = launch->times_hooks ? launch->queue : NULL};
    nap_begin(launch);
}

static void before_work(const struct driver_call *call)
{
    struct program_launch launch = {.queue = queue_current()};
    hook_of(call)->read(call, &launch);
    if (launch.own_window)
        own_settings_note_window(launch.own_window);
    if (!launch.queue)
        return;
    if (!launch.token)
        queue_note_stream(launch.queue, launch.stream);
    else if (queue_is_capturing(launch.stream))
        queue_note_capture(launch.queue, launch.stream);
    else
        pass_launch(&launch);
}

static void before_destroy_stream(const struct driver_call *call)
{
    if (WORD(0, CUstream) && call_stream(call) != CU_STREAM_LEGACY)
        queue_note_destroyed(call_stream(call));
}

static void note_graph(const struct driver_call *call, uint64_t flags)
{
    graph_facts_note(&allocations, *WORD(0, CUgraphExec *), WORD(1, CUgraph));
    if (!call->is_fixed)
        graph_copies_add(*WORD(0, CUgraphExec *), WORD(1, CUgraph), flags);
}

static void after_instantiate(const struct driver_call *call)
{
    note_graph(call, 0);
}

static void after_instantiate_with_flags(const struct driver_call *call)
{
    note_graph(call, WORD(2, uint64_t));
}

static void after_instantiate_with_parameters(const struct driver_call *call)
{
    note_graph(call, WORD(2, CUDA_GRAPH_INSTANTIATE_PARAMS *)->flags);
}

static void before_alloc(const struct driver_call *call)
{
    if (watcher->before_allocation)
        watcher->before_allocation(call_bytes(call));
}

static void add_allocation(const struct driver_call *call, uint64_t bytes)
{
    const struct queue *queue = queue_current();
    if (queue)
        allocations_add(&allocations, *WORD(0, CUdeviceptr *), bytes, (uint32_t)queue->id);
}

static void after_alloc(const struct driver_call *call)
{
    add_allocation(call, WORD(1, size_t));
}

static void after_pitched_alloc(const struct driver_call *call)
{
    add_allocation(call, *WORD(1, size_t *) * WORD(3, size_t));
}

/* Under a capture it would be a graph's memory, which is mapped only while the graph needs it. */
static void after_async_alloc(const struct driver_call *call)
{
    if (!queue_is_capturing(call_stream(call)))
        after_alloc(call);
}

static void forget(uint64_t from, uint64_t to)
{
    watcher->forget_memory(from, to);
    allocations_remove(&allocations, from, to);
}

static void before_free(const struct driver_call *call)
{
    const struct allocation *freed = allocations_find(&allocations, WORD(0, CUdeviceptr));
    CUdeviceptr from = freed ? freed->from : 0;
    size_t bytes = freed ? freed->to - from : 0;
    if (freed ||
        cuda_driver()->cuMemGetAddressRange(&from, &bytes, WORD(0, CUdeviceptr)) == CUDA_SUCCESS)
        forget(from, from + bytes);
}

static void before_unmap(const struct driver_call *call)
{
    forget(WORD(0, CUdeviceptr), WORD(0, CUdeviceptr) + WORD(1, size_t));
}

static bool only_grants(const struct driver_call *call)
{
    const CUmemAccessDesc *accesses = WORD(2, const CUmemAccessDesc *);
    bool grants = accesses != NULL;
    for (size_t i = 0; grants && i < WORD(3, size_t); i++)
        grants = accesses[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return grants;
}

static void before_set_access(const struct driver_call *call)
{
    if (!only_grants(call))
        before_unmap(call);
}

/* Mapped memory can be read only from here on. */
static void after_set_access(const struct driver_call *call)
{
    if (only_grants(call))
        allocations_add(&allocations, WORD(0, CUdeviceptr), WORD(1, size_t), 0);
}

static void forget_ended_contexts(CUcontext destroyed)
{
    for (struct queue *queue = NULL; (queue = queue_find_ended(destroyed));) {
        watcher->forget_context(queue);
        graph_copies_forget(queue);
        queue_forget(queue);
        kernels_forget();
    }
}

static void before_destroy_context(const struct driver_call *call)
{
    forget_ended_contexts(WORD(0, CUcontext));
}

static void after_release(const struct driver_call *call)
{
    (void)call;
    forget_ended_contexts(NULL);
}

/* Of a stream or of a graph's node. */
static void before_set_attribute(const struct driver_call *call)
{
    const CUlaunchAttributeValue *value = WORD(2, const CUlaunchAttributeValue *);
    if (WORD(1, unsigned) == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW && value)
        own_settings_note_window(&value->accessPolicyWindow);
}

static void before_set_limit(const struct driver_call *call)
{
    size_t bytes = 0;
    if (WORD(0, unsigned) != CU_LIMIT_PERSISTING_L2_CACHE_SIZE ||
        cuda_driver()->cuCtxGetLimit(&bytes, CU_LIMIT_PERSISTING_L2_CACHE_SIZE) != CUDA_SUCCESS)
        return;
    bytes = watcher->hide_set_aside ? watcher->hide_set_aside(bytes) : bytes;
    own_settings_note_limit(bytes, WORD(1, size_t));
    if (watcher->yield_set_aside)
        watcher->yield_set_aside(bytes != WORD(1, size_t));
}

/* A program that saves the limit to restore it later must not save ours. */
static void after_get_limit(const struct driver_call *call)
{
    if (WORD(1, unsigned) == CU_LIMIT_PERSISTING_L2_CACHE_SIZE && watcher->hide_set_aside)
        *WORD(0, size_t *) = watcher->hide_set_aside(*WORD(0, size_t *));
}

static void before_clear_persistence(const struct driver_call *call)
{
    (void)call;
    if (watcher->interrupt)
        watcher->interrupt();
}

static void forget_kernels(const struct driver_call *call)
{
    (void)call;
    kernels_forget();
}

static void before_get_function(const struct driver_call *call)
{
    own_settings_note_kernel(WORD(2, const char *));
}

static uint32_t kind_of_kernels(const struct driver_call *call)
{
    unsigned kind = WORD(0, unsigned);
    return kind == CUPTI_KERNELS || kind == CUPTI_CONCURRENT_KERNELS ? 1U << kind : 0;
}

/* Before, so that not even the kernel that unpins is in the profile. */
static void before_enable_profiler(const struct driver_call *call)
{
    if (kind_of_kernels(call) && watcher->interrupt)
        watcher->interrupt();
}

static void after_enable_profiler(const struct driver_call *call)
{
    watcher->note_profiler((profiled_kinds |= kind_of_kernels(call)) != 0);
}

static void after_disable_profiler(const struct driver_call *call)
{
    watcher->note_profiler((profiled_kinds &= ~kind_of_kernels(call)) != 0);
}

static void after_finalize_profiler(const struct driver_call *call)
{
    (void)call;
    watcher->note_profiler((profiled_kinds = 0) != 0);
}

const struct hook *hook_of(const struct driver_call *call)
{
    static const struct hook hooks[] = {
#define CALL(name, words, ...) {__VA_ARGS__},
#include "calls.def"
    };
    return &hooks[call->index];
}

static void after_awaited_launch(const struct driver_call *call)
{
    watcher->after_launch(&awaited, call->result == 0);
}

static void run_hook(void (*hook)(const struct driver_call *), const struct driver_call *call,
                     bool begins_call)
{
    struct thread_state found;
    thread_state_save(&found);
    held.since_ns = held.queue ? host_now_ns() : 0;
    if (pthread_mutex_trylock(&lock) != 0) {
        queue_count_threads_held(1);
        pthread_mutex_lock(&lock);
        queue_count_threads_held(-1);
    }
    if (!is_off)
        nap_end(watcher->catch_up);
    if (hook && !is_off)
        hook(call);
    count_held_time();
    if (begins_call)
        queue_count_calls_under_way(1);
    if (!is_off && watcher->has_left()) {
        graph_copies_lose_all();
        is_off = true;
    }
    pthread_mutex_unlock(&lock);
    thread_state_restore(&found);
}

/* CUDA does not work in the child of a fork, and the lock's holder is not there. */
static void turn_off(void)
{
    is_off = true;
}

static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, turn_off);
}

void hooks_start(const struct watcher *given)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct thread_state found;
    if (!cuda_driver()) {
        error_clear();
        return;
    }
    thread_state_save(&found);
    pthread_once(&once, prepare_for_forks);
    watcher = given;
    allocations.count = 0;
    kernels_forget();
    graph_facts_forget_all();
    is_off = !watcher->start(&allocations);
    thread_state_restore(&found);
}

void hooks_stop(void)
{
    turn_off();
    nap_forget();
}

static void note_range(const struct driver_call *call)
{
    if (watcher->note_range)
        watcher->note_range(WORD(0, bool));
}

void hooks_note_range(bool begins)
{
    if (!is_off)
        run_hook(note_range, &(struct driver_call){.words = {begins}}, false);
}

static void count_free(const struct driver_call *call, int change)
{
    void (*before)(const struct driver_call *) = hook_of(call)->before;
    if (before == before_free || before == before_unmap || before == before_set_access)
        queue_count_frees_under_way(change);
}

static bool is_napped_through(const struct driver_call *call, call_reader *read)
{
    if (!nap_is_on() || pthread_mutex_trylock(&lock) != 0)
        return false;
    bool is_so = nap_take(call, read);
    if (is_so)
        queue_count_calls_under_way(1);
    pthread_mutex_unlock(&lock);
    return is_so;
}

bool hooks_before(struct driver_call *call)
{
    if (is_off)
        return false;
    const struct hook *hook = hook_of(call);
    if (hook->read && is_napped_through(call, hook->read))
        return true;
    count_free(call, 1);
    run_hook(hook->read ? before_work : hook->before, call, true);
    if (awaited.substitute)
        call->words[0] = (uintptr_t)awaited.substitute;
    return true;
}

void hooks_after(struct driver_call *call)
{
    queue_count_calls_under_way(-1);
    count_free(call, -1);
    if (awaited.queue || (call->result == 0 && hook_of(call)->after))
        run_hook(awaited.queue ? after_awaited_launch : hook_of(call)->after, call, false);
    awaited.queue = NULL;
    awaited.substitute = NULL;
}
