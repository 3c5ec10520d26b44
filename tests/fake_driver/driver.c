/* The driver's calls, as far as l2chase and the test program make them. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
// NOLINTBEGIN(readability-non-const-parameter)
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "gpu.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static CUcontext context_of(int device)
{
    return (CUcontext)(uintptr_t)(device + 1);
}

static CUresult begin_capture(CUstream stream)
{
    fake_begin_graph();
    ANSWER(&fake_gpu.capturing_stream, stream);
}

static CUresult remove_block(uint64_t address)
{
    const struct fake_block *block = fake_block_at(address);
    fake_wait_for_all();
    fake_require(block && block->address == address, "a wrong address was freed");
    fake_gpu.blocks[block - fake_gpu.blocks].is_going = true;
    if (fake_gpu.while_freeing)
        fake_gpu.while_freeing();
    block = fake_block_at(address);
    ANSWER(&fake_gpu.blocks[block - fake_gpu.blocks], fake_gpu.blocks[--fake_gpu.block_count]);
}

// clang-format off
CUresult cuCtxGetCurrent(CUcontext *context) { ANSWER(context, context_of(fake_gpu.device)); }
CUresult cuCtxSetCurrent(CUcontext context) { ANSWER(&fake_gpu.device, (int)(uintptr_t)context - 1); }
CUresult cuCtxGetDevice(CUdevice *device) { ANSWER(device, fake_gpu.device); }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { ANSWER(context, context_of(device)); }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return CUDA_SUCCESS; }
CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }
CUresult cuPointerGetAttribute(void *answer, CUpointer_attribute asked, CUdeviceptr address) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuStreamGetFlags(CUstream stream, unsigned *flags) { ANSWER(flags, stream > CU_STREAM_PER_THREAD); }
CUresult cuCtxGetLimit(size_t *bytes, CUlimit limit) { REPORT(true, (uintptr_t)bytes, limit); ANSWER(bytes, fake_gpu.set_aside_bytes); }
CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID which, const CUstreamAttrValue *value) { ANSWER(&fake_gpu.streamed, fake_streamed_by(value)); }
CUresult cuCtxDestroy(CUcontext context) { return CUDA_SUCCESS; }
CUresult create_context(CUcontext *context, unsigned flags, CUdevice device) __asm__("cuCtxCreate_v2");
CUresult create_context(CUcontext *context, unsigned flags, CUdevice device) { ANSWER(&fake_gpu.has_slow_graphs, false); }
CUresult cuStreamDestroy(CUstream stream) { return CUDA_SUCCESS; }
CUresult cuMemFree(CUdeviceptr address) { return remove_block(address); }
CUresult cuMemAllocHost(void **address, size_t bytes) { fake_gpu.guest_objects++; ANSWER(address, fake_own(bytes)); }
CUresult cuMemFreeHost(void *address) { fake_wait_for_all(); fake_disown(address); ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects - 1); }
CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) { return remove_block(address); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) { return begin_capture(stream); }
CUresult cuStreamBeginNewKindOfCapture(CUstream stream) { return begin_capture(stream); }
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *kernels) { ANSWER(&fake_gpu.gate, (int)(uintptr_t)kernels); }
int cuptiActivityEnable(int kind) { ANSWER(&fake_gpu.is_profiled, true); }
int cuptiActivityDisable(int kind) { ANSWER(&fake_gpu.is_profiled, false); }
CUresult cuDriverGetVersion(int *version) { ANSWER(version, 13000); }
CUresult cuGetErrorString(CUresult error, const char **text) { ANSWER(text, "a stand-in error"); }
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { ANSWER(uuid, (CUuuid){{(char)device}}); }
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) { ANSWER(value, 90); }
CUresult cuModuleUnload(CUmodule module) { ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects - 1); }
CUresult cuFuncGetName(const char **name, CUfunction function) { ANSWER(name, ((struct fake_kernel *)function)->name); }
CUresult cuKernelGetName(const char **name, CUkernel kernel) { return CUDA_ERROR_INVALID_HANDLE; }
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size) { return CUDA_ERROR_INVALID_HANDLE; }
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

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode found = fake_capture_mode;
    fake_capture_mode = *mode;
    fake_gpu.now_ns += fake_gpu_is("sluggish") ? 10e3 : 0;
    ANSWER(mode, found);
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    fake_gpu.now_ns += fake_gpu_is("pondering") ? 20e3 : 0;
    fake_gpu.is_watched = true;
    ANSWER(id, (uintptr_t)(context ? context : context_of(fake_gpu.device)) +
                   10ULL * (unsigned)fake_gpu.resets);
}

CUresult cuCtxSynchronize(void)
{
    fake_gpu.waits++;
    fake_require(!fake_gpu.capturing_stream, "a capture was broken");
    fake_wait_for_all();
    return CUDA_SUCCESS;
}

/* Only GPU 0 has a set-aside and marks of its own. */
CUresult cuCtxSetLimit(CUlimit limit, size_t bytes)
{
    fake_wait_for_all();
    fake_require(bytes <= 10 * FAKE_SET_ASIDE_STEP, "too large a set-aside");
    ANSWER(&fake_gpu.set_aside_bytes,
           (bytes + FAKE_SET_ASIDE_STEP - 1) / FAKE_SET_ASIDE_STEP * FAKE_SET_ASIDE_STEP);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    fake_wait_for_all();
    fake_gpu.resets++;
    fake_disown_all();
    fake_gpu.block_count = fake_gpu.mark_count = 0;
    fake_gpu.guest_objects = fake_gpu.graphs = 0;
    ANSWER(&fake_gpu.set_aside_bytes, 3 * FAKE_SET_ASIDE_STEP);
}

