// Where chains read, and where their copies land.
#pragma once

#include "flow_window.cuh"

extern __shared__ __align__(128) char stages[]; // one for each chain

// The tiles are dealt out to the warps in turn. Each warp only ever reads its own, so that none
// hits on a line that another has asked for.
struct walk {
    const flow_job &job;
    uint32_t stride, first, tile;

    __device__ __forceinline__ walk(const flow_job &job, uint32_t warp) : job(job)
    {
        const bool is_alone = job.sm != FLOW_EVERY_SM;
        const uint32_t warps = blockDim.x / WARP;
        stride = (is_alone ? 1 : gridDim.x) * warps;
        tile = first = ((is_alone ? 0 : blockIdx.x) * warps + warp) % job.tiles;
    }

    __device__ __forceinline__ const char *next()
    {
        const char *address = job.base + (uint64_t)tile * job.tile_bytes;
        tile = tile + stride < job.tiles ? tile + stride : first;
        return address;
    }
};

__device__ __forceinline__ uint32_t load_shared(uint32_t address)
{
    uint32_t value;
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
    return value;
}

__device__ __forceinline__ bool is_idle(const flow_job &job)
{
    return __syncthreads_or(job.sm != FLOW_EVERY_SM && read_sm() != (uint32_t)job.sm);
}
