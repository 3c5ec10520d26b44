/* The driver's calls, as far as l2chase and the test program make them. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
// NOLINTBEGIN(readability-non-const-parameter)
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "gpu.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Reports the call around its body, which may set `result`. The arguments are all of a word. */
#define TRACED(name, kernel, arguments, body)                                                      \
    CUresult result = CUDA_SUCCESS;                                                                \
    fake_trace(name, arguments, NULL, kernel);                                                     \
    body;                                                                                          \
    fake_trace(name, arguments, &result, kernel);                                                  \
    return result
#define WORDS(...) ((const uintptr_t[]){__VA_ARGS__})
#define ANSWER(place, value) return *(place) = (value), CUDA_SUCCESS

struct node {
    const struct fake_kernel *kernel;
    struct fake_work work;
    void *argument;
};

/* A graph and its executable are the same thing. */
static struct graph {
    struct node nodes[64];
    size_t count;
} graphs[8];
static size_t graph_count;

static CUcontext context_of(int device)
{
    return (CUcontext)(uintptr_t)(device + 1);
}

// clang-format off
CUresult cuCtxGetCurrent(CUcontext *context) { ANSWER(context, context_of(fake_gpu.device)); }
CUresult cuCtxSetCurrent(CUcontext context) { ANSWER(&fake_gpu.device, (int)(uintptr_t)context - 1); }
CUresult cuCtxGetDevice(CUdevice *device) { ANSWER(device, fake_gpu.device); }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { ANSWER(context, context_of(device)); }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return CUDA_SUCCESS; }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *version) { ANSWER(version, 13000); }
CUresult cuGetErrorString(CUresult error, const char **text) { ANSWER(text, "a stand-in error"); }
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { ANSWER(uuid, (CUuuid){{(char)device}}); }
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) { ANSWER(value, 90); }
CUresult cuModuleUnload(CUmodule module) { ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects - 1); }
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) { ANSWER(type, CU_GRAPH_NODE_TYPE_KERNEL); }
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuFuncGetName(const char **name, CUfunction function) { ANSWER(name, ((struct fake_kernel *)function)->name); }
CUresult cuKernelGetName(const char **name, CUkernel kernel) { return CUDA_ERROR_INVALID_HANDLE; }
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size) { return CUDA_ERROR_INVALID_HANDLE; }
CUresult cuEventCreate(CUevent *event, unsigned flags) { ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects + 1); }
CUresult cuEventDestroy(CUevent event) { ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects - 1); }
CUresult cuCtxRecordEvent(CUcontext context, CUevent event) { return fake_gpu_is("2023") ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return fake_wait_for_all(), CUDA_SUCCESS; }
// clang-format on

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    *size = sizeof(struct fake_work);
    return index == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    snprintf(name, (size_t)length, "Stand-in GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device)
{
    const int values[256] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = fake_gpu_is("old") ? 7 : 9,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 100,
        [CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] = FAKE_L2_BYTES,
        [CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE] = 10 * FAKE_SET_ASIDE_STEP,
        [CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE] = 128 * FAKE_MIB,
        [133] = fake_gpu_is("mps"),
    };
    ANSWER(value, values[which]);
}

/* Only GPU 0 has a set-aside and marks of its own. */
CUresult cuCtxGetLimit(size_t *bytes, CUlimit limit)
{
    TRACED("cuCtxGetLimit", NULL, WORDS((uintptr_t)bytes, limit),
           *bytes = fake_gpu.set_aside_bytes);
}

static void set_limit(size_t bytes)
{
    fake_wait_for_all();
    fake_require(bytes <= 10 * FAKE_SET_ASIDE_STEP, "too large a set-aside");
    fake_gpu.set_aside_bytes =
        (bytes + FAKE_SET_ASIDE_STEP - 1) / FAKE_SET_ASIDE_STEP * FAKE_SET_ASIDE_STEP;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t bytes)
{
    TRACED("cuCtxSetLimit", NULL, WORDS(limit, bytes), set_limit(bytes));
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    fake_refuse_capture();
    fake_wait_for_all();
    fake_gpu.now_ns += 0.2e9;
    fake_gpu.releases = 0;
    ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects + 1);
}

CUresult cuCtxDestroy(CUcontext context)
{
    ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects - 1);
}

CUresult cuCtxResetPersistingL2Cache(void)
{
    fake_wait_for_all();
    fake_gpu.releases++;
    TRACED("cuCtxResetPersistingL2Cache", NULL, NULL, fake_gpu.mark_count = 0);
}

static void add_block(uint64_t address, uint64_t bytes, int reader)
{
    fake_require(fake_gpu.block_count < 256, "memory was never freed");
    fake_gpu.blocks[fake_gpu.block_count++] =
        (struct fake_block){address, bytes, fake_gpu.device, reader != fake_gpu.device};
}

static void remove_block(uint64_t address)
{
    const struct fake_block *block = fake_block_at(address);
    fake_wait_for_all();
    fake_require(block && block->address == address, "a wrong address was freed");
    fake_gpu.blocks[block - fake_gpu.blocks] = fake_gpu.blocks[--fake_gpu.block_count];
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    static uint64_t next = (uint64_t)1 << 40; /* none is used twice, so a stale one is noticed */
    fake_gpu.now_ns += 300e3;
    TRACED("cuMemAlloc_v2", NULL, WORDS((uintptr_t)address, bytes),
           add_block(*address = next += (uint64_t)1 << 32, bytes, fake_gpu.device));
}

