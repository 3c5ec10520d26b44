/* The loop step: rounds of a model program's kernels, as one graph, timed on the GPU. */
#include "cuda_device.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VECTOR_BYTES = 16, MAX_KERNELS = LOOP_MAX_ROUNDS * LOOP_MAX_WORKS };
#define NODE_LAUNCH_NS 3e3 /* what the host may take for each kernel of a graph */
/* The least time that a switch to another process adds to a round. */
#define SWITCH_NS 300e3

struct loop_plan {
    struct work_job jobs[MAX_KERNELS];
    struct launch launches[MAX_KERNELS];
    struct span spans[MAX_KERNELS];
};

static uint64_t divide_up(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

/* Returns the number of blocks. */
static uint64_t share_out_scan(const struct work *work, struct work_job *job)
{
    uint64_t vectors = work->region.bytes / VECTOR_BYTES;
    uint64_t read = (uint64_t)((double)vectors * (1 - work->write_share));
    job->reads.vectors = read < vectors ? read / WORK_THREADS * WORK_THREADS : vectors;
    job->writes.vectors = vectors - job->reads.vectors;
    job->writes.base = job->reads.base + job->reads.vectors * VECTOR_BYTES;
    uint64_t read_tiles = divide_up(job->reads.vectors, WORK_THREADS);
    uint64_t write_tiles = divide_up(job->writes.vectors, WORK_THREADS);
    uint64_t blocks = divide_up(read_tiles > write_tiles ? read_tiles : write_tiles, WORK_DEPTH);
    blocks = blocks ? blocks : 1;
    job->reads.tiles_per_block = divide_up(read_tiles << 24, blocks);
    job->writes.tiles_per_block = divide_up(write_tiles << 24, blocks);
    return blocks;
}

static uint64_t share_out_lookups(const struct work *work, struct work_job *job)
{
    bool is_wide = work->kind == WORK_LOOKUP && work->lookup_bytes % VECTOR_BYTES == 0;
    job->word_bytes = is_wide ? VECTOR_BYTES : sizeof(uint32_t);
    job->words_per_lookup = (uint32_t)(work->lookup_bytes / job->word_bytes);
    job->words = work->lookups * job->words_per_lookup;
    job->places =
        (uint32_t)fmin((double)work->region.bytes / (double)work->lookup_bytes, UINT32_MAX);
    return divide_up(job->words, WORK_THREADS * WORK_DEPTH);
}

static void plan_kernel(const struct gpu *gpu, const struct loop_step *step, size_t index,
                        struct loop_plan *plan)
{
    const struct work *work = &step->works[index % step->work_count];
    struct work_job *job = &plan->jobs[index];
    *job = (struct work_job){
        &gpu->scratch->spans[index],
        {.base = ((struct gpu_buffer *)work->region.buffer)->base + work->region.offset},
        .seed = (uint32_t)chain_random(step->seed, index, UINT32_MAX),
    };
    bool is_scan = work->kind == WORK_PASS || work->kind == WORK_UPDATE;
    uint64_t blocks = is_scan ? share_out_scan(work, job) : share_out_lookups(work, job);
    plan->launches[index] =
        (struct launch){kernel_work(work), job, (int)blocks, WORK_THREADS, .lane = step->lane};
    plan->launches[index].lane.window.attach = ATTACH_CAPTURE;
}

/* Whether some round took over three times the median. Cold caches slow the first rounds too, but
 * by less than that. */
static bool was_switched_out(const struct loop_timing *timing, size_t rounds)
{
    double sorted_ns[LOOP_MAX_ROUNDS];
    memcpy(sorted_ns, timing->round_ns, rounds * sizeof *sorted_ns);
    double usual_ns = stats_median(sorted_ns, rounds);
    return sorted_ns[rounds - 1] > 3 * usual_ns + SWITCH_NS;
}

static void read_spans(const struct loop_step *step, const struct span *spans,
                       struct loop_timing *timing)
{
    for (size_t round = 0; round < step->rounds; round++, spans += step->work_count) {
        const struct span *next = spans + step->work_count;
        uint64_t end_ns = round + 1 < step->rounds ? next->start_ns : next[-1].end_ns;
        timing->round_ns[round] = (double)(end_ns - spans->start_ns);
        timing->first_ns[round] = (double)(spans->end_ns - spans->start_ns);
    }
}

bool cuda_loop(struct device *device, const struct loop_step *step, struct loop_timing *timing)
{
    struct gpu *gpu = (struct gpu *)device;
    size_t count = step->rounds * step->work_count;
    struct loop_plan *plan = alloc_array(1, sizeof *plan);
    if (!plan)
        return false;
    for (size_t i = 0; i < count; i++)
        plan_kernel(gpu, step, i, plan);
    double waited_ns = 0;
    bool ok = cuda_launch_all(gpu, plan->launches, count, &waited_ns) &&
              cuda_read_back(gpu, gpu->scratch->spans, count * sizeof *plan->spans);
    if (ok) {
        memcpy(plan->spans, gpu->mailbox->words, count * sizeof *plan->spans);
        read_spans(step, plan->spans, timing);
        cuda_judge_wait(gpu, waited_ns - NODE_LAUNCH_NS * (double)count,
                        (double)(plan->spans[count - 1].end_ns - plan->spans->start_ns));
        device->disturbed |= was_switched_out(timing, step->rounds);
    }
    free(plan);
    return ok;
}
