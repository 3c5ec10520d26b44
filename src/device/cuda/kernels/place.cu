// Turns the host's visiting order into links in the device's memory.
#include "clocks.cuh"

// Neighbouring threads write the words of one node, so that they share one store.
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
        uint32_t ahead = word == 0 ? 1 : word == CHAIN_OTHER_WORD ? job.other_width : CHAIN_WIDTH;
        uint64_t target = job.order[position + ahead] * job.scale;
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
