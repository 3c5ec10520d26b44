/* The kernels' handles, and what those that fill the GPU do. */
#include "stand_in.h"

#include <string.h>

enum { GRID_CYCLES = 4000 };

char constant_pool[CONSTANT_POOL_BYTES];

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
    for (uint32_t copy = 0; copy < job->copies; copy++)
        for (uint32_t i = 0; i < job->count; i++) {
            char *node = job->bases[copy] + job->order[i] * job->stride_bytes;
            write_link(node, job->origins[copy] + job->order[i + 1] * job->scale,
                       job->words ? sizeof(uint64_t) : sizeof(uint32_t));
            for (uint32_t word = 1; word < job->words; word++)
                write_link(node + word * sizeof(uint64_t),
                           job->origins[copy] + job->order[i + CHAIN_WIDTH] * job->scale,
                           sizeof(uint64_t));
        }
    report_blocks(launch, job->blocks);
}

static void emulate_stream(const struct fake_launch *launch)
{
    const struct stream_job *job = &launch->job.stream;
    struct held *memory = held_memory_at(job->base, job->bytes);
    for (uint64_t offset = 0; memory && offset < job->bytes; offset += GPU_LINE_BYTES)
        cache_load(launch, memory, job->base + offset);
    report_blocks(launch, job->blocks);
}

static void emulate_census(const struct fake_launch *launch)
{
    const struct census_job *job = &launch->job.census;
    const uint32_t last_mark = job->mark - 1;
    report_blocks(launch, job->blocks);
    for (unsigned i = 0; i < launch->blocks; i++) {
        job->blocks[i].saw_global = job->scratch->marks[last_mark % 2][i] == last_mark;
        job->scratch->marks[job->mark % 2][i] = job->mark;
    }
}

/* A handle keeps its attributes from one request to the next. */
static const void *handle(struct kernel *kernel, struct kernel description)
{
    if (!kernel->run)
        *kernel = description;
    return kernel;
}

static const void *chase_handle(enum mode mode, enum memory_kind memory)
{
    static struct kernel kernels[MODE_COUNT][MEMORY_KINDS];
    return handle(&kernels[mode][memory], (struct kernel){emulate_chase, sizeof(struct chase_job),
                                                          .mode = mode, .memory = memory});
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
    return handle(&kernels[mode],
                  (struct kernel){emulate_stream, sizeof(struct stream_job), .mode = mode});
}

const void *kernel_traffic(void)
{
    static struct kernel kernel = {emulate_traffic, .job_bytes = sizeof(struct traffic_job)};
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
