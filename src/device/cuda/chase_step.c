/* The chase step: one launch on one SM, checked and turned into timings. */
#include "gpu.h"
#include "l2chase/memory.h"

#include <math.h>

enum {
    REHEARSAL_HOPS = CHASE_UNROLL + 4, /* enough to run every instruction of the timed loop */
    TRAFFIC_STREAM = DEVICE_MAX_STREAMS,
    TRAFFIC_LIMIT_NS = 100000000,
};

static struct chase_job chase_job(struct gpu *gpu, const struct chase_step *step)
{
    const struct gpu_buffer *buffer = (const struct gpu_buffer *)step->buffer;
    bool as_indices = step->mode == MODE_index_ca || step->mode == MODE_index_cg;
    struct chase_job job = {
        .block = gpu->mailbox->blocks,
        .report = &gpu->mailbox->chase,
        .batch_cycles = gpu->mailbox->batch_cycles,
        .scratch = gpu->scratch,
        .sm = (uint32_t)step->sm,
        .base = buffer->base,
        .texture = buffer->texture,
        .links = gpu_links(step->buffer, step->offset, step->chain, as_indices),
        .nodes = (uint32_t)step->chain->nodes,
        .wide_hops = (uint32_t)step->wide_hops,
        .warm_hops = step->warm_hops ? step->warm_hops : REHEARSAL_HOPS,
        .rehearses = step->warm_hops == 0,
        .batch_hops = step->batch_hops,
        .batches = (uint32_t)step->batches,
        .trace_hops = (uint32_t)step->trace_hops,
        .fence = step->fence,
        .first_node = chain_node(step->chain, step->position + step->wide_hops),
        .counts_traffic = step->traffic != NULL,
    };
    chain_copy(step->chain, step->position, CHASE_THREADS, job.wide_nodes);
    return job;
}

static struct launch chase_launch(const struct gpu *gpu, const struct chase_step *step,
                                  struct chase_job *job)
{
    enum memory_kind kind = step->buffer->memory.kind;
    struct launch launch = {
        memory_infos[kind].holds_pointers ? kernel_chase(step->mode) : kernel_chase_in(kind),
        job,
        2 * gpu->device.info.sm_count,
        CHASE_THREADS,
        .carveout_pct = step->carveout_pct,
        .in_pairs = kind == MEMORY_CLUSTER,
        .lane = step->lane,
    };
    /* All of it, which also keeps the two blocks of a cluster on different SMs. */
    if (kind == MEMORY_SHARED || kind == MEMORY_CLUSTER)
        launch.shared_bytes = gpu->max_shared_bytes;
    return launch;
}

static bool start_traffic(struct gpu *gpu, const struct chase_step *step, uint32_t ticket)
{
    const struct traffic *traffic = step->traffic;
    const struct device_info *info = &gpu->device.info;
    int passes = traffic->kind == TRAFFIC_COPY ? 2 : 1;
    double round_bytes =
        (info->sm_count - 1.0) * (GRID_THREADS / 32.0) * TRAFFIC_TURN_BYTES * passes;
    double turn_ns = traffic->pace_gb_s > 0 ? round_bytes / traffic->pace_gb_s : 0;
    struct traffic_job job = {
        .blocks = gpu->mailbox->background_blocks,
        .scratch = gpu->scratch,
        .ticket = ticket,
        .idle_sm = (uint32_t)step->sm,
        .kind = traffic->kind,
        .base = ((struct gpu_buffer *)traffic->region.buffer)->base + traffic->region.offset,
        .bytes = traffic->region.bytes / (uint64_t)passes / TRAFFIC_TURN_BYTES * TRAFFIC_TURN_BYTES,
        .turn_cycles = (uint64_t)(turn_ns * gpu->clock_mhz / 1e3),
        .limit_ns = TRAFFIC_LIMIT_NS,
    };
    struct launch launch = {kernel_traffic(),
                            &job,
                            info->sm_count,
                            GRID_THREADS,
                            .carveout_pct = step->carveout_pct,
                            .lane = {TRAFFIC_STREAM, .overlaps_next = true}};
    struct block_summary unused;
    return gpu_launch(gpu, &launch, &unused);
}

