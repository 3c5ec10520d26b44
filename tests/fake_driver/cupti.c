/* A stand-in for CUPTI, with the toolkit's own types. It hears of calls from the stand-in driver.
 *
 * FAKE_GPU may also be traced, by another profiler, or mute, or taxed: each launch then costs the
 * host 20 microseconds until CUPTI is finalized. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "gpu.h"

/* gpu.h declares these two with plain types. */
#define cuptiActivityEnable unused_enable   // NOLINT(readability-identifier-naming)
#define cuptiActivityDisable unused_disable // NOLINT(readability-identifier-naming)
#include <cupti.h>

static const char *const names[CUPTI_DRIVER_TRACE_CBID_SIZE] = {
    [CUPTI_DRIVER_TRACE_CBID_cuCtxGetLimit] = "cuCtxGetLimit",
    [CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch] = "cuGraphLaunch",
    [CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel] = "cuLaunchKernel",
};
static bool is_enabled[CUPTI_DRIVER_TRACE_CBID_SIZE];
static CUpti_CallbackFunc callback;
static int exits_under_way;

static void report(const char *name, bool is_exit, const uintptr_t *words)
{
    uint32_t id = name[2] == 'L'   ? CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel
                  : name[2] == 'G' ? CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch
                                   : CUPTI_DRIVER_TRACE_CBID_cuCtxGetLimit;
    union {
        uintptr_t words[8];
        cuLaunchKernel_params launch;
    } parameters = {{words[0], words[1]}};
    CUresult result = CUDA_SUCCESS;
    if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel)
        parameters.launch = (cuLaunchKernel_params){(CUfunction)words[0],
                                                    (unsigned)words[1],
                                                    1,
                                                    1,
                                                    .hStream = (CUstream)words[2],
                                                    .kernelParams = (void **)words[3]};
    CUpti_CallbackData data = {is_exit ? CUPTI_API_EXIT : CUPTI_API_ENTER, name, &parameters,
                               .functionReturnValue = &result};
    fake_gpu.now_ns += is_exit && fake_gpu_is("taxed") ? 20e3 : 0;
    exits_under_way += is_exit;
    if (callback && is_enabled[id] && !fake_gpu_is("mute"))
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    exits_under_way -= is_exit;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc given, void *user)
{
    if (callback || fake_gpu_is("traced"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    callback = given;
    fake_gpu.report = report;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= CUPTI_DRIVER_TRACE_CBID_SIZE || !names[id])
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = names[id];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enables, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    is_enabled[id] = enables;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    callback = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = 130000;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void)
{
    fake_require(exits_under_way > 0, "CUPTI was finalized outside the end of a call");
    fake_gpu.report = NULL;
    return CUPTI_SUCCESS;
}

/* What l2chase has left behind. */
int fake_leftovers(void)
{
    return (fake_gpu.report != NULL) + fake_gpu.guest_objects + fake_gpu.marked_strips +
           (int)fake_gpu.block_count;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
