// A pipeline of bulk copies (TMA): one warp waits for its stages in turn. It reads a word of each,
// on which the address of the next copy into it depends.
//
// The whole warp runs the loop and elects a thread for each copy. In a branch that only one thread
// takes, the compiler wraps every copy in a loop of its own, which would set the pace.
#include "flow_walk.cuh"
#include "policy.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
namespace
{
constexpr uint64_t PATIENCE_NS = 2000000000; // far more than other processes' turns

struct stage {
    uint32_t barrier, data;

    __device__ __forceinline__ void fill(const char *tile, uint32_t bytes) const
    {
        asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff;"
                     "@p mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                     "@p cp.async.bulk." OWN_SHARED ".global.mbarrier::complete_tx::bytes "
                     "[%2], [%3], %1, [%0]; }" ::"r"(barrier),
                     "r"(bytes), "r"(data), "l"(tile)
                     : "memory");
    }

    // Every thread reads the same word, and the vote tells the compiler so.
    __device__ __forceinline__ uint32_t read(uint32_t mask) const
    {
        return uniformly(load_shared(data) & mask);
    }

    __device__ __forceinline__ bool is_full(uint32_t phase) const
    {
        uint32_t done;
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(barrier), "r"(phase)
                     : "memory");
        return uniformly(done);
    }

    __device__ __forceinline__ void await(uint32_t phase) const
    {
        if (__builtin_expect(is_full(phase), true))
            return;
        for (uint64_t start_ns = read_ns(); !is_full(phase);)
            if (uniformly(read_ns() - start_ns > PATIENCE_NS) && !is_full(phase))
                __trap();
    }
};

__device__ __forceinline__ void run_pipeline(const flow_job &job)
{
    __shared__ uint64_t barriers[FLOW_BULK_STAGES];
    stage ring[FLOW_BULK_STAGES];
    for (uint32_t i = 0; i < FLOW_BULK_STAGES; i++) {
        ring[i] = {(uint32_t)__cvta_generic_to_shared(&barriers[i]),
                   (uint32_t)__cvta_generic_to_shared(stages) + i * job.tile_bytes};
        if (threadIdx.x == 0)
            asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(ring[i].barrier) : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    flow_window window(job);
    walk walk(job, 0);
    uint32_t phase = 0;
    for (const stage &each : ring)
        each.fill(walk.next(), job.tile_bytes);
    for (; uniformly(window.count_hop()); phase ^= 1)
#pragma unroll
        for (const stage &each : ring) {
            const char *tile = walk.next();
            each.await(phase);
            each.fill(tile + each.read(job.zero) * GPU_LINE_BYTES, job.tile_bytes);
        }
    for (const stage &each : ring)
        each.await(phase);
    window.hops *= FLOW_BULK_STAGES;
    window.report(0);
}
} // namespace
#endif

extern "C" __global__ void __launch_bounds__(WARP) run_bulk_copies(flow_job job)
{
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
    if (!is_idle(job))
        run_pipeline(job);
#endif
}

const void *kernel_bulk_copies(void)
{
    return (const void *)run_bulk_copies;
}