static bool ended_right(const struct chase_step *step, const struct chase_job *job,
                        const struct chase_report *report)
{
    uint64_t wide_sum = 0;
    for (uint64_t i = 0; i < CHASE_THREADS && step->wide_hops > 0; i++)
        wide_sum += chain_node(step->chain, step->position + step->wide_hops + i);
    uint64_t end_node = chain_node(step->chain, step->position + chase_step_hops(step));
    return (report->end_link == end_node * job->links.scale &&
            report->wide_end_sum == wide_sum * job->links.scale) ||
           failure(EXIT_FAILED, "the chase ended on the wrong node, so its timing is void; "
                                "check the GPU's memory with nvidia-smi -q -d ECC");
}

/* A gap far above the others between two looks at the clock, which are about 16 hops apart. */
static bool stalled(const struct chase_report *report, const struct block_report *block)
{
    const double least_stall_cycles = 60e3;
    double others_cycles =
        (double)(report->timed_end.cycles - report->start.cycles) - block->longest_cycles;
    return block->longest_cycles > least_stall_cycles + 4 * fmax(others_cycles, 0) / report->looks;
}

/* The timer's trials have the same instructions around their loads as the trace. */
static bool read_trace(struct gpu *gpu, const struct chase_step *step, struct chase_timing *timing)
{
    const uint32_t *words = gpu->mailbox->words;
    const size_t trials = 2 * (size_t)TIMER_TRIALS;
    if (!gpu_check(cudaMemcpyAsync(gpu->mailbox->words, gpu->scratch->trace,
                                   (trials + step->trace_hops) * sizeof *words,
                                   cudaMemcpyDeviceToHost, gpu->streams[0]),
                   "to read timings") ||
        !gpu_check(cudaStreamSynchronize(gpu->streams[0]), "to read timings"))
        return false;
    double least[2] = {INFINITY, INFINITY};
    for (size_t i = 0; i < trials; i++)
        least[i / TIMER_TRIALS] = fmin(least[i / TIMER_TRIALS], words[i]);
    timing->timer_cycles = 2 * least[0] - least[1];
    for (size_t i = 0; i < step->trace_hops; i++)
        step->trace_cycles[i] = (float)(words[trials + i] - timing->timer_cycles);
    return true;
}

static struct interval between(struct stamp from, struct stamp to)
{
    return (struct interval){(double)(to.cycles - from.cycles), (double)(to.ns - from.ns)};
}

static bool read_timing(struct gpu *gpu, const struct chase_step *step, struct chase_timing *timing)
{
    const struct chase_report *report = &gpu->mailbox->chase;
    const struct block_report *block = gpu->mailbox->blocks;
    for (size_t i = 0; i < step->batches; i++)
        timing->batch_ticks[i] = (double)gpu->mailbox->batch_cycles[i];
    timing->warm = between(report->start, report->timed_start);
    timing->timed = between(report->timed_start, report->timed_end);
    timing->fence_cycles = step->fence == FENCE_NONE ? 0 : report->fence_cycles;
    gpu->clock_mhz =
        1e3 * (timing->warm.cycles + timing->timed.cycles) / (timing->warm.ns + timing->timed.ns);
    gpu->device.disturbed |= block->sm != step->sm || stalled(report, block);
    if (step->traffic) {
        timing->traffic_bytes = (double)report->traffic_turns * TRAFFIC_TURN_BYTES *
                                (step->traffic->kind == TRAFFIC_COPY ? 2 : 1);
        gpu->device.disturbed |= timing->warm.ns + timing->timed.ns > 0.99 * TRAFFIC_LIMIT_NS;
    }
    return step->trace_hops == 0 || read_trace(gpu, step, timing);
}

bool gpu_chase(struct device *device, const struct chase_step *step, struct chase_timing *timing)
{
    struct gpu *gpu = (struct gpu *)device;
    struct chase_job job = chase_job(gpu, step);
    struct launch launch = chase_launch(gpu, step, &job);
    gpu->may_have_pinned |= mode_infos[step->mode].traits & RANKS_L2;
    /* A launch in which no block met the SM has touched nothing, and can simply be repeated. */
    for (int attempt = 0; attempt < 8; attempt++, launch.blocks *= 2) {
        struct block_summary summary;
        job.ticket = ++gpu->ticket;
        if (step->traffic && !(gpu_prepare(gpu, &launch) && start_traffic(gpu, step, job.ticket)))
            return false;
        if (!gpu_launch(gpu, &launch, &summary))
            return false;
        if (gpu->mailbox->chase.ticket == job.ticket)
            return ended_right(step, &job, &gpu->mailbox->chase) && read_timing(gpu, step, timing);
    }
    return failure(EXIT_DEVICE, "no block would run on SM %d; choose another with --sm", step->sm);
}
