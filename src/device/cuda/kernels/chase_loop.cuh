// What a chase kernel does around the timed loop: claim the SM, warm the chain, and report.
//
// A Hop has a `link` type, `next(link)`, the distance AHEAD from a node's link to its next one, and
// `enter(job)`, which all threads of the measuring block call first.
#pragma once

#include "timed_loop.cuh"
#include "wide_walk.cuh"

#include <type_traits>

// For hops whose links are global addresses.
struct pointer_hop {
    using link = uint64_t;
    static constexpr link AHEAD = CHAIN_AHEAD_BYTES;

    __device__ link enter(const chase_job &job)
    {
        return job.links.origin;
    }
};

// For hops that are one load. Only these have every width of a wide walk.
struct load_hop : pointer_hop {
};
template <class Hop> constexpr bool IS_LOAD = std::is_base_of_v<load_hop, Hop>;

// CUDA cannot send a block to a chosen SM. So the launch has blocks for all SMs; the first to
// arrive on job.sm does the chase, and the others return.
__device__ __forceinline__ bool claim_sm(const chase_job &job)
{
    return __syncthreads_or(threadIdx.x == 0 && read_sm() == job.sm &&
                            atomicExch(job.scratch->claim, job.ticket) != job.ticket);
}

// One L1 hit takes t1 and two take t2, so the timer costs 2 t1 - t2.
__device__ __forceinline__ void time_the_timer(const chase_job &job, watch &watch)
{
    struct : pointer_hop {
        __device__ link next(link at)
        {
            asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at)::"memory");
            return at;
        }
    } hit;
    uint64_t at = (uint64_t)job.scratch->self;
    uint32_t trials = TIMER_TRIALS + job.zero; // a loop, as the trace is
    trace_hops<1>(hit, at, job.scratch->trace, trials, watch);
    trace_hops<2>(hit, at, job.scratch->trace + trials, trials, watch);
}

__device__ __forceinline__ uint32_t time_fence(uint32_t fence, uint64_t start)
{
    if (fence == FENCE_BLOCK)
        __threadfence_block();
    else if (fence == FENCE_DEVICE)
        __threadfence();
    else
        __threadfence_system();
    return cycles_between(start, read_cycles());
}

__device__ __forceinline__ uint32_t count_turns(const chase_job &job)
{
    uint32_t turns = 0;
    if (job.counts_traffic)
        for (int i = 0; i < TRAFFIC_COUNTERS; i++)
            turns += *(volatile uint32_t *)job.scratch->turns[i];
    return turns;
}

// The warm-up is pass 0 of the same code as the batches, so that they find it in the
// instruction cache.
template <class Hop>
__device__ __forceinline__ void chase_alone(Hop &hop, const chase_job &job,
                                            typename Hop::link origin, watch &watch)
{
    using link = typename Hop::link;
    const link first = origin + job.first_node * job.links.scale + job.zero * threadIdx.y;
    link at = job.rehearses && sizeof(link) == 8 ? (link)(uint64_t)job.scratch->self : first;
    uint32_t fence_cycles = UINT32_MAX;
    uint32_t turns = 0;
    stamp timed_start = {};
#pragma unroll 1
    for (uint32_t pass = 0; pass <= job.batches; pass++) {
        uint64_t cycles =
            time_hops(hop, at, pass ? job.batch_hops : job.warm_hops - 1, job.zero, watch);
        if (pass > 0) {
            job.batch_cycles[pass - 1] = cycles;
        } else {
            at = job.rehearses ? first + (at & job.zero) : at;
            *(volatile uint32_t *)job.scratch->timed = job.ticket;
            turns = count_turns(job);
            timed_start = read_stamp();
        }
        if (job.fence != FENCE_NONE)
            fence_cycles = min(fence_cycles, time_fence(job.fence, cycles_after(at)));
    }
    cycles_after(at);
    trace_hops<1>(hop, at, job.scratch->trace + 2 * TIMER_TRIALS, job.trace_hops, watch);
    turns = count_turns(job) - turns;
    stamp timed_end = read_stamp();
    if (job.trace_hops > 0)
        time_the_timer(job, watch);
    *job.report =
        chase_report{job.ticket, (link)(at - origin), timed_start, timed_end, fence_cycles, turns};
}

// Whether the stamp of the start is stored last. It is usually stored first, to save registers.
template <class Hop> constexpr bool KEEPS_START = false;

template <class Hop> __device__ __forceinline__ void chase_claimed(const chase_job &job, Hop hop)
{
    watch watch;
    stamp start = read_stamp();
    if (!KEEPS_START<Hop> && threadIdx.x == 0)
        *job.start = start;
    typename Hop::link origin = hop.enter(job);
    if (job.wide.threads > 0)
        walk_wide<IS_LOAD<Hop>>(hop, job, origin, watch);
    // Lanes that merely waited for thread 0 would make its loops divergent.
    if (threadIdx.x != 0)
        asm volatile("exit;");
    chase_alone(hop, job, origin, watch);
    if (KEEPS_START<Hop>)
        *job.start = start;
    *(volatile uint32_t *)job.scratch->stop = job.ticket;
    watch.report(job.block);
}

// From sm_80 on, each block that could be resident takes a part of L1, so registers must never be
// what limits their number. An SM holds 2,048 threads or 1,536.
#if __CUDA_ARCH__ < 800
#define CHASE_BOUNDS __launch_bounds__(CHASE_THREADS)
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
#define CHASE_BOUNDS __launch_bounds__(CHASE_THREADS, 2048 / CHASE_THREADS)
#else
#define CHASE_BOUNDS __launch_bounds__(CHASE_THREADS, 1536 / CHASE_THREADS)
#endif

#define CHASE_KERNEL(name)                                                                         \
    extern "C" __global__ void CHASE_BOUNDS name(const __grid_constant__ chase_job job)

template <class Hop> __device__ __forceinline__ void chase(const chase_job &job)
{
    if (claim_sm(job))
        chase_claimed(job, Hop());
}
