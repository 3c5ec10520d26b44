// Counts each warp's hops over a window of time that all SMs share.
//
// A fixed amount of work would be timed by its slowest SM, and would include the ramps at both
// ends. A warp's rate is taken from its last hop before the window to its first after it. A warp
// that starts late therefore counts for less, and warps that ran one after the other do not add up
// as if they had run at once.
#pragma once

#include "clocks.cuh"

struct flow_window {
    const flow_job &job;
    const stamp start = {read_cycles(), read_ns()};
    uint32_t origin_ns, last_ns; // last_ns and the times below count from origin_ns
    uint32_t first_ns = 0, longest_ns = 0, hops = 0;

    // Every thread of the block takes part.
    __device__ __forceinline__ explicit flow_window(const flow_job &job) : job(job)
    {
        constexpr uint32_t SKEW_NS = 2048; // so that no SM's timer reads less than the origin
        __shared__ uint32_t earliest_ns;
        if (threadIdx.x == 0) {
            uint64_t other_ns = atomicCAS((unsigned long long *)job.state->origin_ns, 0, start.ns);
            earliest_ns = other_ns ? other_ns : start.ns;
        }
        __syncthreads();
        origin_ns = earliest_ns - SKEW_NS;
        last_ns = (uint32_t)read_ns() - origin_ns;
    }

    // Call it while the hop is in flight. It is kept short, since 32 warps run it within one
    // latency of L2. Returns whether there is time for another hop.
    __device__ __forceinline__ bool count_hop()
    {
        uint32_t now_ns = (uint32_t)read_ns() - origin_ns;
        bool is_warming = now_ns < job.warm_ns;
        first_ns = is_warming ? now_ns : first_ns;
        hops = is_warming ? 0 : hops + 1;
        longest_ns = max(longest_ns, now_ns - last_ns);
        last_ns = now_ns;
        return now_ns < job.end_ns;
    }

    // Every thread calls it last, with what it has loaded, so that no load is optimised away.
    __device__ __forceinline__ void report(uint32_t loaded)
    {
        __shared__ float hops_per_ns[FLOW_MAX_WARPS];
        if (threadIdx.x % WARP == 0)
            hops_per_ns[threadIdx.x / WARP] = __fdividef(hops, last_ns - first_ns);
        longest_ns |= __syncthreads_or(loaded & job.zero);
        if (threadIdx.x > 0)
            return;
        flow_report report = {0, cycles_between(start.cycles, read_cycles()), longest_ns};
        job.blocks[blockIdx.x] = {start.ns, read_ns(), 0, (uint16_t)read_sm(), false, false};
#pragma unroll 1
        for (uint32_t warp = 0; warp < blockDim.x / WARP; warp++)
            report.hops_per_ns += hops_per_ns[warp];
        job.reports[blockIdx.x] = report;
    }
};

template <int VECTORS> __device__ __forceinline__ uint32_t fold(const uint4 (&values)[VECTORS])
{
    uint32_t sum = 0;
#pragma unroll
    for (const uint4 &value : values)
        sum ^= value.x ^ value.y ^ value.z ^ value.w;
    return sum;
}
