// Many dependent chains at once, one to a warp. The address of a hop waits for the data of the one
// before, so an SM never has more bytes in flight than its warps times the length of a hop.
#include "flow_walk.cuh"
#include "policy.cuh"

namespace
{
__device__ __forceinline__ uint32_t lane_offset()
{
    return threadIdx.x % WARP * sizeof(uint4);
}

// A hop starts its reads, and later waits for them and returns some of their data.
template <int VECTORS> struct load_hop {
    static constexpr int CAPABILITY = 0;
    uint4 values[VECTORS];

    __device__ explicit load_hop(const flow_job &)
    {
    }

    __device__ __forceinline__ void start(const char *tile)
    {
#pragma unroll
        for (int i = 0; i < VECTORS; i++)
            asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(values[i].x), "=r"(values[i].y), "=r"(values[i].z),
                           "=r"(values[i].w)
                         : "l"(tile + lane_offset() + i * FLOW_LEAST_HOP_BYTES)
                         : "memory");
    }

    __device__ __forceinline__ uint32_t finish()
    {
        return fold(values);
    }
};

template <int VECTORS> struct cp_async_hop {
    static constexpr int CAPABILITY = 80;
    const uint32_t stage;

    __device__ explicit cp_async_hop(const flow_job &job)
        : stage(__cvta_generic_to_shared(stages) + threadIdx.x / WARP * job.tile_bytes +
                lane_offset())
    {
    }

    __device__ __forceinline__ void start(const char *tile)
    {
#pragma unroll
        for (int i = 0; i < VECTORS; i++)
            asm volatile(
                "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(stage + i * FLOW_LEAST_HOP_BYTES),
                "l"(tile + lane_offset() + i * FLOW_LEAST_HOP_BYTES)
                : "memory");
        asm volatile("cp.async.commit_group;" ::: "memory");
    }

    __device__ __forceinline__ uint32_t finish()
    {
        asm volatile("cp.async.wait_group 0;" ::: "memory");
        return load_shared(stage);
    }
};

template <class Hop> __global__ void __launch_bounds__(GRID_THREADS, 1) run_chains(flow_job job)
{
    if constexpr (ARCH_HAS(Hop::CAPABILITY)) {
        if (is_idle(job))
            return;
        flow_window window(job);
        Hop hop(job);
        walk walk(job, threadIdx.x / WARP);
        const char *tile = walk.next();
        uint32_t loaded = 0;
        for (bool goes_on = true; goes_on;) {
            hop.start(tile + (loaded & job.zero));
            tile = walk.next();
            goes_on = window.count_hop();
            loaded = hop.finish();
        }
        window.report(loaded);
    }
}

template <template <int> class Hop> const void *kernel_of_length(uint64_t hop_bytes)
{
    const uint64_t vectors = hop_bytes / FLOW_LEAST_HOP_BYTES;
    static_assert(FLOW_MOST_HOP_BYTES == 8 * FLOW_LEAST_HOP_BYTES, "a kernel for each length");
    return (const void *)(vectors == 1   ? run_chains<Hop<1>>
                          : vectors == 2 ? run_chains<Hop<2>>
                          : vectors == 4 ? run_chains<Hop<4>>
                                         : run_chains<Hop<8>>);
}
} // namespace

const void *kernel_chains(enum flow_kind kind, uint64_t hop_bytes)
{
    return kind == FLOW_LOADS ? kernel_of_length<load_hop>(hop_bytes)
                              : kernel_of_length<cp_async_hop>(hop_bytes);
}
