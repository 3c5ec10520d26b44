/* Runs passes or chains for a fixed time, with one block on each SM. */
#include "cuda_device.h"

#include <math.h>

#define LEAST_STALL_NS 30e3
#define STALL_HOPS 8 /* under saturation, one hop can take a few times the mean */

static const void *kernel_of(const struct gpu *gpu, const struct flow_step *step)
{
    if (step->kind == FLOW_READ && step->region.bytes <= gpu->device.info.near_cache_bytes)
        return kernel_pass_in_l1();
    if (step->kind < FLOW_LOADS)
        return kernel_pass(step->kind);
    return step->kind == FLOW_BULK ? kernel_bulk_copies()
                                   : kernel_chains(step->kind, step->hop_bytes);
}

static struct launch flow_launch(const struct gpu *gpu, const struct flow_step *step,
                                 struct flow_job *job)
{
    *job = (struct flow_job){
        .blocks = gpu->mailbox->blocks,
        .reports = gpu->mailbox->flows,
        .state = &gpu->scratch->flow,
        .base = ((struct gpu_buffer *)step->region.buffer)->base + step->region.offset,
        .tiles =
            (uint32_t)(step->region.bytes / step->hop_bytes / (step->kind == FLOW_COPY ? 2 : 1)),
        .tile_bytes = (uint32_t)step->hop_bytes,
        .warm_ns = (uint32_t)step->warm_ns,
        .end_ns = (uint32_t)(step->warm_ns + step->timed_ns),
        .sm = step->sm,
    };
    return (struct launch){kernel_of(gpu, step), job, gpu->device.info.sm_count,
                           step->kind == FLOW_BULK ? WARP : WARP * step->chains,
                           .shared_bytes =
                               step->kind > FLOW_LOADS ? step->chains * (int)step->hop_bytes : 0};
}

/* Whether each SM that was to work had one block, and had it well before the timed window. */
static bool ran_together(const struct gpu *gpu, const struct flow_step *step, uint64_t start_ns)
{
    bool is_taken[DEVICE_MAX_SMS] = {false};
    int count = 0, sm_count = gpu->device.info.sm_count;
    for (int i = 0; i < sm_count; i++) {
        const struct block_report *block = &gpu->mailbox->blocks[i];
        if (block->end_ns == 0)
            continue;
        if (is_taken[block->sm % DEVICE_MAX_SMS] || block->start_ns > start_ns + step->warm_ns / 2)
            return false;
        is_taken[block->sm % DEVICE_MAX_SMS] = true;
        count++;
    }
    return count == (step->sm == FLOW_EVERY_SM ? sm_count : 1);
}

bool cuda_flow(struct device *device, const struct flow_step *step, struct flow_timing *timing)
{
    struct gpu *gpu = (struct gpu *)device;
    struct flow_job job;
    struct launch launch = flow_launch(gpu, step, &job);
    struct block_summary summary;
    if (!cuda_check(cudaMemsetAsync(job.state, 0, sizeof *job.state, gpu->streams[0]),
                    "to clear memory") ||
        !cuda_launch(gpu, &launch, &summary))
        return false;
    double hops_per_ns = 0, cycles = 0, ns = 0, chains = 0, longest_ns = 0;
    for (int i = 0; i < launch.blocks; i++) {
        if (job.blocks[i].end_ns == 0)
            continue;
        hops_per_ns += job.reports[i].hops_per_ns;
        cycles += job.reports[i].cycles;
        ns += (double)(job.blocks[i].end_ns - job.blocks[i].start_ns);
        chains += step->chains;
        longest_ns = fmax(longest_ns, job.reports[i].longest_ns);
    }
    timing->gb_s = hops_per_ns * job.tile_bytes * (step->kind == FLOW_COPY ? 2 : 1);
    timing->clock_mhz = 1e3 * cycles / ns;
    device->disturbed |=
        longest_ns > fmin(LEAST_STALL_NS + STALL_HOPS * chains / hops_per_ns, job.end_ns);
    device->ran_apart |= !ran_together(gpu, step, summary.start_ns);
    return true;
}
