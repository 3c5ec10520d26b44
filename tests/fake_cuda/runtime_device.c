/* The runtime's calls that describe, choose and limit a GPU. */
#include "device/cuda/driver.h"
#include "stand_in.h"

#include <stdio.h>

enum { ATTRIBUTE_MPS_ENABLED = 133 }; /* has no name before CUDA 12.3 */

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorUnknown              ? "unknown error"
           : error == cudaErrorMemoryAllocation   ? "out of memory"
           : error == cudaErrorDevicesUnavailable ? "device is busy"
                                                  : "some other error";
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    if (machine->has_started) /* before that it cannot fail, and tells why the runtime did */
        ENTER();
    *driverVersion = machine->driver_version;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    ENTER();
    machine->has_started = true;
    *count = machine->gpu_count;
    return cudaSuccess;
}

static const struct fake_gpu *gpu_at(int device)
{
    if (device >= 0 && device < machine->gpu_count)
        return &machine->gpus[device];
    machine_misuse("a GPU that does not exist");
    return NULL;
}

/* GPU n has the UUID GPU-f0f1f2f3-0n05-0607-0809-0a0b0c0d0e0f. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    ENTER();
    const struct fake_gpu *gpu = gpu_at(device);
    if (!gpu)
        return cudaErrorInvalidDevice;
    *prop = (struct cudaDeviceProp){
        .major = gpu->profile.capability / 10,
        .minor = gpu->profile.capability % 10,
        .pciBusID = 0xa0 + device,
        .multiProcessorCount = FAKE_SMS,
        .memoryBusWidth = FAKE_BUS_BITS,
        .ECCEnabled = gpu->has_ecc,
        .l2CacheSize = (int)gpu->profile.l2_bytes,
        .totalGlobalMem = gpu->profile.memory_bytes,
        .sharedMemPerMultiprocessor = FAKE_SHARED_BYTES,
        .persistingL2CacheMaxSize = gpu->profile.capability < 80 ? 0 : gpu->max_set_aside_bytes,
        .accessPolicyMaxWindowSize =
            gpu->profile.capability < 80 ? 0 : (int)(2 * gpu->profile.l2_bytes),
    };
    snprintf(prop->name, sizeof prop->name, "%s %d", gpu->profile.name, device);
    for (int i = 0; i < (int)sizeof prop->uuid.bytes; i++)
        prop->uuid.bytes[i] = (char)(i < 4 ? 0xf0 + i : i == 4 ? device : i);
    return cudaSuccess;
}

static int attribute_of(const struct fake_gpu *gpu, int attribute)
{
    switch (attribute) {
    case cudaDevAttrClockRate:
        return 1000 * gpu->rated_mhz;
    case cudaDevAttrMemoryClockRate:
        return 1000 * gpu->memory_clock_mhz;
    case cudaDevAttrKernelExecTimeout:
        return gpu->has_watchdog;
    case cudaDevAttrIntegrated:
        return gpu->is_integrated;
    case cudaDevAttrConcurrentManagedAccess:
        return !gpu->lacks_prefetch;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        return FAKE_SHARED_BYTES;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
        return gpu->profile.threads_per_sm;
    case cudaDevAttrMaxTexture1DLinearWidth:
        return 1 << 24;
    case ATTRIBUTE_MPS_ENABLED:
        return gpu->is_under_mps;
    default:
        machine_misuse("an attribute that the stand-in does not know");
        return 0;
    }
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    if ((int)attr != ATTRIBUTE_MPS_ENABLED) /* whose failure only means an older driver */
        ENTER();
    else if (machine->driver_version < 12030)
        return cudaErrorInvalidValue;
    if (!gpu_at(device))
        return cudaErrorInvalidDevice;
    *value = attribute_of(gpu_at(device), (int)attr);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    ENTER();
    cudaError_t error = gpu_at(device) ? gpu_at(device)->open_error : cudaErrorInvalidDevice;
    if (error == cudaSuccess)
        machine->current = device;
    return error;
}

cudaError_t cudaGetDeviceFlags(unsigned int *flags)
{
    ENTER();
    *flags = machine_gpu()->flags;
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned int flags)
{
    ENTER();
    machine_gpu()->flags = flags;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    ENTER();
    (void)func;
    attr->ptxVersion = machine_code_capability();
    return attr->ptxVersion < 0 ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    enum cudaStreamCaptureMode before = machine->capture_mode;
    machine->capture_mode = *mode;
    *mode = before;
    return cudaSuccess;
}

/* A context is the address of its GPU. */
static CUresult get_context(CUcontext *context)
{
    *context = (CUcontext)(void *)&machine->gpus[machine->current];
    return CUDA_SUCCESS;
}

static CUresult set_context(CUcontext context)
{
    machine->current = (int)((struct fake_gpu *)(void *)context - machine->gpus);
    return CUDA_SUCCESS;
}

const struct cuda_driver *__wrap_cuda_driver(void)
{
    static const struct cuda_driver driver = {.cuCtxGetCurrent = get_context,
                                              .cuCtxSetCurrent = set_context};
    return &driver;
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice)
{
    ENTER();
    if (!gpu_at(device) || !gpu_at(peerDevice))
        return cudaErrorInvalidDevice;
    *canAccessPeer = device != peerDevice && !gpu_at(device)->lacks_peer_access;
    return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned int flags)
{
    ENTER();
    struct fake_gpu *gpu = machine_gpu();
    if (flags || !gpu_at(peerDevice) || peerDevice == machine->current || gpu->lacks_peer_access)
        return machine_misuse("peer access that cannot be had");
    if (gpu->reaches[peerDevice])
        return cudaErrorPeerAccessAlreadyEnabled;
    gpu->reaches[peerDevice] = true;
    return cudaSuccess;
}

static bool knows_limit(const struct fake_gpu *gpu, enum cudaLimit limit)
{
    return limit == cudaLimitPersistingL2CacheSize && gpu->profile.capability >= 80 &&
           gpu->limit_policy != LIMIT_UNKNOWN;
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit)
{
    ENTER();
    const struct fake_gpu *gpu = machine_gpu();
    if (!knows_limit(gpu, limit))
        return cudaErrorUnsupportedLimit;
    *pValue = gpu->limit_policy == LIMIT_IGNORED ? 0 : gpu->set_aside_bytes;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    ENTER();
    const size_t grain = FAKE_SET_ASIDE_GRAIN_BYTES;
    struct fake_gpu *gpu = machine_gpu();
    if (!knows_limit(gpu, limit) || gpu->is_under_mps || gpu->limit_policy == LIMIT_READ_ONLY)
        return cudaErrorUnsupportedLimit;
    if (value > (size_t)gpu->max_set_aside_bytes)
        return machine_misuse("a set-aside above the largest");
    if (gpu->limit_policy == LIMIT_GRANTED)
        gpu->set_aside_bytes = (value + grain - 1) / grain * grain;
    return cudaSuccess;
}

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    ENTER();
    if (!knows_limit(machine_gpu(), cudaLimitPersistingL2CacheSize))
        return cudaErrorNotSupported;
    cache_unpin();
    return cudaSuccess;
}
