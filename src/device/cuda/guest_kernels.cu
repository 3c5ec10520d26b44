// The kernels that run in another program's context. They are loaded through the driver by name.
#include "device/guest_runs.h"
#include "guest_jobs.h"
#include "kernels/clocks.cuh"
#include "kernels/policy.cuh"

static __device__ uint32_t load(uint64_t address)
{
    return __ldcg((const uint32_t *)address);
}

static __device__ uint32_t mark(uint64_t address)
{
    uint32_t word = 0;
    if constexpr (ARCH_HAS(80))
        asm("ld.global.cg.L2::cache_hint.u32 %0, [%1], %2;"
            : "=r"(word)
            : "l"(address), "l"(policy_LAST()));
    return word;
}

static __device__ uint32_t unmark(uint64_t address)
{
    if constexpr (ARCH_HAS(80))
        asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(address & ~127ULL));
    return 0;
}

template <uint32_t (*touch)(uint64_t)>
static __device__ void read_sectors(const guest_read_job &job)
{
    const uint64_t stride = (uint64_t)gridDim.x * blockDim.x * GUEST_SECTOR_BYTES;
    uint32_t sum = 0;
    for (uint64_t at = ((uint64_t)blockIdx.x * blockDim.x + threadIdx.x) * GUEST_SECTOR_BYTES;
         at < job.bytes; at += stride)
        if (GUEST_TAKES_RUN(at / GUEST_RUN_BYTES, job.run_limit))
            sum += touch(job.address + at);
    if (job.never)
        *job.never = sum;
}

extern "C" __global__ void l2chase_read(guest_read_job job)
{
    read_sectors<load>(job);
}

extern "C" __global__ void l2chase_mark(guest_read_job job)
{
    read_sectors<mark>(job);
}

extern "C" __global__ void l2chase_unmark(guest_read_job job)
{
    read_sectors<unmark>(job);
}

// The memory may hold any value, so a store to shared memory is what waits for each load.
extern "C" __global__ void l2chase_time_loads(guest_timing_job job)
{
    __shared__ volatile uint64_t sink;
#pragma unroll 1
    for (uint32_t i = 0; i < job.count; i++) {
        sink = job.addresses[i];
        uint64_t address = sink;
        sink = address;
        uint64_t start = read_cycles();
        uint32_t word;
        asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(word) : "l"(address) : "memory");
        sink = word;
        job.cycles[i] = read_cycles() - start;
    }
}

extern "C" __global__ void l2chase_stay(guest_stay_job job)
{
    const uint64_t start = read_ns();
    uint64_t longest = 0;
    for (uint64_t last = start; last - start < job.ns;) {
        uint64_t now = read_ns();
        longest = max(longest, now - last);
        last = now;
    }
    if (job.longest_gap_ns)
        *job.longest_gap_ns = longest;
}

#include "guest_probes.cuh"
