/* Launches a kernel on a stream, with its window attached in the way that the step asks for. */
#include "gpu.h"
#include "l2chase/host.h"

#include <math.h>
#include <string.h>

/* A launch normally starts and reports back within some tens of microseconds. It takes longer
 * when another context holds the GPU, which has then had the caches too. */
#define QUEUED_NS 250e3
#define SKEW 1e-3 /* far more than the host's clock and the GPU's differ in rate */

cudaStream_t gpu_stream(struct gpu *gpu, int index)
{
    if (!gpu->streams[index])
        gpu_check(cudaStreamCreateWithFlags(&gpu->streams[index], cudaStreamNonBlocking),
                  "to create a stream");
    return gpu->streams[index];
}

static cudaLaunchAttributeValue window_value(const struct window *window)
{
    static const enum cudaAccessProperty properties[] = {
        [ACCESS_NORMAL] = cudaAccessPropertyNormal,
        [ACCESS_STREAMING] = cudaAccessPropertyStreaming,
        [ACCESS_PERSISTING] = cudaAccessPropertyPersisting,
    };
    cudaLaunchAttributeValue value = {0};
    if (window)
        value.accessPolicyWindow = (struct cudaAccessPolicyWindow){
            ((struct gpu_buffer *)window->region.buffer)->base + window->region.offset,
            window->region.bytes, (float)window->hit_ratio, properties[window->hit],
            properties[window->miss]};
    return value;
}

/* NULL removes the stream's window. */
static bool set_stream_window(struct gpu *gpu, int index, const struct window *window)
{
    if (!window && !gpu->stream_has_window[index])
        return true;
    gpu->stream_has_window[index] = window != NULL;
    cudaLaunchAttributeValue value = window_value(window);
    return gpu_check(
        cudaStreamSetAttribute(gpu->streams[index], cudaLaunchAttributeAccessPolicyWindow, &value),
        "to set a stream's window");
}

/* The launch's window if it is attached in this way, else NULL. */
static const struct window *attached(const struct launch *launch, enum attach attach)
{
    const struct window *window = &launch->lane.window;
    return window->region.bytes > 0 && window->attach == attach ? window : NULL;
}

static bool enqueue(cudaStream_t stream, const struct launch *launch)
{
    cudaLaunchAttribute attributes[2];
    cudaLaunchConfig_t config = {.gridDim = {(unsigned)launch->blocks, 1, 1},
                                 .blockDim = {(unsigned)launch->threads, 1, 1},
                                 .dynamicSmemBytes = (size_t)launch->shared_bytes,
                                 .stream = stream,
                                 .attrs = attributes};
    if (launch->in_pairs)
        attributes[config.numAttrs++] = (cudaLaunchAttribute){
            .id = cudaLaunchAttributeClusterDimension, .val.clusterDim = {2, 1, 1}};
    if (attached(launch, ATTACH_LAUNCH))
        attributes[config.numAttrs++] = (cudaLaunchAttribute){
            .id = cudaLaunchAttributeAccessPolicyWindow, .val = window_value(&launch->lane.window)};
    void *arguments[] = {launch->job};
    return gpu_check(cudaLaunchKernelExC(&config, launch->kernel, arguments), "to launch a kernel");
}

static bool set_node_window(cudaGraph_t graph, const struct window *window)
{
    cudaGraphNode_t node = NULL;
    size_t count = 1;
    cudaLaunchAttributeValue value = window_value(window);
    return gpu_check(cudaGraphGetNodes(graph, &node, &count), "to read a graph") &&
           gpu_check(
               cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeAccessPolicyWindow, &value),
               "to set a graph node's window");
}

static bool build_graph(struct gpu *gpu, const struct launch *launch, cudaGraphExec_t *runnable)
{
    int index = launch->lane.stream;
    cudaStream_t stream = gpu->streams[index];
    if (!set_stream_window(gpu, index, attached(launch, ATTACH_CAPTURE)) ||
        !gpu_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal),
                   "to capture a graph"))
        return false;
    cudaGraph_t graph = NULL;
    bool ok = enqueue(stream, launch);
    ok = gpu_check(cudaStreamEndCapture(stream, &graph), "to capture a graph") && ok &&
         (!attached(launch, ATTACH_GRAPH) || set_node_window(graph, &launch->lane.window)) &&
         gpu_check(cudaGraphInstantiateWithFlags(runnable, graph, 0), "to instantiate a graph") &&
         set_stream_window(gpu, index, attached(launch, ATTACH_AROUND)) &&
         gpu_check(cudaGraphUpload(*runnable, stream), "to upload a graph") &&
         gpu_check(cudaStreamSynchronize(stream), "to upload a graph");
    return (!graph || gpu_check(cudaGraphDestroy(graph), "to destroy a graph")) && ok;
}

