// The kernels of device/probe_jobs.h.
#pragma once

#include "device/probe_jobs.h"

// After the host's last launch, the GPU needs this long to fetch it.
static const uint64_t FETCH_NS = 6000;
static const uint64_t LAST_SECTOR = STRIP_LINE_BYTES - GUEST_SECTOR_BYTES;

static __device__ bool is_cancelled(const probe_job &job)
{
    const volatile probe_signals *signals = job.signals;
    return signals && __syncthreads_or(threadIdx.x == 0 &&
                                       signals->cancels[blockIdx.x % PROBE_CANCEL_LINES].is_set);
}

extern "C" __global__ void l2chase_probe_open(probe_job job)
{
    const uint64_t start = read_ns();
    bool is_open = true;
    if (job.ticket) {
        while (!(is_open = *(volatile uint32_t *)&job.signals->released >= job.ticket) &&
               read_ns() - start < job.patience_ns)
            continue;
        for (uint64_t since = read_ns(); read_ns() - since < FETCH_NS;)
            continue;
    }
    *job.slot = is_open ? read_ns() : 0;
}

extern "C" __global__ void l2chase_probe_close(probe_job job)
{
    const uint64_t now = read_ns();
    job.stamp->open_ns = *job.slot;
    __threadfence_system();
    job.stamp->close_ns = now;
}

extern "C" __global__ void l2chase_probe_empty(probe_job)
{
}

template <class Touch> static __device__ void walk_ranges(const probe_job &job, Touch touch)
{
    if (is_cancelled(job))
        return;
    const uint64_t threads = (uint64_t)gridDim.x * blockDim.x;
    for (uint32_t i = 0; i < job.count; i++) {
        uint4 *words = (uint4 *)job.ranges[i].address;
        const uint64_t count = job.ranges[i].bytes / sizeof *words;
#pragma unroll 4
        for (uint64_t at = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x; at < count;
             at += threads)
            touch(words + at);
    }
}

extern "C" __global__ void l2chase_probe_load(const __grid_constant__ probe_job job)
{
    uint32_t sum = 0;
    walk_ranges(job, [&](const uint4 *at) {
        uint4 word = __ldcg(at);
        sum += word.x ^ word.y ^ word.z ^ word.w;
    });
    if (job.slot) // never: a store that might happen keeps the compiler from dropping loads
        *job.slot = sum;
}

extern "C" __global__ void l2chase_probe_fill(const __grid_constant__ probe_job job)
{
    walk_ranges(job, [](uint4 *at) { *at = {threadIdx.x, blockIdx.x, (uint32_t)(uint64_t)at, 1}; });
}

// Every block discards every line, since a copy in one partition goes only if an SM there asks.
extern "C" __global__ void l2chase_probe_discard(probe_job job)
{
    if constexpr (ARCH_HAS(80))
        for (uint64_t at = threadIdx.x * STRIP_LINE_BYTES; at < job.ranges[0].bytes;
             at += blockDim.x * STRIP_LINE_BYTES)
            asm volatile("discard.global.L2 [%0], 128;" ::"l"(job.ranges[0].address + at)
                         : "memory");
}

// A warp takes a strip. An SM returns loads in order, so a second warp there would make hits wait
// for its own misses: with four, one miss in ten looks like a hit.
template <class Visit> static __device__ void walk_strips(const probe_job &job, Visit visit)
{
    if (is_cancelled(job))
        return;
    for (uint32_t i = blockIdx.x; i < job.count; i += gridDim.x) {
        const uint4 head = __ldcv((const uint4 *)&job.strips[i]);
        const strip lines = {(uint64_t)head.y << 32 | head.x, head.z, (uint16_t)head.w,
                             (uint16_t)(head.w >> 16)};
        visit(lines, &job.strips[i], threadIdx.x);
    }
}

static __device__ uint32_t sum_of_warp(uint32_t word)
{
    for (int distance = 16; distance > 0; distance /= 2)
        word += __shfl_xor_sync(~0U, word, distance);
    return word;
}

// The memory may hold any value, so a store to shared memory is what waits for the load.
static __device__ int64_t time_load(uint64_t address, uint32_t *word)
{
    __shared__ volatile uint32_t sinks[PROBE_STRIP_THREADS];
    const uint64_t start = read_cycles();
    asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(*word) : "l"(address) : "memory");
    sinks[threadIdx.x] = *word;
    return read_cycles() - start;
}

// The first load, of the line's last sector, fills the TLB. The second is the one that counts. The
// others are hits next to this SM, so taking their time off leaves little of the way to the slice.
static __device__ void time_strip(const strip &lines, strip *result, uint32_t lane)
{
    uint32_t own_word = 0, own_delay = 0;
#pragma unroll 1
    for (uint32_t i = 0; i < lines.count; i++) {
        const uint64_t line = STRIP_LINE(lines, i);
        int64_t first = 0, second = 0, third = 0;
        uint32_t word = 0;
#pragma unroll 1
        for (uint64_t turn = 0, address = line + LAST_SECTOR; turn < 4; turn++, address = line) {
            first = second;
            second = third;
            third = time_load(address, &word);
        }
        if (i == lane) {
            own_word = word;
            own_delay = min(max(first - min(second, third), (int64_t)0) / STRIP_CYCLES_PER_DELAY,
                            (int64_t)UINT8_MAX);
        }
    }
    result->delays[lane] = own_delay;
    *(uint2 *)&result->sum = {sum_of_warp(own_word), 1};
}

extern "C" __global__ void l2chase_probe_time(probe_job job)
{
    walk_strips(job, time_strip);
}

extern "C" __global__ void l2chase_probe_compare(probe_job job)
{
    walk_strips(job, [](const strip &lines, strip *result, uint32_t lane) {
        uint32_t sum = sum_of_warp(lane < lines.count ? load(STRIP_LINE(lines, lane)) : 0);
        result->has_changed = sum != __ldcv(&result->sum);
    });
}

extern "C" __global__ void l2chase_probe_mark(probe_job job)
{
    walk_strips(job, [&](const strip &lines, strip *, uint32_t lane) {
        uint32_t word = lane < lines.count ? mark(STRIP_LINE(lines, lane) + LAST_SECTOR) : 0;
        if (job.slot) // never, as above
            *job.slot = word;
    });
}

extern "C" __global__ void l2chase_probe_time_and_unmark(probe_job job)
{
    walk_strips(job, [](const strip &lines, strip *result, uint32_t lane) {
        time_strip(lines, result, lane);
        if (lane < lines.count)
            unmark(STRIP_LINE(lines, lane));
    });
}
