/* Opens a GPU, and undoes on closing all that was done to it. */
#include "base/alloc.h"
#include "base/host.h"
#include "cuda_device.h"

#include <stdlib.h>
#include <string.h>

static bool cuda_set_aside(struct device *device, uint64_t bytes, uint64_t *granted_bytes)
{
    size_t granted = 0;
    cudaError_t error = cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes);
    if (error == cudaErrorUnsupportedLimit) {
        cudaGetLastError();
        return true; /* and nothing is granted */
    }
    ((struct gpu *)device)->set_aside_changed = true;
    bool ok = cuda_check(error, "to set L2 aside") &&
              cuda_check(cudaDeviceGetLimit(&granted, cudaLimitPersistingL2CacheSize),
                         "to read the set-aside");
    *granted_bytes = granted;
    return ok;
}

static bool cuda_unpin(struct device *device)
{
    struct gpu *gpu = (struct gpu *)device;
    if (gpu->may_have_pinned && !device->info.no_persistence &&
        !cuda_check(cudaCtxResetPersistingL2Cache(), "to release persisting lines"))
        return false;
    gpu->may_have_pinned = false;
    return true;
}

static void leave_thread(struct gpu *gpu)
{
    cudaThreadExchangeStreamCaptureMode(&gpu->found_capture_mode);
    cuda_driver()->cuCtxSetCurrent(gpu->found_context);
    free(gpu);
}

/* Every call is made, even if an earlier one failed. A failure may have left a peer GPU current. */
static void cuda_close(struct device *device)
{
    struct gpu *gpu = (struct gpu *)device;
    cuda_check(cudaSetDevice(device->info.index), "to return to the GPU");
    /* Only its own streams: a wait for the whole GPU would break another thread's capture. */
    for (size_t i = 0; i < COUNT_OF(gpu->streams); i++)
        if (gpu->streams[i]) {
            cuda_check(cudaStreamSynchronize(gpu->streams[i]), "while a kernel ran");
            cuda_check(cudaStreamDestroy(gpu->streams[i]), "to destroy a stream");
        }
    cuda_unpin(device);
    if (gpu->set_aside_changed)
        cuda_check(
            cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, device->found_set_aside_bytes),
            "to restore the set-aside");
    cuda_free_buffers(gpu);
    if (gpu->scratch)
        cuda_check(cudaFree(gpu->scratch), "to free memory");
    if (gpu->flags_changed)
        cuda_check(cudaSetDeviceFlags(gpu->found_flags), "to restore the scheduling");
    if (gpu->mailbox)
        cuda_check(cudaFreeHost(gpu->mailbox), "to free memory");
    leave_thread(gpu);
}

static bool make_scratch(struct gpu *gpu)
{
    cudaStream_t stream = cuda_stream(gpu, 0);
    if (!stream || !cuda_check(cudaHostAlloc((void **)&gpu->mailbox, sizeof *gpu->mailbox,
                                             cudaHostAllocMapped),
                               "to pin host memory"))
        return false;
    /* It may hold the tickets of a device that this process opened before. */
    memset(gpu->mailbox, 0, offsetof(struct mailbox, blocks));
    return cuda_check(cudaMalloc((void **)&gpu->scratch, sizeof *gpu->scratch),
                      "to allocate memory") &&
           cuda_check(cudaMemsetAsync(gpu->scratch, 0, sizeof *gpu->scratch, stream),
                      "to clear memory") &&
           cuda_check(cudaMemcpyAsync(gpu->scratch->self,
                                      &(uint64_t){(uintptr_t)gpu->scratch->self}, sizeof(uint64_t),
                                      cudaMemcpyHostToDevice, stream),
                      "to write memory");
}

/* SM ids need not be contiguous, and only a kernel can tell them. */
static bool find_sms(struct gpu *gpu)
{
    struct device *device = &gpu->device;
    bool seen[DEVICE_MAX_SMS] = {false};
    int count = 0;
    for (int attempt = 0; attempt < 4 && count < device->info.sm_count; attempt++) {
        struct census census = {.blocks = DEVICE_MAX_SMS};
        if (!cuda_census(device, &census))
            return false;
        for (size_t block = 0; block < census.blocks; block++)
            seen[census.sm[block] % DEVICE_MAX_SMS] = true;
        count = 0;
        for (int sm = 0; sm < DEVICE_MAX_SMS; sm++)
            if (seen[sm])
                device->sms[count++] = sm;
    }
    device->info.sm_count = count;
    return true;
}

