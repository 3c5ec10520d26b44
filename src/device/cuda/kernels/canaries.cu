// Notices what comes into L2 while a chase is timed, such as another process's copies.
//
// L2 evicts an evict-first line before any other of its set. A block on another SM reads such
// lines, the canaries, again and again. One that has become slow was evicted since its last read.
#include "clocks.cuh"

// The first block to arrive on an SM that shares no port to L2 with the measuring one.
__device__ __forceinline__ bool claim_canaries(const canary_job &job)
{
    return __syncthreads_or(threadIdx.x == 0 && read_sm() / 2 != job.chase_sm / 2 &&
                            atomicExch(job.scratch->canary_claim, job.ticket) != job.ticket);
}

// Two canaries in one set of L2 would evict each other in every pass, as some of 128 neighbouring
// lines do on an H200. So they are only 32 neighbours. These straddle two blocks of 4 KiB, which
// have their homes in different partitions.
__device__ __forceinline__ const uint32_t *first_canary(const canary_job &job)
{
    constexpr uint64_t BLOCK_BYTES = 4096;
    uint64_t room = (uint64_t)job.scratch->canary_room;
    return (const uint32_t *)(room + -room % (2 * BLOCK_BYTES) + BLOCK_BYTES / 2);
}

// Only no_allocate both bypasses L1 and means evict-first to L2 on every architecture.
// L1::evict_first will not do, because ptxas drops the .gpu scope from such a load.
__device__ __forceinline__ uint32_t time_canary(const uint32_t *canary)
{
    uint32_t value;
    uint64_t start = read_cycles();
    asm volatile("ld.relaxed.gpu.global.L1::no_allocate.u32 %0, [%1];"
                 : "=r"(value)
                 : "l"(canary)
                 : "memory");
    return cycles_between(start, cycles_after(value));
}

// Whether `word` holds this launch's ticket. All threads of the block get the same answer.
__device__ __forceinline__ bool holds_ticket(const canary_job &job, const uint32_t *word)
{
    return __syncthreads_or(threadIdx.x == 0 && *(const volatile uint32_t *)word == job.ticket);
}

// False if the chase has not begun in time: it may be waiting for this kernel to end.
__device__ __forceinline__ bool await_timed_hops(const canary_job &job)
{
    for (uint64_t start_ns = read_ns(); !holds_ticket(job, job.scratch->timed);) {
        if (__syncthreads_or(read_ns() - start_ns > job.patience_ns) &&
            !holds_ticket(job, job.scratch->claim))
            return false;
        __nanosleep(200);
    }
    return true;
}

extern "C" __global__ void __launch_bounds__(CANARY_THREADS) watch_canaries(canary_job job)
{
    constexpr uint32_t PER_WARP = CANARIES / (CANARY_THREADS / WARP);
    const uint32_t lane = threadIdx.x % WARP;
    const uint32_t *first = first_canary(job) + threadIdx.x / WARP * PER_WARP * WARP;
    if (!claim_canaries(job) || !await_timed_hops(job))
        return;
    time_canary(first + lane % PER_WARP * WARP); // brings them all in

    canary_report report = {job.ticket, 0, 0, 0};
    bool lost_in_round = false;
    for (bool over = false; !over;) {
        // Each canary is read twice. The second read must hit, so a first read that is a third
        // slower than it was a miss.
        bool lost = false;
#pragma unroll 1
        for (uint32_t i = 0; i < PER_WARP; i++) {
            uint32_t cycles = time_canary(first + i * WARP);
            uint32_t hit_cycles = time_canary(first + i * WARP);
            lost |= i == lane && cycles > hit_cycles + hit_cycles / 3;
        }
        lost_in_round |= lost;
        report.losses += __syncthreads_count(lost);
        over = holds_ticket(job, job.scratch->stop);
        if (++report.passes % CANARY_PASSES != 0 && !over)
            continue;
        report.worst_losses = max(report.worst_losses, __syncthreads_count(lost_in_round));
        lost_in_round = false;
    }
    if (threadIdx.x == 0)
        *job.report = report;
}

const void *kernel_canaries(void)
{
    return (const void *)watch_canaries;
}
