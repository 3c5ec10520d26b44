#include "guest_context.h"

#include "base/error.h"
#include "facts.h"

#include <inttypes.h>

bool guest_find_owner(uint64_t address, struct memory_owner *owner)
{
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT};
    unsigned type = 0, is_managed = 0;
    *owner = (struct memory_owner){0};
    void *answers[] = {&type, &is_managed, &owner->index, &owner->context};
    return cuda_driver()->cuPointerGetAttributes(COUNT_OF(asked), asked, answers, address) ==
               CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_DEVICE && !is_managed;
}

bool guest_refuse_address(uint64_t address)
{
    return failure(STATUS_USAGE, "%#" PRIx64 " is host, managed or freed memory; give a GPU's own",
                   address);
}

/* Memory that no context owns is reached from the thread's own, or else from the runtime's. */
static bool find_context(struct thread_visit *visit, uint64_t address, CUcontext *context)
{
    const struct cuda_driver *cu = cuda_driver();
    struct memory_owner owner;
    if (!guest_find_owner(address, &owner))
        return guest_refuse_address(address);
    *context = owner.context;
    if (!*context && cu->cuCtxGetDevice(&visit->device) == CUDA_SUCCESS &&
        visit->device == owner.index)
        *context = visit->found_context;
    if (*context)
        return true;
    visit->device = owner.index;
    visit->holds_primary =
        driver_check(cu->cuDevicePrimaryCtxRetain(context, owner.index), "to open the GPU");
    return visit->holds_primary;
}

bool guest_visit_thread(struct thread_visit *visit, CUcontext context, uint64_t address)
{
    const struct cuda_driver *cu = cuda_driver();
    bool has_started = cu->cuCtxGetCurrent(&visit->found_context) == CUDA_SUCCESS;
    if (!context && !address && !(context = visit->found_context))
        return failure(STATUS_USAGE,
                       "this thread has not used a GPU yet; run something on one first");
    if (!has_started)
        return guest_refuse_address(address);
    /* In any other mode, an allocation here would break a capture in another thread. */
    visit->found_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cu->cuThreadExchangeStreamCaptureMode(&visit->found_mode);
    visit->has_begun = true;
    return (context || find_context(visit, address, &context)) &&
           driver_check(cu->cuCtxSetCurrent(context), "to open the GPU");
}

void guest_leave_thread(struct thread_visit *visit)
{
    const struct cuda_driver *cu = cuda_driver();
    if (!visit->has_begun)
        return;
    cu->cuThreadExchangeStreamCaptureMode(&visit->found_mode);
    cu->cuCtxSetCurrent(visit->found_context);
    if (visit->holds_primary)
        cu->cuDevicePrimaryCtxRelease(visit->device);
}

/* 0 for what this driver does not know. */
static int attribute(CUdevice_attribute which, CUdevice device)
{
    int value = 0;
    return cuda_driver()->cuDeviceGetAttribute(&value, which, device) == CUDA_SUCCESS ? value : 0;
}

bool guest_describe_current(struct guest *guest)
{
    const struct cuda_driver *cu = cuda_driver();
    struct device_info *info = &guest->info;
    CUcontext context = NULL;
    CUdevice device = 0;
    CUuuid uuid;
    int version = 0;
    if (!driver_check(cu->cuCtxGetCurrent(&context), "to query the GPU") ||
        !driver_check(cu->cuCtxGetDevice(&device), "to query the GPU") ||
        !driver_check(cu->cuDeviceGetName(info->name, sizeof info->name, device),
                      "to query the GPU") ||
        !driver_check(cu->cuDeviceGetUuid_v2(&uuid, device), "to query the GPU") ||
        !driver_check(cu->cuDriverGetVersion(&version), "to query the driver"))
        return false;
    guest->context = context;
    info->index = device;
    info->capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) +
                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    info->sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    info->line_bytes = GPU_LINE_BYTES;
    info->cache_bytes[1] = (uint64_t)attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
    info->max_set_aside_bytes =
        (uint64_t)attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, device);
    info->max_window_bytes =
        (uint64_t)attribute(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, device);
    info->is_under_mps = attribute((CUdevice_attribute)ATTRIBUTE_MPS_ENABLED, device);
    facts_complete(info, uuid.bytes, version);
    return true;
}
