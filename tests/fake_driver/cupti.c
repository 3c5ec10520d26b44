/* The start of CUDA, which loads the injected library, and the callbacks. The struct and the
 * numbers come from CUPTI's own header where the toolkit has it, which checks those of the product.
 */
#include "gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "inject/cupti.h"

#if __has_include(<cupti_callbacks.h>)
#include <cupti_callbacks.h>
#define SAME_PLACE(ours, theirs)                                                                   \
    _Static_assert(offsetof(struct cupti_call, ours) == offsetof(CUpti_CallbackData, theirs), #ours)
SAME_PLACE(has_returned, callbackSite);
SAME_PLACE(arguments, functionParams);
SAME_PLACE(result, functionReturnValue);
SAME_PLACE(kernel_name, symbolName);
SAME_PLACE(context_id, contextUid);
_Static_assert(CUPTI_API_EXIT == 1 && CUPTI_CB_DOMAIN_DRIVER_API == 1, "as src/inject has them");
#endif

static const char *const names[] = {NULL,
                                    "cuLaunchKernel",
                                    "cuGraphLaunch",
                                    "cuGraphInstantiateWithFlags",
                                    "cuMemAlloc_v2",
                                    "cuMemFree_v2",
                                    "cuMemSetAccess",
                                    "cuMemUnmap",
                                    "cuCtxSetLimit",
                                    "cuStreamBeginCapture_v2",
                                    "cuStreamEndCapture",
                                    "cuStreamSetAttribute",
                                    "cuCtxGetLimit",
                                    "cuStreamDestroy_v2",
                                    "cuCtxResetPersistingL2Cache"};
enum { NAMES = sizeof names / sizeof *names };

static void (*callback)(void *, int, uint32_t, const struct cupti_call *);
static bool is_enabled[NAMES], is_after_call;

CUresult cuInit(unsigned flags)
{
    (void)flags;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    fake_require(!initialize || initialize() == 1, "the injected library failed");
    return CUDA_SUCCESS;
}

void fake_trace(const char *name, const void *arguments, const CUresult *result, const char *kernel)
{
    uint32_t id = 1;
    while (strcmp(names[id], name) != 0)
        id++;
    const int status = result ? (int)*result : 0;
    is_after_call = result != NULL;
    if (fake_gpu.is_subscribed && is_enabled[id])
        callback(NULL, 1, id,
                 &(struct cupti_call){result != NULL, name, arguments, &status, kernel, NULL,
                                      (uint32_t)fake_gpu.device + 1});
}

/* Under other names, since the header's declarations have types of their own. */
int subscribe(void **subscriber, __typeof__(callback) function) __asm__("cuptiSubscribe");
int unsubscribe(void) __asm__("cuptiUnsubscribe");
int get_name(int domain, uint32_t id, const char **name) __asm__("cuptiGetCallbackName");
int enable(uint32_t is_on, void *subscriber, int domain,
           uint32_t id) __asm__("cuptiEnableCallback");

int get_version(uint32_t *version) __asm__("cuptiGetVersion");
int finalize(void) __asm__("cuptiFinalize");

int get_version(uint32_t *version)
{
    *version = fake_gpu_is("2023") ? 20 : 130000;
    return 0;
}

int finalize(void)
{
    fake_require(is_after_call && !fake_gpu_is("2023"), "CUPTI was detached when that is not safe");
    fake_wait_for_all();
    fake_gpu.is_subscribed = fake_gpu.is_attached = false;
    return 0;
}

int subscribe(void **subscriber, __typeof__(callback) function)
{
    if (fake_gpu_is("profiled"))
        return 39;
    *subscriber = &callback;
    callback = function;
    fake_gpu.is_subscribed = fake_gpu.is_attached = true;
    return 0;
}

int unsubscribe(void)
{
    fake_gpu.is_subscribed = false;
    return 0;
}

int get_name(int domain, uint32_t id, const char **name)
{
    *name = domain == 1 && id < NAMES ? names[id] : NULL;
    return !*name;
}

int enable(uint32_t is_on, void *subscriber, int domain, uint32_t id)
{
    fake_require(subscriber == &callback && domain == 1 && id < NAMES, "no such callback");
    is_enabled[id] = is_on;
    return 0;
}
