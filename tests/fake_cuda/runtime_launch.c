/* The runtime's streams, graphs and launches. A kernel runs at once, under the window of its
 * launch or graph node, or else under that of the stream which launched or captured it. */
#include "stand_in.h"

#include <stdlib.h>
#include <string.h>

/* Opens a call that works on a handle, and declares what the handle stands for. */
#define ENTER_WITH(name, kind, handle)                                                             \
    ENTER();                                                                                       \
    struct held *const name = held_find(kind, handle);                                             \
    if (!(name))                                                                                   \
    return cudaErrorInvalidResourceHandle

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    ENTER();
    (void)flags;
    *pStream = (cudaStream_t)held_add(HELD_STREAM);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return held_release(__func__, HELD_STREAM, stream);
}

static cudaError_t run(const struct fake_launch *launches, size_t count)
{
    struct fake_gpu *gpu = machine_gpu();
    machine_spend_ns(count ? gpu->profile.launch_ns + gpu->slice_ns : 0);
    for (const struct fake_launch *launch = launches; launch < launches + count; launch++) {
        if (launch->window.num_bytes > 0) {
            gpu->last_window = launch->window;
            gpu->last_attach = launch->attach;
        }
        if (gpu->launch_error != cudaSuccess)
            return gpu->launch_error;
        launch->kernel->run(launch);
    }
    return cudaSuccess;
}

static void append_launches(struct held *to, const struct fake_launch *launches, size_t count)
{
    to->launches = reallocarray(to->launches, to->launch_count + count + 1, sizeof *launches);
    if (!to->launches)
        abort();
    for (size_t i = 0; i < count; i++)
        to->launches[to->launch_count++] = launches[i];
}

static cudaError_t run_held_back(struct held *queue)
{
    size_t count = queue->launch_count;
    queue->launch_count = 0;
    return queue->is_capturing ? machine_misuse("a wait for a capturing stream")
           : count             ? run(queue->launches, count)
                               : cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    ENTER_WITH(queue, HELD_STREAM, stream);
    cudaError_t error = run_held_back(queue);
    return error == cudaSuccess ? cudaErrorNotReady : error;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    ENTER_WITH(queue, HELD_STREAM, stream);
    kernels_end();
    if (queue->copies_end_ns > machine_ns())
        machine_spend_ns(queue->copies_end_ns - machine_ns());
    if ((machine_gpu()->flags & cudaDeviceScheduleMask) != cudaDeviceScheduleSpin)
        machine->cycles +=
            machine->call_count % 3 ? 0 : machine_gpu()->profile.wake_ns * FAKE_MHZ / 1000;
    return run_held_back(queue);
}

static cudaError_t take_window(struct cudaAccessPolicyWindow *window, cudaLaunchAttributeID id,
                               const cudaLaunchAttributeValue *value)
{
    *window = value->accessPolicyWindow;
    if (id != cudaLaunchAttributeAccessPolicyWindow || machine_gpu()->profile.capability < 80 ||
        window->num_bytes > 2 * machine_gpu()->profile.l2_bytes ||
        window->missProp == cudaAccessPropertyPersisting ||
        !(window->hitRatio >= 0 && window->hitRatio <= 1) ||
        (window->num_bytes > 0 && !held_memory_at(window->base_ptr, window->num_bytes)))
        return machine_misuse("a window that CUDA refuses");
    return cudaSuccess;
}

cudaError_t cudaStreamSetAttribute(cudaStream_t hStream, cudaStreamAttrID attr,
                                   const cudaStreamAttrValue *value)
{
    ENTER_WITH(queue, HELD_STREAM, hStream);
    return take_window(&queue->window, attr, value);
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
    ENTER();
    bool is_size = attr == cudaFuncAttributeMaxDynamicSharedMemorySize;
    if (!func || value < 0 || value > (is_size ? FAKE_SHARED_BYTES : 100))
        return machine_misuse("a kernel's attribute out of range");
    if (is_size)
        ((struct kernel *)func)->allowed_shared_bytes = value;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *clusterSize, const void *func,
                                                 const cudaLaunchConfig_t *launchConfig)
{
    ENTER();
    if (launchConfig->dynamicSmemBytes >
        (size_t)((const struct kernel *)func)->allowed_shared_bytes)
        return machine_misuse("a question about a launch that cannot run");
    *clusterSize = FAKE_CLUSTER_BLOCKS;
    return cudaSuccess;
}

