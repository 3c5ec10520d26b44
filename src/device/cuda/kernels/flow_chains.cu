// Many dependent chains at once. The address of a hop waits for the data of the one before, so an
// SM never has more bytes in flight than its chains times the length of a hop.
#include "flow_window.cuh"
#include "policy.cuh"

extern __shared__ __align__(128) char stages[]; // one for each chain

namespace
{
// The warps share the tiles out in turn. Each comes back only to its own, so that none hits on what
// another has asked for.
struct walk {
    const flow_job &job;
    uint32_t stride, first, tile;

    __device__ __forceinline__ explicit walk(const flow_job &job) : job(job)
    {
        const bool is_alone = job.sm != FLOW_EVERY_SM;
        const uint32_t warps = blockDim.x / WARP;
        stride = (is_alone ? 1 : gridDim.x) * warps;
        tile = first = ((is_alone ? 0 : blockIdx.x) * warps + threadIdx.x / WARP) % job.tiles;
    }

    __device__ __forceinline__ const char *next()
    {
        const char *address = job.base + (uint64_t)tile * job.tile_bytes;
        tile = tile + stride < job.tiles ? tile + stride : first;
        return address;
    }
};

__device__ __forceinline__ uint32_t lane_offset()
{
    return threadIdx.x % WARP * sizeof(uint4);
}

__device__ __forceinline__ uint32_t own_stage(const flow_job &job)
{
    return __cvta_generic_to_shared(stages) + threadIdx.x / WARP * job.tile_bytes;
}

__device__ __forceinline__ uint32_t load_shared(uint32_t address)
{
    uint32_t value;
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
    return value;
}

// A hop starts its reads, and later waits for them and returns some of their data. THREADS of a
// warp take part, and start AHEAD further hops before they wait for the first.
template <int VECTORS> struct load_hop {
    static constexpr int CAPABILITY = 0, THREADS = WARP, AHEAD = 0;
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
    static constexpr int CAPABILITY = 80, THREADS = WARP, AHEAD = 0;
    const uint32_t stage;

    __device__ explicit cp_async_hop(const flow_job &job) : stage(own_stage(job) + lane_offset())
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

// One thread's ring of stages. A hop refills the stage that was last used, and waits for the
// oldest.
struct bulk_hop {
    static constexpr int CAPABILITY = 90, THREADS = 1, AHEAD = FLOW_BULK_STAGES - 1;
    static constexpr uint64_t PATIENCE_NS = 2000000000; // far more than other processes' turns
    const uint32_t ring, bytes;
    uint32_t barriers, started = 0, finished = 0;

    __device__ explicit bulk_hop(const flow_job &job) : ring(own_stage(job)), bytes(job.tile_bytes)
    {
        __shared__ uint64_t all[FLOW_BULK_STAGES];
        barriers = __cvta_generic_to_shared(all);
        for (uint32_t stage = 0; stage < FLOW_BULK_STAGES; stage++)
            asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier_of(stage)) : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }

    __device__ __forceinline__ uint32_t barrier_of(uint32_t hop) const
    {
        return barriers + hop % FLOW_BULK_STAGES * sizeof(uint64_t);
    }

    __device__ __forceinline__ uint32_t stage_of(uint32_t hop) const
    {
        return ring + hop % FLOW_BULK_STAGES * bytes;
    }

    __device__ __forceinline__ void start(const char *tile)
    {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%2], [%3], %1, [%0];" ::"r"(barrier_of(started)),
                     "r"(bytes), "r"(stage_of(started)), "l"(tile)
                     : "memory");
        started++;
    }

    __device__ __forceinline__ bool has_arrived() const
    {
        uint32_t done;
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(barrier_of(finished)), "r"(finished / FLOW_BULK_STAGES % 2)
                     : "memory");
        return done;
    }

    __device__ __forceinline__ uint32_t finish()
    {
        if (!has_arrived())
            for (uint64_t start_ns = read_ns(); !has_arrived();)
                if (read_ns() - start_ns > PATIENCE_NS && !has_arrived())
                    __trap();
        return load_shared(stage_of(finished++));
    }
};

template <class Hop> __global__ void __launch_bounds__(GRID_THREADS, 1) run_chains(flow_job job)
{
    if constexpr (ARCH_HAS(Hop::CAPABILITY)) {
        if (__syncthreads_or(job.sm != FLOW_EVERY_SM && read_sm() != (uint32_t)job.sm))
            return;
        flow_window window(job);
        uint32_t loaded = 0;
        if (threadIdx.x % WARP < Hop::THREADS) {
            Hop hop(job);
            walk walk(job);
            for (int i = 0; i < Hop::AHEAD; i++)
                hop.start(walk.next());
            const char *tile = walk.next();
            for (bool goes_on = true; goes_on;) {
                hop.start(tile + (loaded & job.zero));
                tile = walk.next();
                goes_on = window.count_hop();
                loaded = hop.finish();
            }
            for (int i = 0; i < Hop::AHEAD; i++)
                loaded ^= hop.finish();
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
    return kind == FLOW_LOADS      ? kernel_of_length<load_hop>(hop_bytes)
           : kind == FLOW_CP_ASYNC ? kernel_of_length<cp_async_hop>(hop_bytes)
                                   : (const void *)run_chains<bulk_hop>;
}
