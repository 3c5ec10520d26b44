/* The kernels of `handoff`. The first and third SM share a partition, and so do the other two. The
 * first three can share a cluster, and the last is in none. */
#include "stand_in.h"

enum { BLOCK_NS = 100000, CLUSTERED_SMS = 3 };

static void report(const struct handoff_job *job, unsigned block, unsigned place, uint64_t start_ns)
{
    job->blocks[block] = (struct block_report){start_ns, machine_ns(), 1000,
                                               .sm = (uint16_t)machine_gpu()->sms[place]};
    job->reports[block] = (struct handoff_report){
        .block_cycles = (uint32_t)((machine_ns() - start_ns) * FAKE_MHZ / 1000)};
}

static float one_way(const struct fake_launch *launch, double relaxed_cycles)
{
    if (machine_gpu()->runs_blocks_in_turn)
        return NO_PARTNER;
    return (float)(relaxed_cycles + (launch->kernel->is_ordered ? RELEASE_CYCLES : 0));
}

static void emulate_global(const struct fake_launch *launch)
{
    const struct handoff_job *job = &launch->job.handoff;
    const struct fake_gpu *gpu = machine_gpu();
    uint64_t start_ns = machine_ns(), lines = job->line_mask + 1ULL;
    if (!held_memory_at(job->base, lines * GPU_LINE_BYTES))
        return;
    machine_spend_ns(BLOCK_NS);
    if (*job->base || job->batch_words == 0)
        machine_misuse("no words, or words that were not cleared");
    *job->base = 1;
    for (unsigned place = 0; place < FAKE_SMS; place++) {
        int seat = job->seats[gpu->sms[place]];
        if (seat < 0)
            continue;
        report(job, place, place, start_ns);
        for (unsigned other = 0; seat % 2 == 0 && other < FAKE_SMS; other++) {
            bool is_far = !gpu->has_one_partition && place % 2 != other % 2;
            for (int i = 0; job->seats[gpu->sms[other]] == seat + 1 && i < HANDOFF_BATCHES; i++)
                job->reports[place].cycles[i] =
                    one_way(launch, (is_far ? FAR_HANDOFF_CYCLES : NEAR_HANDOFF_CYCLES) +
                                        (i % 2 ? 1 : -1) * gpu->handoff_scatter_cycles);
        }
    }
}

/* A launch leaves one of the three out, so it takes several to find every pair. */
static void emulate_cluster(const struct fake_launch *launch)
{
    const struct handoff_job *job = &launch->job.handoff;
    uint64_t start_ns = machine_ns();
    machine_spend_ns(BLOCK_NS);
    if (job->cluster_blocks != FAKE_CLUSTER_BLOCKS)
        machine_misuse("a job for another cluster than the launch's");
    for (unsigned block = 0; block < launch->blocks; block++) {
        report(job, block, (job->seed % CLUSTERED_SMS + block % 2) % CLUSTERED_SMS, start_ns);
        job->reports[block].cycles[1] = block % 2 ? 0 : one_way(launch, CLUSTER_HANDOFF_CYCLES);
    }
}

const void *kernel_handoff(enum memory_kind kind, enum handoff_mode mode)
{
    static struct kernel kernels[MEMORY_KINDS][2];
    return kernel_handle(&kernels[kind][mode],
                         (struct kernel){kind == MEMORY_CLUSTER ? emulate_cluster : emulate_global,
                                         sizeof(struct handoff_job), .memory = kind,
                                         .is_ordered = mode == HANDOFF_RELEASE_ACQUIRE});
}
