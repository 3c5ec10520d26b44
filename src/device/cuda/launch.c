/* Launches a kernel on a stream, with its window attached in the way that the step asks for. */
#include "base/host.h"
#include "base/units.h"
#include "cuda_device.h"

#include <math.h>
#include <string.h>

cudaStream_t cuda_stream(struct gpu *gpu, int index)
{
    if (!gpu->streams[index])
        cuda_check(cudaStreamCreateWithFlags(&gpu->streams[index], cudaStreamNonBlocking),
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
    return cuda_check(
        cudaStreamSetAttribute(gpu->streams[index], cudaLaunchAttributeAccessPolicyWindow, &value),
        "to set a stream's window");
}

/* The launch's window if it is attached in this way, else NULL. */
static const struct window *attached(const struct launch *launch, enum attach attach)
{
    const struct window *window = &launch->lane.window;
    return window->region.bytes > 0 && window->attach == attach ? window : NULL;
}

static cudaLaunchConfig_t shape_of(const struct launch *launch)
{
    return (cudaLaunchConfig_t){.gridDim = {(unsigned)launch->blocks, 1, 1},
                                .blockDim = {(unsigned)launch->threads, 1, 1},
                                .dynamicSmemBytes = (size_t)launch->shared_bytes};
}

static bool enqueue(cudaStream_t stream, const struct launch *launch)
{
    cudaLaunchAttribute attributes[2];
    cudaLaunchConfig_t config = shape_of(launch);
    unsigned cluster_blocks = launch->in_pairs ? 2 : (unsigned)launch->cluster_blocks;
    config.stream = stream;
    config.attrs = attributes;
    if (cluster_blocks > 0)
        attributes[config.numAttrs++] = (cudaLaunchAttribute){
            .id = cudaLaunchAttributeClusterDimension, .val.clusterDim = {cluster_blocks, 1, 1}};
    if (attached(launch, ATTACH_LAUNCH))
        attributes[config.numAttrs++] = (cudaLaunchAttribute){
            .id = cudaLaunchAttributeAccessPolicyWindow, .val = window_value(&launch->lane.window)};
    void *arguments[] = {launch->job};
    return cuda_check(cudaLaunchKernelExC(&config, launch->kernel, arguments),
                      "to launch a kernel");
}

static bool set_node_window(cudaGraph_t graph, const struct window *window)
{
    cudaGraphNode_t node = NULL;
    size_t count = 1;
    cudaLaunchAttributeValue value = window_value(window);
    return cuda_check(cudaGraphGetNodes(graph, &node, &count), "to read a graph") &&
           cuda_check(
               cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeAccessPolicyWindow, &value),
               "to set a graph node's window");
}

static bool build_graph(struct gpu *gpu, const struct launch *launch, size_t count,
                        cudaGraphExec_t *runnable)
{
    int index = launch->lane.stream;
    cudaStream_t stream = gpu->streams[index];
    if (!set_stream_window(gpu, index, attached(launch, ATTACH_CAPTURE)) ||
        !cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal),
                    "to capture a graph"))
        return false;
    cudaGraph_t graph = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = enqueue(stream, &launch[i]);
    ok = cuda_check(cudaStreamEndCapture(stream, &graph), "to capture a graph") && ok &&
         (!attached(launch, ATTACH_GRAPH) || set_node_window(graph, &launch->lane.window)) &&
         cuda_check(cudaGraphInstantiateWithFlags(runnable, graph, 0), "to instantiate a graph") &&
         set_stream_window(gpu, index, attached(launch, ATTACH_AROUND)) &&
         cuda_check(cudaGraphUpload(*runnable, stream), "to upload a graph") &&
         cuda_check(cudaStreamSynchronize(stream), "to upload a graph");
    return (!graph || cuda_check(cudaGraphDestroy(graph), "to destroy a graph")) && ok;
}

/* This also loads the kernel, which would otherwise look like a wait for the GPU. */
static bool configure(const struct launch *launch)
{
    return cuda_check(cudaFuncSetAttribute(launch->kernel,
                                           cudaFuncAttributePreferredSharedMemoryCarveout,
                                           launch->carveout_pct),
                      "to load a kernel") &&
           (launch->shared_bytes == 0 ||
            cuda_check(cudaFuncSetAttribute(launch->kernel,
                                            cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            launch->shared_bytes),
                       "to reserve shared memory"));
}

