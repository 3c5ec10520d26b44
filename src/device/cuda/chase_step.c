/* The chase step: one launch on one SM, checked and turned into timings. */
#include "base/units.h"
#include "cuda_device.h"
#include "device/memory_kinds.h"

#include <math.h>

enum {
    REHEARSAL_HOPS = CHASE_UNROLL + 4, /* enough to run every instruction of the timed loop */
    TRAFFIC_STREAM = DEVICE_MAX_STREAMS,
    TRAFFIC_LIMIT_NS = 500000000, /* well within a display's watchdog */
};

_Static_assert(sizeof(struct scratch) - offsetof(struct scratch, self) >= COPY_MAX_BYTES,
               "the rehearsal of a bulk hop copies from `self` on");

static struct wide_walk wide_walk(const struct chase_step *step)
{
    uint32_t hops = (uint32_t)step->wide_hops;
    uint32_t width = step->has_other_width ? chain_other_width(step->chain) : CHAIN_WIDTH;
    uint32_t threads = width == CHAIN_LEAST_WIDTH ? width : CHAIN_WIDTH;
    uint32_t word = width == CHAIN_LEAST_WIDTH ? CHAIN_OTHER_WORD : CHAIN_WIDE_WORD;
    uint32_t deep_rounds = width == CHAIN_MOST_WIDTH ? hops / CHAIN_MOST_WIDTH : 0;
    uint32_t left = hops - deep_rounds * CHAIN_MOST_WIDTH;
    return (struct wide_walk){hops ? threads : 0, word, deep_rounds, left / threads,
                              left % threads};
}

static struct chase_job chase_job(struct gpu *gpu, const struct chase_step *step)
{
    const struct gpu_buffer *buffer = (const struct gpu_buffer *)step->buffer;
    bool as_indices = step->mode == MODE_index_ca || step->mode == MODE_index_cg;
    struct chase_job job = {
        .block = gpu->mailbox->blocks,
        .report = &gpu->mailbox->chase,
        .start = &gpu->mailbox->chase_start,
        .batch_cycles = gpu->mailbox->batch_cycles,
        .strayed_ticket = &gpu->mailbox->strayed_ticket,
        .scratch = gpu->scratch,
        .sm = (uint32_t)step->sm,
        .base = buffer->base,
        .texture = buffer->texture,
        .links = cuda_links(step->buffer, step->offset, step->chain, as_indices),
        .nodes = (uint32_t)step->chain->nodes,
        .wide = wide_walk(step),
        .warm_hops = step->warm_hops ? step->warm_hops : REHEARSAL_HOPS,
        .rehearses = step->warm_hops == 0,
        .batch_hops = step->batch_hops,
        .batches = (uint32_t)step->batches,
        .trace_hops = (uint32_t)step->trace_hops,
        .fence = step->fence,
        .first_node = chain_node(step->chain, step->position + step->wide_hops),
        .counts_traffic = step->traffic != NULL,
        .copy_bytes = step->mode == MODE_bulk ? (uint32_t)step->copy_bytes : COPY_GRAIN_BYTES,
    };
    const struct wide_walk *wide = &job.wide;
    uint64_t end = step->position + step->wide_hops;
    chain_copy(step->chain, step->position, wide->threads, job.wide_starts);
    chain_copy(step->chain, end, wide->threads - wide->rest, job.wide_ends + wide->rest);
    chain_copy(step->chain, end + wide->threads - wide->rest, wide->rest, job.wide_ends);
    return job;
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
        .patience_ns = (uint64_t)(40 * gpu->allowed_wait_ns),
        .limit_ns = TRAFFIC_LIMIT_NS,
    };
    struct launch launch = {kernel_traffic(),
                            &job,
                            info->sm_count,
                            GRID_THREADS,
                            .carveout_pct = step->carveout_pct,
                            .lane = {TRAFFIC_STREAM, .overlaps_next = true}};
    return cuda_launch(gpu, &launch, &(struct block_summary){0});
}

static bool start_canaries(struct gpu *gpu, const struct chase_step *step, uint32_t ticket)
{
    const int blocks = 4; /* so that one lands away from the chase */
    struct canary_job job = {&gpu->mailbox->canaries, gpu->scratch, ticket, (uint32_t)step->sm,
                             (uint64_t)(4 * gpu->allowed_wait_ns)};
    struct launch launch = {kernel_canaries(),
                            &job,
                            blocks,
                            CANARY_THREADS,
                            .carveout_pct = step->carveout_pct,
                            .lane = {TRAFFIC_STREAM, .overlaps_next = true}};
    return cuda_launch(gpu, &launch, &(struct block_summary){0});
}

/* Starts the traffic or the canaries. This is done just before the chase's launch, since they wait
 * only briefly for it. */
static bool start_beside(struct gpu *gpu, const void *context)
{
    const struct chase_step *step = context;
    return step->traffic ? start_traffic(gpu, step, gpu->ticket)
                         : start_canaries(gpu, step, gpu->ticket);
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
        .before = step->traffic || step->has_canaries ? start_beside : NULL,
        .context = step,
    };
    /* Takes all shared memory, which also keeps the two blocks of a cluster on different SMs. */
    if (kind == MEMORY_SHARED || kind == MEMORY_CLUSTER)
        launch.shared_bytes = gpu->max_shared_bytes;
    else if (mode_infos[step->mode].traits & COPIES)
        launch.shared_bytes =
            (int)job->copy_bytes + (step->mode == MODE_bulk ? BULK_HEADER_BYTES : 0);
    return launch;
}

