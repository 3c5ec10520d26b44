// The census: each block reports its SM, and whether it finds the marks that the previous census
// left in shared and in global memory. Shared memory is only compared with this program's own mark;
// its contents are never reported.
#include "clocks.cuh"

// Shared memory is only compared with this program's own mark; its contents are never reported.
extern "C" __global__ void __launch_bounds__(GRID_THREADS) take_census(census_job job)
{
    __shared__ volatile uint32_t marks[GRID_THREADS];
    watch watch;
    const uint32_t last_mark = job.mark - 1;
    bool saw_shared = __syncthreads_and(marks[threadIdx.x] == last_mark + threadIdx.x);
    marks[threadIdx.x] = job.mark + threadIdx.x;
    for (uint64_t start = read_cycles(); read_cycles() - start < job.stay_cycles;)
        watch.look();
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    bool saw_global = job.scratch->marks[last_mark % 2][(blockIdx.x + 1) % gridDim.x] == last_mark;
    job.scratch->marks[job.mark % 2][blockIdx.x] = job.mark;
    watch.report(&job.blocks[blockIdx.x], saw_shared, saw_global);
}

const void *kernel_census(void)
{
    return (const void *)take_census;
}
