// Paced traffic from every SM but one, while that one chases.
#include "clocks.cuh"

namespace
{
// Counting and polling are rare, so that they add no hot spot of their own to L2.
constexpr uint32_t TURNS_PER_CHECK = 4;
constexpr uint64_t POLL_NS = 200000;
constexpr int VECTORS = TRAFFIC_TURN_BYTES / (WARP * sizeof(uint4));

// One warp's turn: it moves TRAFFIC_TURN_BYTES. A copy reads from the first half of the region and
// writes to the second.
__device__ __forceinline__ uint32_t take_turn(const traffic_job &job, uint4 *at)
{
    uint4 values[VECTORS];
    uint32_t sum = 0;
#pragma unroll
    for (int i = 0; i < VECTORS; i++)
        values[i] = job.kind == TRAFFIC_WRITE ? make_uint4(threadIdx.x, i, job.ticket, 1)
                                              : __ldcg(at + i * WARP);
    uint4 *to = job.kind == TRAFFIC_COPY ? at + job.bytes / sizeof(uint4) : at;
#pragma unroll
    for (int i = 0; i < VECTORS; i++) {
        if (job.kind != TRAFFIC_READ)
            __stcg(to + i * WARP, values[i]);
        sum += values[i].x ^ values[i].y ^ values[i].z ^ values[i].w;
    }
    return sum;
}
} // namespace

// It ends when the chase does, or at a time limit if the chase never starts or never ends.
extern "C" __global__ void __launch_bounds__(GRID_THREADS) make_traffic(traffic_job job)
{
    if (__syncthreads_or(read_sm() == job.idle_sm))
        return;
    watch watch;
    const uint32_t warps = gridDim.x * GRID_THREADS / WARP;
    const uint32_t warp = threadIdx.x / WARP * gridDim.x + blockIdx.x;
    // Rounded down to a multiple of the number of warps, so that a warp always comes back to its
    // own lines and never hits on lines that another warp loaded.
    const uint32_t fitting = job.bytes / TRAFFIC_TURN_BYTES;
    const uint32_t turns = fitting < warps ? fitting : fitting / warps * warps;
    // Staggered, so that a slow pace is an even trickle and not a series of bursts.
    uint64_t due = read_cycles() + job.turn_cycles * warp / warps;
    uint32_t turn = warp % turns;
    uint32_t sum = 0;
    uint64_t polled_ns = watch.start_ns - POLL_NS * warp / warps;
    for (uint32_t taken = 0;; taken++) {
        while (read_cycles() < due)
            __nanosleep(100);
        due += job.turn_cycles;
        sum += take_turn(job, (uint4 *)(job.base + (uint64_t)turn * TRAFFIC_TURN_BYTES) +
                                  threadIdx.x % WARP);
        turn = (turn + warps) % turns;
        if ((taken + warp) % TURNS_PER_CHECK != 0)
            continue;
        bool over = false;
        if (threadIdx.x % WARP == 0) {
            atomicAdd(job.scratch->turns[warp / TURNS_PER_CHECK % TRAFFIC_COUNTERS],
                      TURNS_PER_CHECK);
            uint64_t now_ns = read_ns();
            if (now_ns - polled_ns > POLL_NS) {
                polled_ns = now_ns;
                bool has_begun = *(volatile uint32_t *)job.scratch->claim == job.ticket;
                over = now_ns - watch.start_ns > (has_begun ? job.limit_ns : job.patience_ns) ||
                       *(volatile uint32_t *)job.scratch->stop == job.ticket;
            }
        }
        if (__any_sync(~0U, over))
            break;
    }
    watch.longest |= __syncthreads_or(sum == 0x5bd1e995U);
    watch.report_block(job.blocks);
}

const void *kernel_traffic(void)
{
    return (const void *)make_traffic;
}