static bool ended_right(const struct chase_step *step, const struct chase_job *job)
{
    uint64_t end_node = chain_node(step->chain, step->position + chase_step_hops(step));
    return (*job->strayed_ticket != job->ticket &&
            job->report->end_link == end_node * job->links.scale) ||
           failure(STATUS_FAILED, "the chase ended on the wrong node, so its timing is void; "
                                  "check the GPU's memory with nvidia-smi -q -d ECC");
}

/* Whether the kernel was switched out: one gap between its reads of the clock, which are about 16
 * hops apart, is far longer than the others. */
static bool stalled(const struct chase_step *step, const struct chase_job *job)
{
    const struct chase_report *report = job->report;
    const struct block_report *block = job->block;
    double looks = 1 + job->wide.deep_rounds + job->trace_hops +
                   job->wide.rounds / (step->mode == MODE_bulk ? 1.0 : 4.0) +
                   (double)(step->warm_hops + job->batches * step->batch_hops) / CHASE_UNROLL;
    const double least_stall_cycles = 60e3;
    double others_cycles =
        (double)(report->timed_end.cycles - job->start->cycles) - block->longest_cycles;
    return block->longest_cycles > least_stall_cycles + 4 * fmax(others_cycles, 0) / looks;
}

/* Reads the single loads' times, and subtracts the timer's cost. That cost comes from trials of one
 * and of two L1 hits, with the same instructions around them as the traced loads. */
static bool read_trace(struct gpu *gpu, const struct chase_step *step, struct chase_timing *timing)
{
    const uint32_t *words = gpu->mailbox->words;
    const size_t trials = 2 * (size_t)TIMER_TRIALS;
    if (!cuda_read_back(gpu, gpu->scratch->trace, (trials + step->trace_hops) * sizeof *words))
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

_Static_assert((int)CANARIES == (int)CANARY_LINES, "the kernel's canaries are the device's");

static struct canaries read_canaries(const struct mailbox *mailbox)
{
    const struct canary_report *report = &mailbox->canaries;
    if (report->ticket != mailbox->chase.ticket || report->passes == 0)
        return (struct canaries){NAN, NAN};
    return (struct canaries){(double)report->worst_losses / CANARIES,
                             (double)report->losses / CANARIES / report->passes};
}

/* Whether traffic ran, on more than a few SMs, from before the first timed hop until the last. */
static bool traffic_covered(const struct gpu *gpu, const struct chase_report *report)
{
    int covering = 0;
    for (int i = 0; i < gpu->device.info.sm_count; i++) {
        const struct block_report *block = &gpu->mailbox->background_blocks[i];
        covering +=
            block->start_ns <= report->timed_start.ns && block->end_ns >= report->timed_end.ns;
    }
    return report->traffic_turns > 0 && 4 * covering >= gpu->device.info.sm_count;
}

static bool read_timing(struct gpu *gpu, const struct chase_step *step, const struct chase_job *job,
                        struct chase_timing *timing)
{
    const struct chase_report *report = job->report;
    for (size_t i = 0; i < step->batches; i++)
        timing->batch_ticks[i] = (double)gpu->mailbox->batch_cycles[i];
    timing->warm = between(*job->start, report->timed_start);
    timing->timed = between(report->timed_start, report->timed_end);
    timing->fence_cycles = step->fence == FENCE_NONE ? 0 : report->fence_cycles;
    gpu->clock_mhz =
        1e3 * (timing->warm.cycles + timing->timed.cycles) / (timing->warm.ns + timing->timed.ns);
    gpu->device.disturbed |= job->block->sm != step->sm || stalled(step, job);
    timing->canaries = read_canaries(gpu->mailbox);
    if (step->traffic) {
        timing->traffic_bytes = (double)report->traffic_turns * TRAFFIC_TURN_BYTES *
                                (step->traffic->kind == TRAFFIC_COPY ? 2 : 1);
        gpu->device.ran_apart = !traffic_covered(gpu, report);
    }
    return step->trace_hops == 0 || read_trace(gpu, step, timing);
}

bool cuda_chase(struct device *device, const struct chase_step *step, struct chase_timing *timing)
{
    struct gpu *gpu = (struct gpu *)device;
    struct chase_job job = chase_job(gpu, step);
    struct launch launch = chase_launch(gpu, step, &job);
    if (launch.shared_bytes > gpu->max_shared_bytes)
        return failure(
            STATUS_DEVICE,
            "a copy of %s does not fit in a block's shared memory on %s; copy at most %d bytes",
            units_size(job.copy_bytes).text, device->info.name,
            gpu->max_shared_bytes - BULK_HEADER_BYTES);
    timing->origin = job.links.origin;
    gpu->may_have_pinned |= mode_infos[step->mode].traits & RANKS_L2;
    /* A launch in which no block met the SM has touched nothing, and can simply be repeated. */
    for (int attempt = 0; attempt < 8; attempt++, launch.blocks *= 2) {
        struct block_summary summary;
        job.ticket = ++gpu->ticket;
        if (!cuda_launch(gpu, &launch, &summary))
            return false;
        if (job.report->ticket == job.ticket)
            return ended_right(step, &job) && read_timing(gpu, step, &job, timing);
    }
    return failure(STATUS_DEVICE, "no block would run on SM %d; choose another SM", step->sm);
}