CUresult cuCtxResetPersistingL2Cache(void)
{
    fake_wait_for_all();
    fake_gpu.has_slow_graphs = true;
    ANSWER(&fake_gpu.mark_count, 0);
}

static void add_block(uint64_t address, uint64_t bytes, int reader)
{
    fake_require(fake_gpu.block_count < 256, "memory was never freed");
    fake_gpu.blocks[fake_gpu.block_count++] =
        (struct fake_block){address, bytes, fake_gpu.device, reader != fake_gpu.device, false};
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    static uint64_t next = (uint64_t)1 << 40; /* none is used twice, so a stale one is noticed */
    fake_refuse_capture();
    size_t available = 0;
    cuMemGetInfo(&available, NULL);
    fake_require(bytes <= available, "memory ran out");
    fake_gpu.now_ns += 300e3;
    add_block(*address = next += (uint64_t)1 << 38, bytes, fake_gpu.device);
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *to, size_t count)
{
    add_block(address, bytes, to->location.id);
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    fake_gpu.has_asked_for_memory = true;
    *available = (fake_gpu_is("full") ? 100 : fake_gpu_is("small") ? 1000 : 500000) * FAKE_MIB;
    for (size_t i = 0; fake_gpu_is("small") && i < fake_gpu.block_count; i++)
        *available -= fake_gpu.blocks[i].bytes;
    return CUDA_SUCCESS;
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
        else if (asked[i] == CU_POINTER_ATTRIBUTE_BUFFER_ID)
            *(unsigned long long *)answers[i] = block->address;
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
    struct fake_kernel *kernel = kernels;
    while (kernel->name && strcmp(kernel->name, name) != 0)
        kernel++;
    *kernel = (struct fake_kernel){name, .does = FAKE_GUEST};
    ANSWER(function, (CUfunction)kernel);
}

CUresult cuStreamQuery(CUstream stream)
{
    fake_require(stream != fake_gpu.capturing_stream, "a capture was broken");
    return fake_query(fake_end_of(stream));
}

CUresult cuStreamSynchronize(CUstream stream)
{
    fake_require(!isinf(fake_end_of(stream)), "a wait for a stream would never end");
    ANSWER(&fake_gpu.now_ns, fmax(fake_gpu.now_ns, fake_end_of(stream)));
}

static struct event {
    double end_ns;
    bool is_gated;
} events[4096];

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    static size_t count;
    fake_gpu.guest_objects++;
    ANSWER(event, (CUevent)&events[count++ % 4096]);
}

CUresult cuEventDestroy(CUevent event)
{
    ANSWER(&fake_gpu.guest_objects, fake_gpu.guest_objects - 1);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    fake_require(stream != fake_gpu.capturing_stream, "an event was added to a capture");
    bool is_gated = fake_gpu.gate && stream != FAKE_SIDE_STREAM;
    ANSWER((struct event *)event,
           ((struct event){is_gated ? fake_gpu.gate_opened_ns : fake_end_of(stream), is_gated}));
}

CUresult cuEventQuery(CUevent handle)
{
    struct event *event = (struct event *)handle;
    if (event->is_gated && event->end_ns != fake_gpu.gate_opened_ns)
        *event = (struct event){fake_gpu.gate_opened_ns, false};
    return fake_query(event->is_gated ? INFINITY : event->end_ns);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ANSWER(status, (CUstreamCaptureStatus)(stream == fake_gpu.capturing_stream));
}

static void run_or_capture(const struct fake_kernel *kernel, void *argument, unsigned blocks,
                           CUstream stream)
{
    if (stream && stream == fake_gpu.capturing_stream)
        fake_capture(kernel, argument, blocks);
    else
        fake_run(kernel, argument, stream);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    REPORT(false, (uintptr_t)function, grid_x, (uintptr_t)stream, (uintptr_t)arguments);
    run_or_capture((struct fake_kernel *)function, arguments[0], grid_x, stream);
    REPORT(true, 0);
    return CUDA_SUCCESS;
}

static CUresult write_bytes(CUdeviceptr address, size_t bytes, CUstream stream)
{
    static const struct fake_kernel writes = {"write", .does = FAKE_WRITES};
    run_or_capture(&writes, &(struct fake_work){address, bytes}, 1, stream);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream)
{
    return write_bytes(address, bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return write_bytes(to, bytes, stream);
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status)
{
    ANSWER(function, strcmp(name, "cuLaunchKernel") == 0 ? (void *)cuLaunchKernel : NULL);
}
// NOLINTEND(readability-non-const-parameter)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
