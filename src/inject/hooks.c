/* The library's entry, and what it makes of each call that the program makes to the driver.
 *
 * One lock covers every hook. A free, or the start of a capture, therefore waits while the tuner
 * uses the GPU, and the tuner knows of it before it takes effect. */
#include "base/error.h"
#include "cupti.h"
#include "own_settings.h"
#include "step.h"
#include "streams.h"
#include "tuner.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct hook {
    const char *name; /* without the suffix for per-thread streams */
    void (*before)(const struct cupti_call *);
    void (*after)(const struct cupti_call *);
    bool is_launch;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_off;
static struct allocations allocations;
static int captures, limit_calls; /* that are under way */

static _Thread_local bool is_inside; /* a hook, whose own calls to the driver come back here */
static _Thread_local bool has_thread_streams; /* in this call, stream 0 is the thread's own */
static _Thread_local bool is_counted;         /* this thread's launch, as under way */
static _Thread_local bool was_capturing;
static _Thread_local size_t limit_before;

static bool has_succeeded(const struct cupti_call *call)
{
    return *call->result == CUDA_SUCCESS;
}

static CUstream stream_of(CUstream given)
{
    return given ? given : has_thread_streams ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* Asking about a stream is the one call that never disturbs a capture. */
static bool is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return captures > 0 && stream != CU_STREAM_LEGACY &&
           cuda_driver()->cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void pass_launch(const struct cupti_call *call, struct launch launch, const unsigned grid[3])
{
    launch.stream = stream_of(launch.stream);
    if (is_capturing(launch.stream))
        return;
    own_settings_note_kernel(launch.call.name);
    launch.context_id = call->context_id;
    launch.token = step_token(launch.graph ? (void *)launch.graph : launch.call.kernel, grid);
    launch.may_use_cuda = captures == 0 && limit_calls == 0;
    if (call->has_returned)
        tuner_after_launch(&launch);
    else
        tuner_before_launch(&launch);
}

struct launch_arguments {
    void *kernel;
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    void **arguments;
    void **extra; /* a cooperative launch ends before this */
};

static void pass_kernel(const struct cupti_call *call, void **extra)
{
    const struct launch_arguments *given = call->arguments;
    pass_launch(
        call,
        (struct launch){.stream = given->stream,
                        .call = {given->kernel, given->arguments, extra, call->kernel_name}},
        given->grid);
}

static void on_kernel(const struct cupti_call *call)
{
    pass_kernel(call, ((const struct launch_arguments *)call->arguments)->extra);
}

static void on_cooperative_kernel(const struct cupti_call *call)
{
    pass_kernel(call, NULL);
}

static void on_configured_kernel(const struct cupti_call *call)
{
    const struct {
        const CUlaunchConfig *config;
        void *kernel, **arguments, **extra;
    } *given = call->arguments;
    const CUlaunchConfig *config = given->config;
    if (!config)
        return;
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
            own_settings_note_window(&config->attrs[i].value.accessPolicyWindow);
    pass_launch(
        call,
        (struct launch){.stream = config->hStream,
                        .call = {given->kernel, given->arguments, given->extra, call->kernel_name}},
        (const unsigned[]){config->gridDimX, config->gridDimY, config->gridDimZ});
}

static void on_graph(const struct cupti_call *call)
{
    const struct {
        CUgraphExec graph;
        CUstream stream;
    } *given = call->arguments;
    if (given->graph)
        pass_launch(call, (struct launch){.stream = given->stream, .graph = given->graph},
                    (const unsigned[3]){0});
}

static void after_instantiate(const struct cupti_call *call)
{
    const struct {
        CUgraphExec *executable;
        CUgraph graph;
    } *given = call->arguments;
    if (has_succeeded(call))
        arguments_note_graph(&allocations, *given->executable, given->graph);
}

struct alloc_arguments {
    CUdeviceptr *address;
    size_t bytes;
};

/* It only waits for the lock, and so until the tuner has given back what it borrowed. */
static void before_alloc(const struct cupti_call *call)
{
    (void)call;
}

static void after_alloc(const struct cupti_call *call)
{
    const struct alloc_arguments *given = call->arguments;
    if (has_succeeded(call))
        allocations_add(&allocations, *given->address, given->bytes, call->context_id);
}

static void after_pitched_alloc(const struct cupti_call *call)
{
    const struct {
        CUdeviceptr *address;
        size_t *pitch, width, height;
    } *given = call->arguments;
    if (has_succeeded(call))
        allocations_add(&allocations, *given->address, *given->pitch * given->height,
                        call->context_id);
}

/* Under a capture it would be a graph's memory, which is mapped only while the graph needs it. */
static void after_async_alloc(const struct cupti_call *call)
{
    if (captures == 0)
        after_alloc(call);
}

static void forget(uint64_t from, uint64_t to)
{
    allocations_remove(&allocations, from, to);
    tuner_forget_memory(from, to);
}

static void before_free(const struct cupti_call *call)
{
    const struct allocation *freed =
        allocations_find(&allocations, *(const CUdeviceptr *)call->arguments);
    if (freed)
        forget(freed->from, freed->to);
}

struct mapping_arguments {
    CUdeviceptr address;
    size_t bytes;
    const CUmemAccessDesc *grants; /* only those of cuMemSetAccess go on to these */
    size_t grant_count;
};

static void before_unmap(const struct cupti_call *call)
{
    const struct mapping_arguments *given = call->arguments;
    forget(given->address, given->address + given->bytes);
}

static bool only_grants(const struct mapping_arguments *given)
{
    bool grants = given->grants != NULL;
    for (size_t i = 0; grants && i < given->grant_count; i++)
        grants = given->grants[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return grants;
}

static void before_set_access(const struct cupti_call *call)
{
    if (!only_grants(call->arguments))
        before_unmap(call);
}

/* Mapped memory can be read only from here on. */
static void after_set_access(const struct cupti_call *call)
{
    const struct mapping_arguments *given = call->arguments;
    if (has_succeeded(call) && only_grants(given))
        allocations_add(&allocations, given->address, given->bytes, 0);
}

static CUstream first_stream(const struct cupti_call *call)
{
    return stream_of(*(const CUstream *)call->arguments);
}

static void before_begin_capture(const struct cupti_call *call)
{
    (void)call;
    captures++;
}

static void after_begin_capture(const struct cupti_call *call)
{
    captures -= !has_succeeded(call);
}

static void before_end_capture(const struct cupti_call *call)
{
    was_capturing = is_capturing(first_stream(call));
}

/* Some failures end the capture and some do not, so the stream is asked. */
static void after_end_capture(const struct cupti_call *call)
{
    captures -= was_capturing && !is_capturing(first_stream(call));
}

static void before_destroy_stream(const struct cupti_call *call)
{
    streams_forget(first_stream(call));
}

/* Of a stream or of a graph's node. */
static void before_set_attribute(const struct cupti_call *call)
{
    const struct {
        void *owner;
        CUlaunchAttributeID attribute;
        const CUlaunchAttributeValue *value;
    } *given = call->arguments;
    if (given->attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW && given->value)
        own_settings_note_window(&given->value->accessPolicyWindow);
}

struct limit_arguments {
    CUlimit limit;
    size_t bytes;
};

static void before_set_limit(const struct cupti_call *call)
{
    const struct limit_arguments *given = call->arguments;
    limit_calls++;
    if (given->limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE &&
        cuda_driver()->cuCtxGetLimit(&limit_before, given->limit) == CUDA_SUCCESS)
        limit_before = tuner_hide_set_aside(call->context_id, limit_before);
}

static void after_set_limit(const struct cupti_call *call)
{
    const struct limit_arguments *given = call->arguments;
    limit_calls--;
    if (given->limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE && has_succeeded(call)) {
        own_settings_note_limit(limit_before, given->bytes);
        tuner_note_set_aside(call->context_id);
    }
}

static void before_reset(const struct cupti_call *call)
{
    (void)call;
    own_settings_note_reset();
}

/* A program that saves the limit to restore it later must not save ours. */
static void after_get_limit(const struct cupti_call *call)
{
    const struct {
        size_t *bytes;
        CUlimit limit;
    } *given = call->arguments;
    if (given->limit == CU_LIMIT_PERSISTING_L2_CACHE_SIZE && has_succeeded(call))
        *given->bytes = tuner_hide_set_aside(call->context_id, *given->bytes);
}

static const struct hook hooks[] = {
    {"cuLaunchKernel", on_kernel, on_kernel, true},
    {"cuLaunchCooperativeKernel", on_cooperative_kernel, on_cooperative_kernel, true},
    {"cuLaunchKernelEx", on_configured_kernel, on_configured_kernel, true},
    {"cuGraphLaunch", on_graph, on_graph, true},
    {"cuGraphInstantiate", NULL, after_instantiate, false},
    {"cuGraphInstantiate_v2", NULL, after_instantiate, false},
    {"cuGraphInstantiateWithFlags", NULL, after_instantiate, false},
    {"cuGraphInstantiateWithParams", NULL, after_instantiate, false},
    {"cuMemAlloc_v2", before_alloc, after_alloc, false},
    {"cuMemAllocPitch_v2", before_alloc, after_pitched_alloc, false},
    {"cuMemAllocAsync", before_alloc, after_async_alloc, false},
    {"cuMemAllocFromPoolAsync", before_alloc, after_async_alloc, false},
    {"cuMemFree_v2", before_free, NULL, false},
    {"cuMemFreeAsync", before_free, NULL, false},
    {"cuMemUnmap", before_unmap, NULL, false},
    {"cuMemSetAccess", before_set_access, after_set_access, false},
    {"cuStreamBeginCapture", before_begin_capture, after_begin_capture, false},
    {"cuStreamBeginCapture_v2", before_begin_capture, after_begin_capture, false},
    {"cuStreamBeginCaptureToGraph", before_begin_capture, after_begin_capture, false},
    {"cuStreamEndCapture", before_end_capture, after_end_capture, false},
    {"cuStreamDestroy", before_destroy_stream, NULL, false},
    {"cuStreamDestroy_v2", before_destroy_stream, NULL, false},
    {"cuStreamSetAttribute", before_set_attribute, NULL, false},
    {"cuGraphKernelNodeSetAttribute", before_set_attribute, NULL, false},
    {"cuCtxSetLimit", before_set_limit, after_set_limit, false},
    {"cuCtxResetPersistingL2Cache", before_reset, NULL, false},
    {"cuMemCreate", before_alloc, NULL, false},
    {"cuCtxGetLimit", NULL, after_get_limit, false},
};

static struct {
    const struct hook *hook;
    bool has_thread_streams;
} calls[CUPTI_MOST_CALLS];

static bool wants(uint32_t id, const char *name)
{
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++) {
        size_t length = strlen(hook->name);
        if (strncmp(name, hook->name, length) == 0 &&
            (!name[length] || strcmp(name + length, "_ptsz") == 0)) {
            calls[id].hook = hook;
            calls[id].has_thread_streams = name[length] != '\0';
        }
    }
    return calls[id].hook != NULL;
}

/* False if the launch is to go on without the lock. */
static bool take_lock(bool starts_launch)
{
    while (starts_launch && pthread_mutex_trylock(&lock) != 0) {
        if (streams_let_launch_pass())
            return false;
        sched_yield();
    }
    return starts_launch || pthread_mutex_lock(&lock) == 0;
}

/* The thread is the program's, and gets back its errno and its floating-point state. Traps are held
 * off meanwhile, since a program that traps on NaN would die of ours. */
static void run_hook(void (*run)(const struct cupti_call *), const struct cupti_call *call,
                     bool starts_launch)
{
    if (!take_lock(starts_launch))
        return;
    int found_errno = errno;
    fenv_t found_environment;
    feholdexcept(&found_environment);
    is_inside = true;
    if (!tuner_has_left())
        run(call);
    streams_count_launches_under_way(starts_launch);
    bool leaves = tuner_has_left() && !atomic_exchange(&is_off, true);
    pthread_mutex_unlock(&lock);
    if (leaves)
        cupti_leave(call->has_returned && tuner_has_left_gpu_idle());
    is_inside = false;
    fesetenv(&found_environment);
    errno = found_errno;
}

static void on_call(void *user, int domain, uint32_t id, const struct cupti_call *call)
{
    (void)user, (void)domain;
    const struct hook *hook = is_off || is_inside || id >= CUPTI_MOST_CALLS ? NULL : calls[id].hook;
    if (!hook)
        return;
    has_thread_streams = calls[id].has_thread_streams;
    if (hook->is_launch && !call->has_returned)
        is_counted = !tuner_ignores(call->context_id);
    if (hook->is_launch && !is_counted)
        return;
    if (hook->is_launch && call->has_returned)
        streams_count_launches_under_way(-1);
    if (!call->has_returned && hook->before)
        run_hook(hook->before, call, hook->is_launch);
    if (call->has_returned && hook->after && (!hook->is_launch || tuner_wants_launch_ends()))
        run_hook(hook->after, call, false);
}

/* CUDA does not work in the child of a fork, and the lock's holder is not there. */
static void turn_off(void)
{
    is_off = true;
}

/* The driver calls this when the process starts CUDA, as CUDA_INJECTION64_PATH names the library.
 */
int InitializeInjection(void)
{
    const char *delay_ms = getenv(MESSAGE_DELAY_VARIABLE);
    tuner_start(&allocations, delay_ms ? 1e6 * (double)strtoull(delay_ms, NULL, 10) : 0);
    if (!message_send(NOTE_WATCHING, "%s", ""))
        return 1;
    pthread_atfork(NULL, NULL, turn_off);
    if (!cupti_subscribe(wants, on_call))
        message_send(NOTE_DECLINED, "%s", error_text());
    error_clear();
    return 1;
}
