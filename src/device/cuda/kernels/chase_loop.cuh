// The one timed loop. A Hop has a `link` type, `next(link)`, the distance AHEAD from a node's link
// to its second link, and `enter(job)`, which all threads of the measuring block call first.
#pragma once

#include "clocks.cuh"

// For hops whose links are global addresses.
struct pointer_hop {
    using link = uint64_t;
    static constexpr link AHEAD = CHAIN_AHEAD_BYTES;

    __device__ link enter(const chase_job &job)
    {
        return job.links.origin;
    }
};

// CUDA cannot send a block to a chosen SM. So the launch has blocks for all SMs; the first to
// arrive on job.sm does the chase, and the others return.
__device__ __forceinline__ bool claim_sm(const chase_job &job)
{
    return __syncthreads_or(threadIdx.x == 0 && read_sm() == job.sm &&
                            atomicExch(job.scratch->claim, job.ticket) != job.ticket);
}

// Follows a node's second link. A hop that cannot read it directly has an overload.
template <class Hop>
__device__ __forceinline__ typename Hop::link hop_ahead(Hop &hop, typename Hop::link at)
{
    return hop.next(at + Hop::AHEAD);
}

template <class Hop> constexpr uint32_t WIDE_ROUNDS_PER_LOOK = 4;

// Thread t takes hops t, t + 256, ... The barrier keeps the warps in the chain's order.
template <class Hop>
__device__ __forceinline__ void walk_wide(Hop &hop, const chase_job &job, typename Hop::link origin,
                                          watch &watch)
{
    typename Hop::link at = origin + job.wide_nodes[threadIdx.x] * job.links.scale;
#pragma unroll 1
    for (uint32_t round = 1; round <= job.wide_hops / CHASE_THREADS; round++) {
        at = hop_ahead(hop, at);
        if (round % WIDE_ROUNDS_PER_LOOK<Hop> == 0) {
            __syncthreads();
            watch.look();
        }
    }
    if (threadIdx.x < job.wide_hops % CHASE_THREADS)
        at = hop_ahead(hop, at);
    // Each thread stores its own end for the host to check. An atomic sum would not do: on sm_75 it
    // adds a check for divergence to the end of every loop of the kernel, the timed one too.
    job.wide_ends[threadIdx.x] = (typename Hop::link)(at - origin);
    __syncthreads();
}

// Both clock reads follow the issue of a load, so exactly `hops` latencies lie between them. The
// loop counter and the watch run while a load is in flight, and so cost nothing. Moves hops + 1
// nodes on.
template <class Hop>
__device__ __forceinline__ uint64_t time_hops(Hop &hop, typename Hop::link &at, uint64_t hops,
                                              uint32_t zero, watch &watch)
{
    uint32_t turns = (hops - 1) / CHASE_UNROLL;
    uint32_t rest = (hops - 1) % CHASE_UNROLL;
    at = hop.next(at + (turns & rest & zero)); // keeps that arithmetic ahead of the first load
    uint64_t start = read_cycles();
#pragma unroll 1
    for (; rest > 0; rest--)
        at = hop.next(at);
#pragma unroll 1
    for (; turns > 0; turns--) {
#pragma unroll
        for (int i = 0; i < CHASE_UNROLL; i++) {
            at = hop.next(at);
            if (i == CHASE_UNROLL / 2)
                watch.look();
        }
    }
    at = hop.next(at);
    return read_cycles() - start;
}

// The times go to L2, since a buffer in shared memory would come out of L1.
template <int LOADS, class Hop>
__device__ __forceinline__ void trace_hops(Hop &hop, typename Hop::link &at, uint32_t *times,
                                           uint32_t count, watch &watch)
{
#pragma unroll 1
    for (uint32_t i = 0; i < count; i++) {
        watch.look();
        uint64_t start = read_cycles();
#pragma unroll
        for (int load = 0; load < LOADS; load++)
            at = hop.next(at);
        __stcg(times + i, cycles_between(start, cycles_after(at)));
    }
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
                                            typename Hop::link origin, stamp start, watch &watch)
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
    *job.report = {
        job.ticket, (uint64_t)(link)(at - origin), start, timed_start, timed_end, fence_cycles,
        turns};
}

template <class Hop> __device__ __forceinline__ void chase_claimed(const chase_job &job, Hop hop)
{
    watch watch;
    stamp start = read_stamp();
    typename Hop::link origin = hop.enter(job);
    if (job.wide_hops > 0)
        walk_wide(hop, job, origin, watch);
    // Lanes that merely waited for thread 0 would make its loops divergent.
    if (threadIdx.x != 0)
        asm volatile("exit;");
    chase_alone(hop, job, origin, start, watch);
    *(volatile uint32_t *)job.scratch->stop = job.ticket;
    watch.report(job.block);
}

#define CHASE_KERNEL(name)                                                                         \
    extern "C" __global__ void __launch_bounds__(CHASE_THREADS)                                    \
        name(const __grid_constant__ chase_job job)

template <class Hop> __device__ __forceinline__ void chase(const chase_job &job)
{
    if (claim_sm(job))
        chase_claimed(job, Hop());
}