static bool can_run(const struct fake_launch *launch, bool in_pairs)
{
    const struct kernel *kernel = launch->kernel;
    int capability = in_pairs ? 90 : mode_infos[kernel->mode].least_capability;
    return launch->blocks > 0 && machine_code_capability() >= capability &&
           machine_code_capability() >= kernel->least_capability &&
           launch->shared_bytes <= (size_t)kernel->allowed_shared_bytes &&
           in_pairs == (kernel->memory == MEMORY_CLUSTER) && !(in_pairs && launch->blocks % 2);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args)
{
    ENTER_WITH(queue, HELD_STREAM, config->stream);
    struct fake_launch launch = {func,
                                 .blocks = config->gridDim.x,
                                 .threads = config->blockDim.x,
                                 .shared_bytes = config->dynamicSmemBytes,
                                 .window = queue->window,
                                 .attach = queue->is_capturing ? ATTACH_CAPTURE : ATTACH_STREAM};
    memcpy(&launch.job, args[0], launch.kernel->job_bytes);
    bool in_pairs = false;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == cudaLaunchAttributeClusterDimension)
            in_pairs = attribute->val.clusterDim.x == FAKE_CLUSTER_BLOCKS;
        else if (take_window(&launch.window, attribute->id, &attribute->val) == cudaSuccess)
            launch.attach = ATTACH_LAUNCH;
    }
    if (!can_run(&launch, in_pairs))
        return machine_misuse("a launch that this GPU cannot run");
    if (!queue->is_capturing &&
        !(launch.kernel->waits_for_chase && machine_gpu()->profile.holds_launches_back))
        return run(&launch, 1);
    append_launches(queue, &launch, 1);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    ENTER_WITH(queue, HELD_STREAM, stream);
    (void)mode;
    queue->is_capturing = true;
    return cudaSuccess;
}

/* It ends the capture also when it fails. */
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    struct held *queue = held_find(HELD_STREAM, stream);
    if (!queue || !queue->is_capturing)
        return machine_misuse("the end of no capture");
    size_t count = queue->launch_count;
    queue->is_capturing = false;
    queue->launch_count = 0;
    ENTER();
    struct held *graph = held_add(HELD_GRAPH);
    append_launches(graph, queue->launches, count);
    *pGraph = (cudaGraph_t)graph;
    return cudaSuccess;
}

/* Only a graph of one node is asked, and both have the same handle. */
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes)
{
    ENTER_WITH(held, HELD_GRAPH, graph);
    *numNodes = held->launch_count;
    nodes[0] = (cudaGraphNode_t)held;
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t hNode, cudaKernelNodeAttrID attr,
                                            const cudaKernelNodeAttrValue *value)
{
    ENTER_WITH(node, HELD_GRAPH, hNode);
    node->launches->attach = ATTACH_GRAPH;
    return take_window(&node->launches->window, attr, value);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    ENTER_WITH(held, HELD_GRAPH, graph);
    if (flags || held->launch_count == 0)
        return machine_misuse("an empty graph");
    struct held *runnable = held_add(HELD_RUNNABLE);
    append_launches(runnable, held->launches, held->launch_count);
    *pGraphExec = (cudaGraphExec_t)runnable;
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    ENTER_WITH(runnable, HELD_RUNNABLE, graphExec);
    return held_find(HELD_STREAM, stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    ENTER_WITH(runnable, HELD_RUNNABLE, graphExec);
    return held_find(HELD_STREAM, stream) ? run(runnable->launches, runnable->launch_count)
                                          : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return held_release(__func__, HELD_GRAPH, graph);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    return held_release(__func__, HELD_RUNNABLE, graphExec);
}
