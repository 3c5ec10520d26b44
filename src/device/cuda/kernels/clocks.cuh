// The GPU's clocks, and the watch that notices when a kernel was switched out.
#pragma once

#include "jobs.h"

__device__ __forceinline__ uint32_t read_sm()
{
    uint32_t sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

__device__ __forceinline__ uint64_t read_cycles()
{
    uint64_t cycles;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles)::"memory");
    return cycles;
}

__device__ __forceinline__ uint64_t read_ns()
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns)::"memory");
    return ns;
}

// Passes a condition through a warp vote, so that the compiler knows it to be the same for the
// whole warp. Near a branch that might diverge, the compiler puts a YIELD into each loop of strong
// (.STRONG) loads, and a YIELD takes longer than an L1 hit.
__device__ __forceinline__ bool uniformly(bool condition)
{
    return __any_sync(~0U, condition);
}

// Reads the clock only after the load of `link` has completed. The branch is never taken, since no
// link is all ones, but it has to wait for the value.
template <class Link> __device__ __forceinline__ uint64_t cycles_after(Link link)
{
    if (uniformly((uint32_t)link == UINT32_MAX))
        __trap();
    return read_cycles();
}

// All 64 bits are used, so that every read of the clock is the same instruction at the same cost.
__device__ __forceinline__ uint32_t cycles_between(uint64_t start, uint64_t end)
{
    return min(end - start, (uint64_t)UINT32_MAX);
}

// Waits for the nanosecond timer to tick, and reads both clocks at that moment. On older chips the
// timer ticks only once a microsecond.
__device__ __forceinline__ stamp read_stamp()
{
    uint64_t before = read_ns();
    uint64_t ns;
    do
        ns = read_ns();
    while (uniformly(ns == before));
    return {read_cycles(), ns};
}

// Keeps the longest gap between two calls of look(). The SM's clock runs on while the context is
// switched out, so a switch shows as one long gap.
struct watch {
    uint64_t start_ns = read_ns();
    uint32_t last = read_pairs();
    uint32_t longest = 0; // in pairs of cycles

    // Half the cycle count. The shift makes the compiler read all 64 bits of the clock: before
    // sm_90, a read of the low 32 alone becomes an instruction that the next load has to wait for.
    static __device__ __forceinline__ uint32_t read_pairs()
    {
        return read_cycles() >> 1;
    }

    __device__ __forceinline__ void look()
    {
        uint32_t now = read_pairs();
        longest = max(longest, now - last);
        last = now;
    }

    __device__ __forceinline__ void report(block_report *block, bool saw_shared = false,
                                           bool saw_global = false)
    {
        look();
        uint32_t longest_cycles = 2 * min(longest, UINT32_MAX / 2);
        *block = {start_ns, read_ns(), longest_cycles, (uint16_t)read_sm(), saw_shared, saw_global};
    }

    // For kernels that fill the GPU: every thread calls it last.
    __device__ __forceinline__ void report_block(block_report *blocks)
    {
        __syncthreads();
        if (threadIdx.x == 0)
            report(&blocks[blockIdx.x]);
    }
};
