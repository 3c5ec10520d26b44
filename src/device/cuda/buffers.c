/* Buffers in each kind of memory. Shared and constant memory are filled from a device buffer. */
#include "base/alloc.h"
#include "base/host.h"
#include "base/units.h"
#include "cuda_device.h"

#include <stdlib.h>

/* Leaves a tenth of the free memory, since the driver needs some, and under WSL the last of it is
 * really the host's. On a GPU that shares the host's memory it leaves half. */
static uint64_t free_device_bytes(int index)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!cuda_check(cudaMemGetInfo(&free_bytes, &total_bytes), "to query free memory"))
        return 0;
    return cuda_attribute(cudaDevAttrIntegrated, index) ? free_bytes / 2 : free_bytes / 10 * 9;
}

static bool can_reach(const struct device_info *info, int peer)
{
    int count = cuda_count();
    int reachable = 0;
    if (peer == info->index)
        return failure(STATUS_DEVICE, "peer:%d is the measuring GPU itself; choose device memory",
                       peer);
    if (peer >= count)
        return failure(STATUS_DEVICE,
                       "there is no GPU %d for peer:%d, as %d %s visible; see "
                       "l2chase devices",
                       peer, peer, count, count == 1 ? "is" : "are");
    if (!cuda_check(cudaDeviceCanAccessPeer(&reachable, info->index, peer), "to query peer access"))
        return false;
    return reachable || failure(STATUS_DEVICE,
                                "GPU %d has no peer access to GPU %d; choose a pair "
                                "that nvidia-smi topo -p2p r shows as OK",
                                info->index, peer);
}

static uint64_t peer_room(const struct device_info *info, int peer)
{
    if (!can_reach(info, peer) || !cuda_check(cudaSetDevice(peer), "to open the peer GPU"))
        return 0;
    uint64_t bytes = free_device_bytes(peer);
    return cuda_check(cudaSetDevice(info->index), "to return from the peer GPU") ? bytes : 0;
}

static uint64_t lacks(const struct device_info *info, const char *memory, const char *reason)
{
    error_record(STATUS_DEVICE, "%s has no %s memory to measure, as %s; choose another memory",
                 info->name, memory, reason);
    return 0;
}

uint64_t cuda_room(struct device *device, struct memory memory)
{
    const struct device_info *info = &device->info;
    uint64_t shared_bytes = (uint64_t)((struct gpu *)device)->max_shared_bytes;
    switch (memory.kind) {
    case MEMORY_SHARED:
        return shared_bytes;
    case MEMORY_CLUSTER:
        return device_require(info, 90, "cluster memory") ? shared_bytes : 0;
    case MEMORY_CONSTANT:
        return CONSTANT_POOL_BYTES;
    case MEMORY_TEXTURE:
        return min_u64(free_device_bytes(info->index),
                       sizeof(uint32_t) * (uint64_t)cuda_attribute(
                                              cudaDevAttrMaxTexture1DLinearWidth, info->index));
    case MEMORY_HOST:
    case MEMORY_HOST_WC:
        return host_free_bytes() / 2;
    case MEMORY_MANAGED:
        return cuda_attribute(cudaDevAttrConcurrentManagedAccess, info->index)
                   ? free_device_bytes(info->index)
                   : lacks(info, "managed", "it cannot prefetch it");
    case MEMORY_PEER:
        return peer_room(info, memory.peer);
    default:
        return free_device_bytes(info->index);
    }
}

static bool alloc_on_peer(struct gpu_buffer *buffer, int home)
{
    int peer = buffer->buffer.memory.peer;
    cudaError_t error = cudaDeviceEnablePeerAccess(peer, 0);
    if (error == cudaErrorPeerAccessAlreadyEnabled)
        cudaGetLastError();
    else if (!cuda_check(error, "to enable peer access"))
        return false;
    bool ok = cuda_check(cudaSetDevice(peer), "to open the peer GPU") &&
              cuda_check(cudaMalloc((void **)&buffer->base, buffer->buffer.bytes),
                         "to allocate the peer's memory");
    return cuda_check(cudaSetDevice(home), "to return from the peer GPU") && ok;
}

