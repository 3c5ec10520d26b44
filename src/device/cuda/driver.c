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
        FIND_IF_THERE(cuGraphGetEdges_v2);
        FIND_IF_THERE(cuGraphAddDependencies_v2);
        FIND_IF_THERE(cuGraphRemoveDependencies_v2);
        FIND_IF_THERE(cuGraphNodeSetParams);
        FIND_IF_THERE(cuCtxCreate_v2);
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

bool driver_refuse_stub(void)
{
    return failure(STATUS_DEVICE, "the libcuda.so that was loaded is the toolkit's stub, and not "
                                  "the driver; take its folder, stubs, out of LD_LIBRARY_PATH");
}

bool driver_refuse_ptx(int version)
{
    return failure(STATUS_DEVICE,
                   "this build has only PTX of CUDA %d.%d for this GPU, and the NVIDIA driver of "
                   "CUDA %d.%d is too old to compile it; update the driver, or rebuild with this "
                   "GPU in CMAKE_CUDA_ARCHITECTURES",
                   CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10, version / 1000,
                   version % 1000 / 10);
}

bool driver_check(CUresult result, const char *doing)
{
    if (result == CUDA_SUCCESS)
        return true;
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return driver_refuse_stub();
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        int version = 0;
        driver.cuDriverGetVersion(&version);
        return driver_refuse_ptx(version);
    }
    const char *cause = NULL;
    driver.cuGetErrorString(result, &cause);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return failure(STATUS_DEVICE, "the GPU has too little free memory %s; free some", doing);
    return failure(STATUS_FAILED, "CUDA failed %s: %s", doing, cause ? cause : "unknown error");
}
