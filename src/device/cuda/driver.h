/* NVIDIA's driver API. It is loaded only when a GPU is asked for, so that the program also starts
 * where there is none. Code that works in another program's context (device/guest.h) uses it in
 * place of the runtime, which would make contexts of its own. */
#pragma once

#include <cuda.h>
#include <stdbool.h>

// clang-format off
#define DRIVER_CALLS(X)                                                                            \
    X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) X(cuCtxGetLimit)                            \
    X(cuCtxResetPersistingL2Cache) X(cuCtxSetCurrent) X(cuCtxSetLimit) X(cuCtxSynchronize)         \
    X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDeviceGetUuid_v2) X(cuDevicePrimaryCtxRelease)  \
    X(cuDevicePrimaryCtxRetain) X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy)           \
    X(cuEventQuery) X(cuEventRecord) X(cuFuncGetAttribute) X(cuGetErrorString)                     \
    X(cuGraphChildGraphNodeGetGraph) X(cuGraphGetNodes) X(cuGraphKernelNodeGetParams)              \
    X(cuGraphAddKernelNode) X(cuGraphClone) X(cuGraphDestroy) X(cuGraphExecDestroy)                \
    X(cuGraphInstantiateWithFlags) X(cuGraphKernelNodeGetAttribute) X(cuGraphKernelNodeSetParams)  \
    X(cuGraphMemcpyNodeSetParams) X(cuGraphMemsetNodeSetParams) X(cuGraphNodeFindInClone)          \
    X(cuCtxDestroy) X(cuGraphKernelNodeSetAttribute) X(cuStreamSetAttribute)                      \
    X(cuGraphCreate) X(cuGraphLaunch) X(cuGraphUpload) X(cuMemAllocHost) X(cuMemFreeHost)                                            \
    X(cuGraphNodeGetType) X(cuLaunchKernel) X(cuMemAlloc) X(cuMemFree) X(cuMemGetAddressRange)     \
    X(cuMemGetInfo) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync) X(cuModuleGetFunction)               \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuPointerGetAttributes) X(cuStreamGetFlags)            \
    X(cuStreamIsCapturing) X(cuStreamQuery) X(cuStreamSynchronize)                                 \
    X(cuThreadExchangeStreamCaptureMode)
// clang-format on

struct cuda_driver {
#define DRIVER_MEMBER(name) __typeof__(name) *(name);
    DRIVER_CALLS(DRIVER_MEMBER)
    /* NULL in drivers before CUDA 12.4. A launch may name a function or a kernel. */
    CUresult (*cuFuncGetName)(const char **name, void *function);
    CUresult (*cuKernelGetName)(const char **name, void *kernel);
    CUresult (*cuFuncGetParamInfo)(void *function, size_t index, size_t *offset, size_t *size);
    CUresult (*cuKernelGetParamInfo)(void *kernel, size_t index, size_t *offset, size_t *size);
    /* By the version's name, since what cuCtxCreate means depends on the toolkit. May be NULL. */
    CUresult (*cuCtxCreate_v2)(CUcontext *context, unsigned flags, CUdevice device);
    /* NULL before CUDA 12.3. An edge's data is eight bytes. */
    CUresult (*cuGraphGetEdges_v2)(CUgraph, CUgraphNode *from, CUgraphNode *to, void *data,
                                   size_t *count);
    CUresult (*cuGraphAddDependencies_v2)(CUgraph, const CUgraphNode *from, const CUgraphNode *to,
                                          const void *data, size_t count);
    CUresult (*cuGraphRemoveDependencies_v2)(CUgraph, const CUgraphNode *from,
                                             const CUgraphNode *to, const void *data, size_t count);
    CUresult (*cuGraphNodeSetParams)(CUgraphNode, void *parameters);
};

/* NULL, with the error, if there is no driver. */
const struct cuda_driver *cuda_driver(void);
/* Records a call's failure as the error. */
bool driver_check(CUresult result, const char *doing);
/* Failures that the runtime meets too. `version` is the driver's, such as 12020 for CUDA 12.2. */
bool driver_refuse_stub(void);
bool driver_refuse_ptx(int version);

extern const char guest_image[];
