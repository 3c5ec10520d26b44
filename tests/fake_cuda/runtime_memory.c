/* The runtime's calls that allocate, fill and free memory. All work is done at once. */
#include "stand_in.h"

#include <string.h>
#include <sys/mman.h>

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    ENTER();
    *total = machine_gpu()->profile.memory_bytes;
    *free = machine_gpu()->profile.memory_bytes - held_device_bytes();
    return cudaSuccess;
}

static cudaError_t allocate(void **address, enum memory_kind memory, size_t bytes)
{
    if (bytes > machine_gpu()->profile.memory_bytes - held_device_bytes())
        return cudaErrorMemoryAllocation;
    *address = held_add_memory(HELD_MEMORY, memory, bytes)->base;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    ENTER();
    return allocate(devPtr, MEMORY_DEVICE, size);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned int flags)
{
    ENTER();
    return flags == cudaMemAttachGlobal ? allocate(devPtr, MEMORY_MANAGED, size)
                                        : machine_misuse("managed memory that kernels cannot use");
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags)
{
    ENTER();
    if (!(flags & cudaHostAllocMapped))
        return machine_misuse("pinned memory that kernels cannot use");
    enum memory_kind memory = flags & cudaHostAllocWriteCombined ? MEMORY_HOST_WC : MEMORY_HOST;
    *pHost = held_add_memory(HELD_PINNED, memory, size)->base;
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned int flags)
{
    ENTER();
    *pDevice = pHost;
    return !flags && held_find(HELD_PINNED, pHost) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaFree(void *devPtr)
{
    return held_release(__func__, HELD_MEMORY, devPtr);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return held_release(__func__, HELD_PINNED, ptr);
}

/* The memory that a call on a stream works on; NULL if either is wrong. */
static struct held *operand(cudaStream_t stream, const void *address, size_t bytes)
{
    return held_find(HELD_STREAM, stream) ? held_memory_at(address, bytes) : NULL;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned int flags, cudaStream_t stream)
{
    int device = location.type == cudaMemLocationTypeDevice && !flags ? location.id : -1;
#else
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                                 cudaStream_t stream)
{
    int device = dstDevice;
#endif
    ENTER();
    struct held *memory = operand(stream, devPtr, count);
    if (!memory || memory->memory != MEMORY_MANAGED || machine_gpu()->lacks_prefetch)
        return machine_misuse("a prefetch that cannot work");
    memory->is_resident = device == machine->current && count == memory->bytes;
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    ENTER();
    const struct held *memory = operand(stream, devPtr, count);
    if (!memory)
        return cudaErrorInvalidValue;
    if (value == 0 && count == memory->bytes) /* zeroes it without touching a page */
        madvise(devPtr, count, MADV_DONTNEED);
    else
        memset(devPtr, value, count);
    return cudaSuccess;
}

/* Each stream has a copy engine, which works while the host goes on. */
static cudaError_t cross_link(const struct held *to, const struct held *from, size_t bytes,
                              struct held *queue)
{
    bool goes_in = to->kind == HELD_MEMORY && to->device == machine->current;
    if (goes_in == (from->kind == HELD_MEMORY && from->device == machine->current))
        return machine_misuse("a transfer that crosses no link");
    queue->copies_end_ns =
        (queue->copies_end_ns > machine_ns() ? queue->copies_end_ns : machine_ns()) +
        machine_link_ns(goes_in ? from : to, bytes,
                        goes_in ? FAKE_TO_GPU_GB_S : FAKE_FROM_GPU_GB_S);
    return cudaSuccess;
}

/* A copy within the GPU, or of the default kind, is only ever timed, so it moves nothing. */
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    ENTER();
    if ((kind != cudaMemcpyHostToDevice && !operand(stream, src, count)) ||
        (kind != cudaMemcpyDeviceToHost && !operand(stream, dst, count)))
        return cudaErrorInvalidValue;
    if (kind == cudaMemcpyDefault)
        return cross_link(held_memory_at(dst, count), held_memory_at(src, count), count,
                          held_find(HELD_STREAM, stream));
    if (kind == cudaMemcpyDeviceToDevice)
        machine->cycles += 2 * count * FAKE_MHZ / 1000 / FAKE_COPY_GB_S;
    else
        memcpy(dst, src, count);
    return cudaSuccess;
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    ENTER();
    if (symbol != constant_pool || offset + count > sizeof constant_pool ||
        kind != cudaMemcpyDeviceToDevice || !operand(stream, src, count))
        return machine_misuse("a copy that misses the constant pool");
    memcpy(constant_pool + offset, src, count);
    return cudaSuccess;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *pTexObject,
                                    const struct cudaResourceDesc *pResDesc,
                                    const struct cudaTextureDesc *pTexDesc,
                                    const struct cudaResourceViewDesc *pResViewDesc)
{
    ENTER();
    if (pResDesc->resType != cudaResourceTypeLinear || pResDesc->res.linear.desc.x != 32 ||
        pTexDesc->readMode != cudaReadModeElementType || pResViewDesc ||
        !held_memory_at(pResDesc->res.linear.devPtr, pResDesc->res.linear.sizeInBytes))
        return machine_misuse("a texture that is not a buffer of 32-bit words");
    struct held *texture = held_add(HELD_TEXTURE);
    texture->base = pResDesc->res.linear.devPtr;
    texture->bytes = pResDesc->res.linear.sizeInBytes;
    *pTexObject = (uintptr_t)texture;
    return cudaSuccess;
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texObject)
{
    return held_release(__func__, HELD_TEXTURE, (void *)(uintptr_t)texObject);
}
