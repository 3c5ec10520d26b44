// The wide walk that warms a chain (see chain.h), with the hops of chase_loop.cuh.
#pragma once

#include "clocks.cuh"

template <class Link>
__device__ __forceinline__ Link link_to(const chase_job &job, Link origin, uint32_t node)
{
    return origin + node * job.links.scale;
}

// Follows the link in another word of a node. A hop that cannot read it directly has an overload.
template <class Hop>
__device__ __forceinline__ typename Hop::link hop_ahead(Hop &hop, typename Hop::link at,
                                                        uint32_t word)
{
    return hop.next(at + word * Hop::AHEAD);
}

template <class Hop> constexpr uint32_t WIDE_ROUNDS_PER_LOOK = 4;

template <bool THROUGH_L1> __device__ __forceinline__ uint64_t load_link(uint64_t at)
{
    if constexpr (THROUGH_L1)
        asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at)::"memory");
    else
        asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(at)::"memory");
    return at;
}

// Each thread keeps several loads in flight, from `at` and from nodes CHAIN_WIDTH hops apart. They
// bypass L1, where so many would leave lines that later hit although one thread would miss them.
__device__ __forceinline__ uint64_t walk_deep(const chase_job &job, uint64_t at, watch &watch)
{
    uint64_t ats[CHASE_DEPTH] = {at};
#pragma unroll
    for (int i = 1; i < CHASE_DEPTH; i++)
        ats[i] = load_link<false>(ats[i - 1] + CHAIN_WIDE_WORD * CHAIN_AHEAD_BYTES);
#pragma unroll 1
    for (uint32_t round = 0; round < job.wide.deep_rounds; round++) {
#pragma unroll
        for (int i = 0; i < CHASE_DEPTH; i++)
            ats[i] = load_link<false>(ats[i] + CHAIN_OTHER_WORD * CHAIN_AHEAD_BYTES);
        __syncthreads();
        watch.look();
    }
#pragma unroll
    for (int i = 1; i < CHASE_DEPTH; i++)
        ats[0] += ats[i] & job.zero; // waits for the last loads
    return ats[0];
}

// Of n threads, thread t takes hops t, t + n, ... The barrier keeps the warps in the chain's order.
template <bool HAS_EVERY_WIDTH, class Hop>
__device__ __forceinline__ void walk_wide(Hop &hop, const chase_job &job, typename Hop::link origin,
                                          watch &watch)
{
    typename Hop::link at =
        link_to(job, origin, job.wide_starts[min(threadIdx.x, job.wide.threads - 1)]);
    if constexpr (HAS_EVERY_WIDTH)
        if (job.wide.deep_rounds > 0)
            at = walk_deep(job, at, watch);
#pragma unroll 1
    for (uint32_t round = 1; round <= job.wide.rounds; round++) {
        if (!HAS_EVERY_WIDTH || threadIdx.x < job.wide.threads)
            at = hop_ahead(hop, at, job.wide.word);
        if (round % WIDE_ROUNDS_PER_LOOK<Hop> == 0) {
            __syncthreads();
            watch.look();
        }
    }
    if (threadIdx.x < job.wide.rest)
        at = hop_ahead(hop, at, job.wide.word);
    // Each thread checks its own end. To report them all would take lines of L1, which shows at its
    // edge.
    if (threadIdx.x < job.wide.threads && at != link_to(job, origin, job.wide_ends[threadIdx.x]))
        *job.strayed_ticket = job.ticket;
    __syncthreads();
}