/* This also loads the kernel, which would otherwise look like a wait for the GPU. */
static bool configure(const struct launch *launch)
{
    return gpu_check(cudaFuncSetAttribute(launch->kernel,
                                          cudaFuncAttributePreferredSharedMemoryCarveout,
                                          launch->carveout_pct),
                     "to load a kernel") &&
           (launch->shared_bytes == 0 ||
            gpu_check(cudaFuncSetAttribute(launch->kernel,
                                           cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           launch->shared_bytes),
                      "to reserve shared memory"));
}

static struct block_summary summarise(const struct block_report *blocks, int count)
{
    uint64_t start_ns = UINT64_MAX;
    uint64_t end_ns = 0;
    struct block_summary summary = {0};
    for (const struct block_report *block = blocks; block < blocks + count; block++) {
        if (block->end_ns == 0)
            continue;
        start_ns = block->start_ns < start_ns ? block->start_ns : start_ns;
        end_ns = block->end_ns > end_ns ? block->end_ns : end_ns;
        summary.end_ns = end_ns;
        summary.elapsed_ns = (double)(end_ns - start_ns);
        summary.longest_cycles = fmax(summary.longest_cycles, block->longest_cycles);
    }
    return summary;
}

static bool run(struct gpu *gpu, const struct launch *launch, cudaGraphExec_t graph,
                struct block_summary *summary)
{
    cudaStream_t stream = gpu->streams[launch->lane.stream];
    int reports = launch->blocks < MAX_BLOCKS ? launch->blocks : MAX_BLOCKS;
    memset(gpu->mailbox->blocks, 0, (size_t)reports * sizeof *gpu->mailbox->blocks);
    double start_ns = host_now_ns();
    if (!(graph ? gpu_check(cudaGraphLaunch(graph, stream), "to launch a graph")
                : enqueue(stream, launch)))
        return false;
    if (launch->lane.overlaps_next) {
        gpu->background = stream;
        return true;
    }
    if (!gpu_check(cudaStreamSynchronize(stream), "while a kernel ran"))
        return false;
    double waited_ns = host_now_ns() - start_ns;
    *summary = summarise(gpu->mailbox->blocks, reports);
    gpu->device.disturbed |=
        waited_ns - summary->elapsed_ns > QUEUED_NS + SKEW * summary->elapsed_ns;
    cudaStream_t background = gpu->background;
    gpu->background = NULL;
    if (!background)
        return true;
    if (!gpu_check(cudaStreamSynchronize(background), "while a kernel ran"))
        return false;
    /* Reports that earlier launches left there are older, and do not matter. */
    uint64_t end_ns = summarise(gpu->mailbox->background_blocks, MAX_BLOCKS).end_ns;
    gpu->device.ran_apart = end_ns + (uint64_t)(0.75 * summary->elapsed_ns) < summary->end_ns;
    return true;
}

bool gpu_prepare(struct gpu *gpu, const struct launch *launch)
{
    return gpu_stream(gpu, launch->lane.stream) && configure(launch);
}

bool gpu_launch(struct gpu *gpu, const struct launch *launch, struct block_summary *summary)
{
    const struct window *window = &launch->lane.window;
    bool has_window = window->region.bytes > 0;
    gpu->may_have_pinned |= has_window;
    *summary = (struct block_summary){0};
    if (!gpu_prepare(gpu, launch))
        return false;
    if (!has_window || window->attach == ATTACH_STREAM || window->attach == ATTACH_LAUNCH)
        return set_stream_window(gpu, launch->lane.stream, attached(launch, ATTACH_STREAM)) &&
               run(gpu, launch, NULL, summary);
    cudaGraphExec_t graph = NULL;
    bool ok = build_graph(gpu, launch, &graph) && run(gpu, launch, graph, summary);
    return (!graph || gpu_check(cudaGraphExecDestroy(graph), "to destroy a graph")) && ok;
}
