/* Tells whether a launch was late because it had to queue for the GPU, or only because the host is
 * slow.
 *
 * While a launch queues, another context runs on the GPU and overwrites the caches. */
#include "cuda_device.h"

#include "base/stats.h"

enum { EMPTY_LAUNCHES = 12 };
#define LEAST_ALLOWED_NS 250e3 /* several times what a launch takes on bare Linux */
/* On a host with slower launches, the limit is this many times their usual wait. */
#define USUAL_WAITS 5
#define SLICES_NS 20e6 /* long enough for a busy GPU to switch contexts */
#define SKEW 1e-3      /* far more than the host's clock and the GPU's differ in rate */

void cuda_judge_wait(struct gpu *gpu, double waited_ns, double elapsed_ns)
{
    gpu->device.disturbed |= waited_ns - elapsed_ns > gpu->allowed_wait_ns + SKEW * elapsed_ns;
}

static bool stay(struct gpu *gpu, double ns, struct block_summary *summary)
{
    struct census_job job = {gpu->mailbox->blocks, gpu->scratch, ++gpu->census_mark,
                             (uint32_t)(ns * gpu->clock_mhz / 1e3)};
    return cuda_launch(gpu, &(struct launch){kernel_census(), &job, 1, .threads = GRID_THREADS},
                       summary);
}

bool cuda_calibrate_wait(struct gpu *gpu)
{
    double waits_ns[EMPTY_LAUNCHES];
    struct block_summary summary;
    gpu->allowed_wait_ns = LEAST_ALLOWED_NS;
    for (size_t i = 0; i < EMPTY_LAUNCHES; i++) {
        if (!stay(gpu, 0, &summary))
            return false;
        waits_ns[i] = summary.waited_ns - summary.elapsed_ns;
    }
    stats_sort(waits_ns, EMPTY_LAUNCHES);
    double allowed_ns = USUAL_WAITS * stats_quantile(waits_ns, EMPTY_LAUNCHES, 0.25);
    if (allowed_ns <= LEAST_ALLOWED_NS)
        return true;
    /* A busy GPU delays every launch too, but unlike a slow host it interrupts a long kernel. */
    if (!stay(gpu, SLICES_NS, &summary))
        return false;
    if (summary.longest_cycles < STALL_CYCLES)
        gpu->allowed_wait_ns = allowed_ns;
    return true;
}