static bool find_set_aside(struct device *device)
{
    size_t bytes = 0;
    cudaError_t error = cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize);
    device->found_set_aside_bytes = bytes;
    if (error != cudaErrorUnsupportedLimit)
        return cuda_check(error, "to read the set-aside");
    cudaGetLastError();
    device->info.no_persistence = "the driver knows no set-aside, as under MIG";
    return true;
}

/* A host that sleeps while it waits for a kernel wakes late, which would look like a busy GPU. */
static bool spin_while_waiting(struct gpu *gpu)
{
    unsigned flags = 0;
    if (!cuda_check(cudaGetDeviceFlags(&flags), "to read the scheduling"))
        return false;
    gpu->found_flags = flags;
    flags = (flags & ~(unsigned)cudaDeviceScheduleMask) | cudaDeviceScheduleSpin;
    gpu->flags_changed = cuda_check(cudaSetDeviceFlags(flags), "to set the scheduling");
    return gpu->flags_changed;
}

static bool refuse_build(const struct device_info *info)
{
    int major = info->capability / 10, minor = info->capability % 10;
    if (info->capability < 70)
        return failure(STATUS_DEVICE,
                       "%s has compute capability %d.%d, and l2chase needs 7.0; choose another GPU",
                       info->name, major, minor);
    return failure(STATUS_DEVICE,
                   "this build has no code for %s (compute capability %d.%d); rebuild with "
                   "-DCMAKE_CUDA_ARCHITECTURES=%d%s",
                   info->name, major, minor, info->capability,
                   info->capability < 75 ? " and CUDA Toolkit 12, as 13 cannot build for it"
                                         : " and a toolkit that knows it");
}

/* Code for an older GPU runs on a newer one, but has only the older one's instructions. */
static bool find_code_capability(struct device_info *info)
{
    struct cudaFuncAttributes attributes = {0};
    cudaError_t error = cudaFuncGetAttributes(&attributes, kernel_census());
    info->code_capability = attributes.ptxVersion;
    if (error != cudaErrorNoKernelImageForDevice && error != cudaErrorInvalidDeviceFunction)
        return cuda_check(error, "to load a kernel");
    cudaGetLastError();
    return refuse_build(info);
}

static bool start(struct gpu *gpu, int index)
{
    const struct device_info *info = &gpu->device.info;
    if (!spin_while_waiting(gpu) || !find_code_capability(&gpu->device.info))
        return false;
    if (!info->no_persistence && !find_set_aside(&gpu->device))
        return false;
    gpu->clock_mhz = info->peak_mhz;
    gpu->census_mark = (uint32_t)chain_random((uint64_t)host_now_ns(), 0, UINT32_MAX);
    gpu->max_shared_bytes = cuda_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index);
    gpu->grid_blocks =
        info->sm_count *
        (cuda_attribute(cudaDevAttrMaxThreadsPerMultiProcessor, index) / GRID_THREADS);
    return error_none() && make_scratch(gpu) && cuda_calibrate_wait(gpu) && find_sms(gpu);
}

static struct device *cuda_open(int index)
{
    static const struct device_ops ops = {
        cuda_room, cuda_alloc,  cuda_place,     cuda_chase, cuda_close,     cuda_stream_step,
        cuda_loop, cuda_census, cuda_set_aside, cuda_unpin, cuda_order_room};
    static const struct pipeline_ops pipeline_ops = {cuda_flow, cuda_handoff, cuda_transfer};
    struct gpu *gpu = cuda_driver() ? alloc_array(1, sizeof *gpu) : NULL;
    if (!gpu)
        return NULL;
    cuda_driver()->cuCtxGetCurrent(&gpu->found_context);
    /* In any other mode, an allocation here would break a capture in another thread. */
    gpu->found_capture_mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&gpu->found_capture_mode);
    /* Closing a GPU that never became current would make a context on another. */
    if (!cuda_check(cudaSetDevice(index), "to open the GPU") ||
        !cuda_describe(index, &gpu->device.info)) {
        leave_thread(gpu);
        return NULL;
    }
    gpu->device.ops = &ops;
    gpu->device.pipeline_ops = &pipeline_ops;
    if (start(gpu, index)) {
        gpu->may_have_pinned = true; /* a program that was killed may have left persisting lines */
        return &gpu->device;
    }
    cuda_close(&gpu->device);
    return NULL;
}

static uint64_t line_bytes(void)
{
    return GPU_LINE_BYTES;
}

const struct backend cuda_backend = {DEVICE_GPU,    GPU_ABILITIES, line_bytes,        cuda_count,
                                     cuda_describe, cuda_open,     cuda_is_on_the_bus};