bool cuda_fit_cluster(struct launch *launch)
{
    cudaLaunchConfig_t config = shape_of(launch);
    int most = 0;
    if (!configure(launch) ||
        !cuda_check(cudaOccupancyMaxPotentialClusterSize(&most, launch->kernel, &config),
                    "to size a cluster"))
        return false;
    while (launch->cluster_blocks > most)
        launch->cluster_blocks /= 2;
    return launch->cluster_blocks >= 2 ||
           failure(STATUS_DEVICE, "this GPU runs no cluster of two SMs; choose device memory");
}

struct block_summary cuda_summarise(const struct block_report *blocks, int count)
{
    uint64_t start_ns = UINT64_MAX;
    uint64_t end_ns = 0;
    struct block_summary summary = {0};
    for (const struct block_report *block = blocks; block < blocks + count; block++) {
        if (block->end_ns == 0)
            continue;
        start_ns = block->start_ns < start_ns ? block->start_ns : start_ns;
        end_ns = block->end_ns > end_ns ? block->end_ns : end_ns;
        summary.start_ns = start_ns;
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
    if (launch->before && !launch->before(gpu, launch->context))
        return false;
    size_t report_bytes = (size_t)reports * sizeof *gpu->mailbox->blocks;
    memset(gpu->mailbox->blocks, 0, report_bytes);
    if (launch->lane.overlaps_next)
        memset(gpu->mailbox->background_blocks, 0, report_bytes);
    double start_ns = host_now_ns();
    if (!(graph ? cuda_check(cudaGraphLaunch(graph, stream), "to launch a graph")
                : enqueue(stream, launch)))
        return false;
    if (launch->lane.overlaps_next) {
        /* Windows' driver holds a launch back until something asks about it. */
        cudaError_t state = cudaStreamQuery(stream);
        gpu->background = stream;
        gpu->background_reports = reports;
        return state == cudaErrorNotReady || cuda_check(state, "to start a kernel");
    }
    if (!cuda_check(cudaStreamSynchronize(stream), "while a kernel ran"))
        return false;
    double waited_ns = host_now_ns() - start_ns;
    *summary = cuda_summarise(gpu->mailbox->blocks, reports);
    summary->waited_ns = waited_ns;
    if (summary->end_ns)
        cuda_judge_wait(gpu, waited_ns, summary->elapsed_ns);

    cudaStream_t background = gpu->background;
    gpu->background = NULL;
    if (!background)
        return true;
    if (!cuda_check(cudaStreamSynchronize(background), "while a kernel ran"))
        return false;
    struct block_summary other =
        cuda_summarise(gpu->mailbox->background_blocks, gpu->background_reports);
    double both_ns = (double)(int64_t)(min_u64(other.end_ns, summary->end_ns) -
                                       (other.start_ns > summary->start_ns ? other.start_ns
                                                                           : summary->start_ns));
    gpu->device.ran_apart |= other.end_ns && both_ns < 0.25 * summary->elapsed_ns;
    return true;
}

bool cuda_launch(struct gpu *gpu, const struct launch *launch, struct block_summary *summary)
{
    const struct window *window = &launch->lane.window;
    bool has_window = window->region.bytes > 0;
    gpu->may_have_pinned |= has_window;
    *summary = (struct block_summary){0};
    if (!cuda_stream(gpu, launch->lane.stream) || !configure(launch))
        return false;
    if (!has_window || window->attach == ATTACH_STREAM || window->attach == ATTACH_LAUNCH)
        return set_stream_window(gpu, launch->lane.stream, attached(launch, ATTACH_STREAM)) &&
               run(gpu, launch, NULL, summary);
    cudaGraphExec_t graph = NULL;
    bool ok = build_graph(gpu, launch, 1, &graph) && run(gpu, launch, graph, summary);
    return (!graph || cuda_check(cudaGraphExecDestroy(graph), "to destroy a graph")) && ok;
}

bool cuda_launch_all(struct gpu *gpu, const struct launch *launches, size_t count,
                     double *waited_ns)
{
    gpu->may_have_pinned |= launches->lane.window.region.bytes > 0;
    struct block_summary summary = {0};
    cudaGraphExec_t graph = NULL;
    bool ok = cuda_stream(gpu, launches->lane.stream) &&
              build_graph(gpu, launches, count, &graph) && run(gpu, launches, graph, &summary);
    *waited_ns = summary.waited_ns;
    return (!graph || cuda_check(cudaGraphExecDestroy(graph), "to destroy a graph")) && ok;
}

bool cuda_read_back(struct gpu *gpu, const void *from, size_t bytes)
{
    return cuda_check(cudaMemcpyAsync(gpu->mailbox->words, from, bytes, cudaMemcpyDeviceToHost,
                                      gpu->streams[0]),
                      "to read timings") &&
           cuda_check(cudaStreamSynchronize(gpu->streams[0]), "to read timings");
}
