// Chases of the memories that ordinary global loads do not reach.
#include "chase_loop.cuh"

struct narrow_hop {
    using link = uint32_t;
    static constexpr link AHEAD = CHAIN_AHEAD_BYTES;

    __device__ link enter(const chase_job &job)
    {
        return job.links.origin;
    }
};

// Shared memory lasts for only one launch. So the block first copies the chain into it from a
// global buffer, and turns each link from an offset into an address.
template <class Link>
__device__ __forceinline__ Link copy_chain(const chase_job &job, char *to, Link origin)
{
    for (uint32_t node = threadIdx.x; node < job.nodes; node += CHASE_THREADS) {
        uint32_t offset = node * job.links.scale;
        *(volatile Link *)(to + offset) = origin + *(const Link *)(job.base + offset);
    }
    __threadfence();
    __syncthreads();
    return origin;
}

extern __shared__ __align__(16) char shared_pool[];

struct shared_hop : narrow_hop {
    __device__ link enter(const chase_job &job)
    {
        return copy_chain<link>(job, shared_pool, __cvta_generic_to_shared(shared_pool));
    }

    __device__ link next(link at)
    {
        asm volatile("ld.shared.u32 %0, [%0];" : "+r"(at)::"memory");
        return at;
    }
};

CHASE_KERNEL(chase_shared)
{
    chase<shared_hop>(job);
}

#if __CUDA_ARCH__ >= 900
// Links are generic addresses, since a 32-bit cluster address would be widened to one in every hop.
struct cluster_hop : pointer_hop {
    __device__ link enter(const chase_job &job)
    {
        link origin = (link)shared_pool;
        asm("mapa.u64 %0, %0, %1;" : "+l"(origin) : "r"(~blockIdx.x & 1));
        return copy_chain(job, (char *)origin, origin);
    }

    __device__ link next(link at)
    {
        asm volatile("ld.u64 %0, [%0];" : "+l"(at)::"memory");
        return at;
    }
};

__device__ __forceinline__ void cluster_barrier()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
#endif

// Clusters are pairs. The barriers keep the other block alive while its memory is in use.
CHASE_KERNEL(chase_cluster)
{
#if __CUDA_ARCH__ >= 900
    cluster_barrier();
    chase<cluster_hop>(job);
    cluster_barrier();
#endif
}

__constant__ char constant_pool[CONSTANT_POOL_BYTES] __attribute__((aligned(256)));

struct constant_hop : narrow_hop {
    __device__ link next(link at)
    {
        asm volatile("{ .reg .u32 a; mov.u32 a, constant_pool; add.u32 a, a, %0;"
                     "  ld.const.u32 %0, [a]; }"
                     : "+r"(at)::"memory");
        return at;
    }
};

CHASE_KERNEL(chase_constant)
{
    chase<constant_hop>(job);
}

struct texture_hop : narrow_hop {
    static constexpr link AHEAD = CHAIN_AHEAD_BYTES / sizeof(link);
    cudaTextureObject_t texture;

    __device__ link enter(const chase_job &job)
    {
        texture = job.texture;
        return job.links.origin;
    }

    __device__ link next(link at)
    {
        asm volatile("{ .reg .u32 y, z, w; tex.1d.v4.u32.s32 {%0, y, z, w}, [%1, {%0}]; }"
                     : "+r"(at)
                     : "l"(texture)
                     : "memory");
        return at;
    }
};

// With CHASE_BOUNDS, or with the start stored first, CUDA 12.2 puts a wait into the timed loop.
template <> constexpr bool KEEPS_START<texture_hop> = true;

extern "C" __global__ void __launch_bounds__(CHASE_THREADS)
    chase_texture(const __grid_constant__ chase_job job)
{
    chase<texture_hop>(job);
}

const void *kernel_chase_in(enum memory_kind kind)
{
    return kind == MEMORY_SHARED     ? (const void *)chase_shared
           : kind == MEMORY_CLUSTER  ? (const void *)chase_cluster
           : kind == MEMORY_CONSTANT ? (const void *)chase_constant
                                     : (const void *)chase_texture;
}

const void *kernel_constant_pool(void)
{
    return constant_pool;
}