CUresult cuMemFree(CUdeviceptr address)
{
    TRACED("cuMemFree_v2", NULL, WORDS(address), remove_block(address));
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *to, size_t count)
{
    TRACED("cuMemSetAccess", NULL, WORDS(address, bytes, (uintptr_t)to, count),
           add_block(address, bytes, to->location.id));
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes)
{
    TRACED("cuMemUnmap", NULL, WORDS(address, bytes), remove_block(address));
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    ANSWER(available, (fake_gpu_is("full") ? 100 : 50000) * FAKE_MIB);
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *bytes, CUdeviceptr address)
{
    const struct fake_block *block = fake_block_at(address);
    if (!block)
        return CUDA_ERROR_NOT_FOUND;
    *start = block->address;
    ANSWER(bytes, block->bytes);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *asked, void **answers,
                                CUdeviceptr address)
{
    const struct fake_block *block = fake_block_at(address);
    for (unsigned i = 0; block && i < count; i++)
        if (asked[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)answers[i] = CU_MEMORYTYPE_DEVICE;
        else if (asked[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)answers[i] = block->device;
        else if (asked[i] == CU_POINTER_ATTRIBUTE_ACCESS_FLAGS)
            *(unsigned *)answers[i] = block->is_for_peer ? 0 : 3;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    memcpy(fake_room(to), from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    memcpy(to, fake_room(from), bytes);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    fake_wait_for_all();
    fake_gpu.guest_objects++;
    ANSWER(module, (CUmodule)&fake_gpu);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    static struct fake_kernel kernels[64];
    static size_t count;
    kernels[count % 64] = (struct fake_kernel){name, FAKE_GUEST, false};
    ANSWER(function, (CUfunction)&kernels[count++ % 64]);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    fake_gpu.guest_objects++;
    ANSWER(stream, (CUstream)&fake_gpu);
}

CUresult cuStreamDestroy(CUstream stream)
{
    TRACED("cuStreamDestroy_v2", NULL, WORDS((uintptr_t)stream), fake_gpu.guest_objects--);
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID which, const CUstreamAttrValue *value)
{
    TRACED("cuStreamSetAttribute", NULL, WORDS((uintptr_t)stream, which, (uintptr_t)value),
           (void)0);
}

CUresult cuStreamQuery(CUstream stream)
{
    fake_refuse_capture();
    double left_ns =
        stream == fake_gpu.endless_stream ? 50e6 : fake_gpu.busy_until_ns - fake_gpu.now_ns;
    fake_gpu.now_ns += fmax(left_ns / 2, 300);
    return left_ns > 0 ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

/* The only events are those that stand for all the work of the context. */
CUresult cuEventQuery(CUevent event)
{
    return cuStreamQuery(fake_gpu.endless_stream ? fake_gpu.endless_stream : CU_STREAM_LEGACY);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ANSWER(&fake_gpu.now_ns, fmax(fake_gpu.now_ns, fake_gpu.busy_until_ns));
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ANSWER(status, (CUstreamCaptureStatus)(stream == fake_gpu.capturing_stream));
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    graphs[++graph_count % 8].count = 0;
    TRACED("cuStreamBeginCapture_v2", NULL, WORDS((uintptr_t)stream, mode),
           fake_gpu.capturing_stream = stream);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    *graph = (CUgraph)&graphs[graph_count % 8];
    TRACED("cuStreamEndCapture", NULL, WORDS((uintptr_t)stream, (uintptr_t)graph),
           fake_gpu.capturing_stream = NULL);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    TRACED("cuGraphInstantiateWithFlags", NULL,
           WORDS((uintptr_t)executable, (uintptr_t)graph, flags), *executable = (CUgraphExec)graph);
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    struct graph *graph = (struct graph *)handle;
    for (size_t i = 0; i < graph->count; i++)
        nodes[i] = (CUgraphNode)&graph->nodes[i];
    ANSWER(count, graph->count);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *launch)
{
    struct node *node = (struct node *)handle;
    node->argument = &node->work;
    launch->func = (CUfunction)node->kernel;
    ANSWER(&launch->kernelParams, &node->argument);
}

static void run_graph(const struct graph *graph, CUstream stream)
{
    for (size_t i = 0; i < graph->count; i++)
        fake_run(graph->nodes[i].kernel, &graph->nodes[i].work, stream);
    if (fake_gpu.releases > 2)
        fake_gpu.busy_until_ns += 200 * (double)graph->count;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    TRACED("cuGraphLaunch", NULL, WORDS((uintptr_t)executable, (uintptr_t)stream),
           run_graph((struct graph *)executable, stream));
}

static void run_or_capture(const struct fake_kernel *kernel, void *argument, CUstream stream)
{
    struct graph *graph = &graphs[graph_count % 8];
    if (stream && stream == fake_gpu.capturing_stream)
        graph->nodes[graph->count++] = (struct node){kernel, *(struct fake_work *)argument, NULL};
    else
        fake_run(kernel, argument, stream);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    const struct fake_kernel *kernel = (struct fake_kernel *)function;
    const struct {
        CUfunction function;
        unsigned shape[7];
        CUstream stream;
        void **arguments, **extra;
    } all = {function,
             {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared},
             stream,
             arguments,
             extra};
    TRACED("cuLaunchKernel", kernel->name, &all, run_or_capture(kernel, arguments[0], stream));
}
// NOLINTEND(readability-non-const-parameter)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
