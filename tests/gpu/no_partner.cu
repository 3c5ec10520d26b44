// Runs the kernel of `handoff` with one SM of a pair missing: first the one that returns the word,
// then the one that serves. Prints the milliseconds after which the other gave up.
#include "device/cuda/kernels/handoff.cu"

#include <cstdio>
#include <cstring>

int main()
{
    const uint32_t lines = 1024;
    handoff_job job = {};
    job.limit_ns = 5000000;
    job.line_mask = lines - 1;
    job.batch_words = 32;
    if (cudaMallocManaged(&job.blocks, sizeof *job.blocks) ||
        cudaMallocManaged(&job.reports, sizeof *job.reports) ||
        cudaMalloc(&job.base, lines * GPU_LINE_BYTES))
        return 1;
    for (int16_t seat = 0; seat < 2; seat++) {
        for (int16_t &each : job.seats)
            each = seat;
        void *arguments[] = {&job};
        if (cudaMemset(job.base, 0, lines * GPU_LINE_BYTES) ||
            cudaLaunchKernel(kernel_handoff(MEMORY_DEVICE, HANDOFF_RELAXED), 1, 1, arguments) ||
            cudaDeviceSynchronize() || job.reports->cycles[0] != NO_PARTNER)
            return 1;
        printf("%.2f\n", (job.blocks->end_ns - job.blocks->start_ns) / 1e6);
    }
    return 0;
}
