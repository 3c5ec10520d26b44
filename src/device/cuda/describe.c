/* Finds the GPUs, and what the driver reports of each. */
#include "base/units.h"
#include "cuda_device.h"
#include "facts.h"

#include <stdio.h>

bool cuda_check(cudaError_t error, const char *doing)
{
    if (error == cudaSuccess)
        return true;
    cudaGetLastError();
    const char *cause = cudaGetErrorString(error);
    switch (error) {
    case cudaErrorMemoryAllocation:
        return failure(STATUS_DEVICE, "CUDA failed %s: %s; ask for less, or free some", doing,
                       cause);
    case cudaErrorDevicesUnavailable:
        return failure(STATUS_DEVICE, "CUDA failed %s: %s; wait until it is free", doing, cause);
    case cudaErrorUnsupportedPtxVersion: {
        int version = 0;
        cudaDriverGetVersion(&version);
        return driver_refuse_ptx(version);
    }
    case cudaErrorNoKernelImageForDevice:
        return failure(STATUS_DEVICE,
                       "CUDA failed %s: %s; rebuild with this GPU in CMAKE_CUDA_ARCHITECTURES",
                       doing, cause);
    default:
        return failure(STATUS_FAILED, "CUDA failed %s: %s; check the GPU with nvidia-smi", doing,
                       cause);
    }
}

int cuda_attribute(enum cudaDeviceAttr attribute, int index)
{
    int value = 0;
    return cuda_check(cudaDeviceGetAttribute(&value, attribute, index), "to query the GPU") ? value
                                                                                            : 0;
}

int cuda_count(void)
{
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0)
        return count;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (error == cudaErrorStubLibrary)
        driver_refuse_stub();
    else if (driver == 0)
        error_record(STATUS_DEVICE, "no NVIDIA driver is installed; install one");
    else if (error == cudaErrorInsufficientDriver)
        error_record(STATUS_DEVICE,
                     "the NVIDIA driver runs CUDA %d.%d, and this build needs %d; update the "
                     "driver, rebuild with an older toolkit",
                     driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (error == cudaSuccess || error == cudaErrorNoDevice)
        error_record(STATUS_DEVICE, "no GPU is visible; check CUDA_VISIBLE_DEVICES");
    else
        error_record(STATUS_DEVICE, "CUDA cannot start: %s; check nvidia-smi",
                     cudaGetErrorString(error));
    return 0;
}

static bool is_under_mps(int index)
{
    int enabled = 0;
    if (cudaDeviceGetAttribute(&enabled, (enum cudaDeviceAttr)ATTRIBUTE_MPS_ENABLED, index) !=
        cudaSuccess)
        cudaGetLastError();
    return enabled;
}

bool cuda_describe(int index, struct device_info *info)
{
    struct cudaDeviceProp properties;
    if (!cuda_check(cudaGetDeviceProperties(&properties, index), "to query the GPU"))
        return false;
    *info = (struct device_info){
        .kind = DEVICE_GPU,
        .abilities = GPU_ABILITIES,
        .index = index,
        .capability = 10 * properties.major + properties.minor,
        .sm_count = properties.multiProcessorCount,
        .peak_mhz = cuda_attribute(cudaDevAttrClockRate, index) / 1e3,
        .memory_clock_mhz = cuda_attribute(cudaDevAttrMemoryClockRate, index) / 1e3,
        .memory_bus_bits = properties.memoryBusWidth,
        .has_ecc = properties.ECCEnabled,
        .cache_bytes = {0, (uint64_t)properties.l2CacheSize, 0},
        .line_bytes = GPU_LINE_BYTES,
        .memory_bytes = properties.totalGlobalMem,
        /* L1 and shared memory are one array, of which up to 32 KiB can only be L1. */
        .near_cache_bytes = properties.sharedMemPerMultiprocessor + 32 * KIB,
        .max_set_aside_bytes = (uint64_t)properties.persistingL2CacheMaxSize,
        .max_window_bytes = (uint64_t)properties.accessPolicyMaxWindowSize,
        .has_watchdog = cuda_attribute(cudaDevAttrKernelExecTimeout, index),
        .is_under_mps = is_under_mps(index),
        .is_integrated = cuda_attribute(cudaDevAttrIntegrated, index),
        .block_threads = CHASE_THREADS,
    };
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    snprintf(info->bus_id, sizeof info->bus_id, "%04x:%02x:%02x.0",
             (unsigned)properties.pciDomainID, (unsigned)properties.pciBusID,
             (unsigned)properties.pciDeviceID);
    int version = 0;
    cuda_check(cudaDriverGetVersion(&version), "to query the driver");
    facts_complete(info, properties.uuid.bytes, version);
    return error_status() == STATUS_OK;
}
