#include "driver.h"

#include "base/error.h"

#include <dlfcn.h>
#include <pthread.h>

static struct cuda_driver driver;
static bool is_loaded;

/* Through a second macro, since cuda.h turns some names into those of later versions. */
#define SYMBOL_OF(name) #name
#define FIND_IF_THERE(name) (*(void **)&driver.name = dlsym(library, SYMBOL_OF(name)))
#define FIND(name) is_loaded &= FIND_IF_THERE(name) != NULL;

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    is_loaded = library != NULL;
    if (library) {
        DRIVER_CALLS(FIND)
        FIND_IF_THERE(cuCtxCreate_v2);
        FIND_IF_THERE(cuCtxRecordEvent);
        FIND_IF_THERE(cuFuncGetName);
        FIND_IF_THERE(cuKernelGetName);
        FIND_IF_THERE(cuFuncGetParamInfo);
        FIND_IF_THERE(cuKernelGetParamInfo);
    }
}

const struct cuda_driver *cuda_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!is_loaded)
        error_record(STATUS_DEVICE,
                     "no NVIDIA driver of CUDA 12 or later is installed; install one");
    return is_loaded ? &driver : NULL;
}

bool driver_check(CUresult result, const char *doing)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *cause = NULL;
    driver.cuGetErrorString(result, &cause);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return failure(STATUS_DEVICE, "the GPU has too little free memory %s; free some", doing);
    return failure(STATUS_FAILED, "CUDA failed %s: %s", doing, cause ? cause : "unknown error");
}