static bool alloc_managed(struct gpu_buffer *buffer, int home, cudaStream_t stream)
{
    uint64_t bytes = buffer->buffer.bytes;
    if (!cuda_check(cudaMallocManaged((void **)&buffer->base, bytes, cudaMemAttachGlobal),
                    "to allocate managed memory"))
        return false;
#if CUDART_VERSION >= 13000
    struct cudaMemLocation location = {.type = cudaMemLocationTypeDevice, .id = home};
    cudaError_t error = cudaMemPrefetchAsync(buffer->base, bytes, location, 0, stream);
#else
    cudaError_t error = cudaMemPrefetchAsync(buffer->base, bytes, home, stream);
#endif
    return cuda_check(error, "to prefetch managed memory");
}

static bool bind_texture(struct gpu_buffer *buffer)
{
    struct cudaResourceDesc resource = {
        .resType = cudaResourceTypeLinear,
        .res.linear = {buffer->base,
                       {.x = 32, .f = cudaChannelFormatKindUnsigned},
                       buffer->buffer.bytes},
    };
    struct cudaTextureDesc sampling = {.readMode = cudaReadModeElementType};
    return cuda_check(cudaCreateTextureObject(&buffer->texture, &resource, &sampling, NULL),
                      "to create a texture");
}

static bool fill_in(struct gpu *gpu, struct gpu_buffer *buffer)
{
    enum memory_kind kind = buffer->buffer.memory.kind;
    uint64_t bytes = buffer->buffer.bytes;
    if (kind == MEMORY_PEER)
        return alloc_on_peer(buffer, gpu->device.info.index);
    if (kind == MEMORY_MANAGED)
        return alloc_managed(buffer, gpu->device.info.index, gpu->streams[0]);
    if (kind == MEMORY_HOST || kind == MEMORY_HOST_WC) {
        unsigned combining = kind == MEMORY_HOST_WC ? cudaHostAllocWriteCombined : 0;
        return cuda_check(cudaHostAlloc(&buffer->host, bytes, cudaHostAllocMapped | combining),
                          "to pin host memory") &&
               cuda_check(cudaHostGetDevicePointer((void **)&buffer->base, buffer->host, 0),
                          "to map host memory");
    }
    return cuda_check(cudaMalloc((void **)&buffer->base, bytes), "to allocate memory") &&
           cuda_check(cudaMemsetAsync(buffer->base, 0, bytes, gpu->streams[0]),
                      "to clear memory") &&
           (kind != MEMORY_TEXTURE || bind_texture(buffer));
}

struct buffer *cuda_alloc(struct device *device, struct memory memory, uint64_t bytes)
{
    struct gpu *gpu = (struct gpu *)device;
    /* The call to cuda_room before this one may have failed. */
    struct gpu_buffer *buffer = error_none() ? alloc_array(1, sizeof *buffer) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (struct gpu_buffer){.buffer = {memory, bytes}, .next = gpu->buffers};
    gpu->buffers = buffer;
    bool ok = fill_in(gpu, buffer) &&
              cuda_check(cudaStreamSynchronize(gpu->streams[0]), "to prepare memory");
    return ok ? &buffer->buffer : NULL;
}

void cuda_free_buffers(struct gpu *gpu)
{
    for (struct gpu_buffer *buffer = gpu->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        if (buffer->texture)
            cuda_check(cudaDestroyTextureObject(buffer->texture), "to destroy a texture");
        if (buffer->host)
            cuda_check(cudaFreeHost(buffer->host), "to free memory");
        else if (buffer->base)
            cuda_check(cudaFree(buffer->base), "to free memory");
        free(buffer);
    }
    gpu->buffers = NULL;
}
