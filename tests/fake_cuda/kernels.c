/* The kernels' handles, and what those that fill the GPU do. */
#include "stand_in.h"

#include <string.h>

enum { GRID_CYCLES = 4000 };

char constant_pool[CONSTANT_POOL_BYTES];

/* Of the stream kernel that the host has not waited for. */
static unsigned running_threads;
static struct block_report *running_blocks;

static void report_blocks(const struct fake_launch *launch, struct block_report *blocks)
{
    uint64_t start_ns = machine_ns();
    machine->cycles += GRID_CYCLES;
    if (!held_memory_at(blocks, launch->blocks * sizeof *blocks))
        return;
    for (unsigned i = 0; i < launch->blocks; i++)
        blocks[i] = (struct block_report){start_ns, machine_ns(), GRID_CYCLES,
                                          .sm = (uint16_t)machine_gpu()->sms[i % FAKE_SMS]};
}

static void write_link(char *address, uint64_t link, size_t bytes)
{
    if (held_memory_at(address, bytes))
        memcpy(address, &link, bytes);
}

static void emulate_place(const struct fake_launch *launch)
{
    const struct place_job *job = &launch->job.place;
    if (!held_memory_at(job->order, (job->count + CHAIN_MOST_WIDTH) * sizeof *job->order))
        return;
    for (uint32_t copy = 0; copy < job->copies; copy++)
        for (uint32_t i = 0; i < job->count; i++) {
            char *node = job->bases[copy] + job->order[i] * job->stride_bytes;
            write_link(node, job->origins[copy] + job->order[i + 1] * job->scale,
                       job->words ? sizeof(uint64_t) : sizeof(uint32_t));
            for (uint32_t word = 1; word < job->words; word++)
                write_link(node + word * sizeof(uint64_t),
                           job->origins[copy] +
                               job->order[i + (word == CHAIN_OTHER_WORD ? job->other_width
                                                                        : CHAIN_WIDTH)] *
                                   job->scale,
                           sizeof(uint64_t));
        }
    report_blocks(launch, job->blocks);
}

static void emulate_stream(const struct fake_launch *launch)
{
    const struct stream_job *job = &launch->job.stream;
    struct held *memory = held_memory_at(job->base, job->bytes);
    if (memory && (memory->kind == HELD_PINNED || memory->device != machine->current)) {
        uint64_t start_ns = machine_ns(),
                 ns = machine_link_ns(memory, job->bytes, FAKE_DIRECT_GB_S);
        machine_spend_ns(ns);
        job->blocks[0] = (struct block_report){start_ns, machine_ns(),
                                               (uint32_t)(ns * FAKE_MHZ / 1000), .sm = 0};
        return;
    }
    for (uint64_t offset = 0; memory && offset < job->bytes; offset += GPU_LINE_BYTES)
        cache_load(launch, memory, job->base + offset);
    bool fits_beside =
        running_threads > 0 && !machine_gpu()->serialises &&
        running_threads + launch->threads <= (unsigned)machine_gpu()->profile.threads_per_sm;
    report_blocks(launch, job->blocks);
    for (unsigned i = 0; fits_beside && i < launch->blocks; i++)
        running_blocks[i].end_ns = machine_ns();
    running_threads = launch->threads;
    running_blocks = job->blocks;
}

void kernels_end(void)
{
    running_threads = 0;
}

/* Returns the bytes that came from DRAM. */
static uint64_t touch_range(const struct fake_launch *launch, const struct work_range *range)
{
    uint64_t bytes = range->vectors * 16, missed_bytes = 0;
    struct held *memory = bytes ? held_memory_at(range->base, bytes) : NULL;
    if (range->tiles_per_block > (uint64_t)WORK_DEPTH << 24 ||
        (launch->blocks * range->tiles_per_block >> 24) * WORK_THREADS < range->vectors)
        machine_misuse("blocks that do not cover their range");
    for (uint64_t offset = 0; memory && offset < bytes; offset += GPU_LINE_BYTES)
        missed_bytes +=
            cache_load(launch, memory, range->base + offset) == L2_CYCLES ? 0 : GPU_LINE_BYTES;
    return missed_bytes;
}

