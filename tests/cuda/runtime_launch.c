/* The runtime's streams, graphs and launches. A kernel runs at once, under the window of its
 * launch or graph node, or else under that of the stream which launched or captured it. */
#include "stand_in.h"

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

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    ENTER_WITH(queue, HELD_STREAM, stream);
    return queue->is_capturing ? machine_misuse("a wait for a capturing stream") : cudaSuccess;
}

static cudaError_t take_window(struct cudaAccessPolicyWindow *window, cudaLaunchAttributeID id,
                               const cudaLaunchAttributeValue *value)
{
    *window = value->accessPolicyWindow;
    if (id != cudaLaunchAttributeAccessPolicyWindow || machine_gpu()->capability < 80 ||
        window->num_bytes > FAKE_MAX_WINDOW_BYTES ||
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

static cudaError_t run(const struct fake_launch *launch)
{
    struct fake_gpu *gpu = machine_gpu();
    if (launch->window.num_bytes > 0) {
        gpu->last_window = launch->window;
        gpu->last_attach = launch->attach;
    }
    if (gpu->launch_error == cudaSuccess)
        launch->kernel->run(launch);
    return gpu->launch_error;
}

static bool can_run(const struct fake_launch *launch, bool in_pairs)
{
    const struct kernel *kernel = launch->kernel;
    int capability = in_pairs ? 90 : mode_infos[kernel->mode].least_capability;
    return launch->blocks > 0 && machine_gpu()->capability >= capability &&
           launch->shared_bytes <= (size_t)kernel->allowed_shared_bytes &&
           in_pairs == (kernel->memory == MEMORY_CLUSTER) && !(in_pairs && launch->blocks % 2);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args)
{
    ENTER_WITH(queue, HELD_STREAM, config->stream);
    struct fake_launch launch = {func, .blocks = config->gridDim.x,
                                 .shared_bytes = config->dynamicSmemBytes, .window = queue->window,
                                 .attach = queue->is_capturing ? ATTACH_CAPTURE : ATTACH_STREAM};
    memcpy(&launch.job, args[0], launch.kernel->job_bytes);
    bool in_pairs = false;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == cudaLaunchAttributeClusterDimension)
            in_pairs = attribute->val.clusterDim.x == 2;
        else if (take_window(&launch.window, attribute->id, &attribute->val) == cudaSuccess)
            launch.attach = ATTACH_LAUNCH;
    }
    if (!can_run(&launch, in_pairs))
        return machine_misuse("a launch that this GPU cannot run");
    queue->launch = launch;
    return queue->is_capturing ? cudaSuccess : run(&launch);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    ENTER_WITH(queue, HELD_STREAM, stream);
    (void)mode;
    queue->is_capturing = true;
    queue->launch.kernel = NULL;
    return cudaSuccess;
}

/* It ends the capture also when it fails. */
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    struct held *queue = held_find(HELD_STREAM, stream);
    if (!queue || !queue->is_capturing)
        return machine_misuse("the end of no capture");
    queue->is_capturing = false;
    ENTER();
    struct held *graph = held_add(HELD_GRAPH);
    graph->launch = queue->launch;
    *pGraph = (cudaGraph_t)graph;
    return cudaSuccess;
}

/* A graph has at most one node, and both have the same handle. */
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes)
{
    ENTER_WITH(held, HELD_GRAPH, graph);
    *numNodes = held->launch.kernel != NULL;
    nodes[0] = (cudaGraphNode_t)held;
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t hNode, cudaKernelNodeAttrID attr,
                                            const cudaKernelNodeAttrValue *value)
{
    ENTER_WITH(node, HELD_GRAPH, hNode);
    node->launch.attach = ATTACH_GRAPH;
    return take_window(&node->launch.window, attr, value);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    ENTER_WITH(held, HELD_GRAPH, graph);
    if (flags || !held->launch.kernel)
        return machine_misuse("an empty graph");
    struct held *runnable = held_add(HELD_RUNNABLE);
    runnable->launch = held->launch;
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
    return held_find(HELD_STREAM, stream) ? run(&runnable->launch) : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return held_release(__func__, HELD_GRAPH, graph);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    return held_release(__func__, HELD_RUNNABLE, graphExec);
}
