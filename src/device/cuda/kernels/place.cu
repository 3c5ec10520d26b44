// Turns the host's visiting order into links in the device's memory.
#include "clocks.cuh"

__device__ __forceinline__ uint32_t hops_ahead(uint32_t word)
{
    return word == 0                 ? 1
           : word == 1 + WIDTH_MOST  ? CHAIN_MOST_WIDTH
           : word == 1 + WIDTH_LEAST ? CHAIN_LEAST_WIDTH
                                     : CHAIN_WIDTH;
}

// Neighbouring threads write the words of one node, so that a whole sector is one store.
extern "C" __global__ void __launch_bounds__(GRID_THREADS)
    place_chain(const __grid_constant__ place_job job)
{
    watch watch;
    const uint32_t words = max(job.words, 1U);
    for (uint32_t i = blockIdx.x * GRID_THREADS + threadIdx.x; i < job.count * words;
         i += gridDim.x * GRID_THREADS) {
        uint32_t position = i / words;
        uint32_t word = i % words;
        uint64_t offset = job.order[position] * job.stride_bytes + word * sizeof(uint64_t);
        uint64_t target = job.order[position + hops_ahead(word)] * job.scale;
        for (uint32_t copy = 0; copy < job.copies; copy++) {
            if (job.words == 0)
                *(uint32_t *)(job.bases[copy] + offset) = job.origins[copy] + target;
            else
                *(uint64_t *)(job.bases[copy] + offset) = job.origins[copy] + target;
        }
        watch.look();
    }
    watch.report_block(job.blocks);
}

const void *kernel_place(void)
{
    return (const void *)place_chain;
}