static void emulate_work(const struct fake_launch *launch)
{
    const struct work_job *job = &launch->job.work;
    uint64_t lookup_bytes = (uint64_t)job->words_per_lookup * job->word_bytes;
    uint64_t missed_bytes = touch_range(launch, &job->reads) + touch_range(launch, &job->writes);
    struct held *memory =
        job->words ? held_memory_at(job->reads.base, job->places * lookup_bytes) : NULL;
    if ((uint64_t)launch->blocks * WORK_THREADS * WORK_DEPTH < job->words)
        machine_misuse("blocks that do not cover their look-ups");
    for (uint64_t i = 0; memory && i < job->words / job->words_per_lookup; i++) {
        char *place = job->reads.base + chain_random(job->seed, i, job->places) * lookup_bytes;
        missed_bytes += cache_load(launch, memory, place) == L2_CYCLES ? 0 : GPU_LINE_BYTES;
    }
    job->span->start_ns = machine_ns();
    machine_spend_ns(1300 + (uint64_t)((double)missed_bytes / machine_gpu()->profile.dram_gb_s));
    job->span->end_ns = machine_ns();
}

static void emulate_census(const struct fake_launch *launch)
{
    const struct census_job *job = &launch->job.census;
    const uint32_t last_mark = job->mark - 1;
    uint64_t slice_cycles = machine_gpu()->slice_ns * FAKE_MHZ / 1000;
    report_blocks(launch, job->blocks);
    if (slice_cycles && job->stay_cycles > slice_cycles)
        job->blocks->longest_cycles = (uint32_t)slice_cycles;
    for (unsigned i = 0; i < launch->blocks; i++) {
        job->blocks[i].saw_global = job->scratch->marks[last_mark % 2][i] == last_mark;
        job->scratch->marks[job->mark % 2][i] = job->mark;
    }
}

const void *kernel_handle(struct kernel *kernel, struct kernel description)
{
    if (!kernel->run)
        *kernel = description;
    return kernel;
}

static const void *chase_handle(enum mode mode, enum memory_kind memory)
{
    static struct kernel kernels[MODE_COUNT][MEMORY_KINDS];
    return kernel_handle(
        &kernels[mode][memory],
        (struct kernel){emulate_chase, sizeof(struct chase_job), .mode = mode, .memory = memory});
}

const void *kernel_chase(enum mode mode)
{
    return chase_handle(mode, MEMORY_DEVICE);
}

const void *kernel_chase_in(enum memory_kind kind)
{
    return chase_handle(MODE_plain, kind);
}

const void *kernel_constant_pool(void)
{
    return constant_pool;
}

const void *kernel_stream(enum mode mode)
{
    static struct kernel kernels[MODE_COUNT];
    return kernel_handle(&kernels[mode],
                         (struct kernel){emulate_stream, sizeof(struct stream_job), .mode = mode});
}

const void *kernel_traffic(void)
{
    static struct kernel kernel = {emulate_traffic, .job_bytes = sizeof(struct traffic_job),
                                   .waits_for_chase = true};
    return &kernel;
}

const void *kernel_canaries(void)
{
    static struct kernel kernel = {emulate_canaries, sizeof(struct canary_job),
                                   .waits_for_chase = true};
    return &kernel;
}

const void *kernel_work(const struct work *work)
{
    static struct kernel kernel = {emulate_work, .job_bytes = sizeof(struct work_job)};
    (void)work;
    return &kernel;
}

const void *kernel_place(void)
{
    static struct kernel kernel = {emulate_place, .job_bytes = sizeof(struct place_job)};
    return &kernel;
}

const void *kernel_census(void)
{
    static struct kernel kernel = {emulate_census, .job_bytes = sizeof(struct census_job)};
    return &kernel;
}
