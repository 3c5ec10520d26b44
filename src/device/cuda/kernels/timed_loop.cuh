// The timed loop, which every chase shares. One thread runs it. `hop.next(at)` is one dependent
// access: it reads the link at `at` and returns it.
#pragma once

#include "clocks.cuh"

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

// Times every LOADS hops alone. The times go to L2, since a buffer in shared memory would come out
// of L1.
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
