/* Runs pairs of SMs that hand a word to each other. */
#include "base/units.h"
#include "cuda_device.h"

#include <string.h>

enum { BATCH_WORDS = 32 };
#define LIMIT_NS 20000000 /* several times a launch's length on the slowest GPU */
#define HANDOFF_STALL_CYCLES (HANDOFF_STAY_CYCLES + 60e3)

static void seat_pairs(const struct handoff_step *step, struct handoff_job *job)
{
    uint64_t lines = step->region.bytes / GPU_LINE_BYTES;
    job->base = ((struct gpu_buffer *)step->region.buffer)->base + step->region.offset;
    job->line_mask = (uint32_t)lines - 1;
    job->batch_words = (uint32_t)min_u64(BATCH_WORDS, lines / HANDOFF_BATCHES / step->pair_count);
    memset(job->seats, -1, sizeof job->seats);
    for (size_t i = 0; i < step->pair_count; i++) {
        job->seats[step->pairs[i].sm] = (int16_t)(2 * i);
        job->seats[step->pairs[i].peer_sm] = (int16_t)(2 * i + 1);
    }
}

/* The SM with which the block measured its nth time. In a cluster, that is the SM of the block with
 * rank n. */
static int peer_of(const struct handoff_step *step, const struct handoff_job *job, int block, int n)
{
    if (step->pairs)
        return step->pairs[job->seats[job->blocks[block].sm] / 2].peer_sm;
    return job->blocks[block - block % (int)job->cluster_blocks + n].sm;
}

static void read_meetings(struct device *device, const struct handoff_step *step,
                          const struct handoff_job *job, int blocks, struct handoff_timing *timing)
{
    double cycles = 0, ns = 0;
    size_t reports = 0;
    for (int i = 0; i < blocks; i++) {
        const struct block_report *block = &job->blocks[i];
        if (block->end_ns == 0)
            continue;
        reports++;
        cycles += job->reports[i].block_cycles;
        ns += (double)(block->end_ns - block->start_ns);
        for (int n = 0; n < HANDOFF_MAX_CLUSTER; n++) {
            float one_way = job->reports[i].cycles[n];
            device->ran_apart |= one_way == NO_PARTNER;
            if (one_way > 0 && timing->count < HANDOFF_MAX_MEETINGS)
                timing->meetings[timing->count++] =
                    (struct meeting){{block->sm, peer_of(step, job, i, n)}, one_way};
        }
    }
    device->ran_apart |= reports != (step->pairs ? 2 * step->pair_count : (size_t)blocks);
    timing->clock_mhz = 1e3 * cycles / ns;
}

bool cuda_handoff(struct device *device, const struct handoff_step *step,
                  struct handoff_timing *timing)
{
    struct gpu *gpu = (struct gpu *)device;
    struct handoff_job job = {gpu->mailbox->blocks, gpu->mailbox->handoffs, LIMIT_NS,
                              .seed = (uint32_t)step->seed};
    /* With all the shared memory that the kernel leaves, a block has its SM to itself. */
    struct launch launch = {
        kernel_handoff(step->pairs ? MEMORY_DEVICE : MEMORY_CLUSTER, step->mode),
        &job,
        step->pairs ? device->info.sm_count : MAX_BLOCKS,
        1,
        .shared_bytes = gpu->max_shared_bytes - (int)KIB,
        .cluster_blocks = step->cluster_blocks};
    struct block_summary summary;
    if (step->pairs)
        seat_pairs(step, &job);
    if (step->pairs ? !cuda_check(cudaMemsetAsync(job.base, 0, step->region.bytes, gpu->streams[0]),
                                  "to clear memory")
                    : !cuda_fit_cluster(&launch))
        return false;
    job.cluster_blocks = (uint32_t)launch.cluster_blocks;
    if (!cuda_launch(gpu, &launch, &summary))
        return false;
    device->disturbed |= summary.longest_cycles > HANDOFF_STALL_CYCLES;
    read_meetings(device, step, &job, launch.blocks, timing);
    return true;
}
