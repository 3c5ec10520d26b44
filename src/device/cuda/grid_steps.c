/* The steps that run on all SMs: placing a chain, streaming, and the census of where blocks run. */
#include "base/host.h"
#include "base/units.h"
#include "cuda_device.h"
#include "device/memory_kinds.h"

/* Keeps a launch short on the slowest GPU. */
#define STREAM_LAUNCH_BYTES (2 * GIB)

static bool launch_grid(struct gpu *gpu, struct launch launch, double *elapsed_ns)
{
    struct block_summary summary;
    launch.threads = launch.threads ? launch.threads : GRID_THREADS;
    bool ok = cuda_launch(gpu, &launch, &summary);
    gpu->device.disturbed |= !launch.waits_for_link && summary.longest_cycles > STALL_CYCLES;
    if (elapsed_ns)
        *elapsed_ns += summary.elapsed_ns;
    return ok && error_none();
}

struct link_format cuda_links(const struct buffer *buffer, uint64_t offset,
                              const struct chain *chain, bool as_indices)
{
    enum memory_kind kind = buffer->memory.kind;
    if (as_indices || kind == MEMORY_TEXTURE)
        return (struct link_format){offset / sizeof(uint32_t),
                                    chain->stride_bytes / sizeof(uint32_t)};
    if (memory_infos[kind].holds_pointers)
        offset += (uintptr_t)((const struct gpu_buffer *)buffer)->base;
    return (struct link_format){offset, chain->stride_bytes};
}

static struct place_job place_job(struct gpu *gpu, const struct place_step *step)
{
    struct place_job job = {
        .blocks = gpu->mailbox->blocks,
        .copies = (uint32_t)step->copies,
        .other_width = chain_other_width(step->chain),
        .words = (uint32_t)(step->write_bytes / sizeof(uint64_t)),
        .stride_bytes = step->chain->stride_bytes,
    };
    if (job.words == 0) /* a 32-bit link is the low half of a word */
        job.words = job.other_width                      ? 3
                    : chain_has_ahead_links(step->chain) ? 2
                                                         : job.stride_bytes >= sizeof(uint64_t);
    for (size_t copy = 0; copy < step->copies; copy++) {
        struct link_format links =
            cuda_links(step->buffer, step->offsets[copy], step->chain, step->as_indices);
        job.bases[copy] = ((struct gpu_buffer *)step->buffer)->base + step->offsets[copy];
        job.origins[copy] = links.origin;
        job.scale = links.scale;
    }
    return job;
}

static bool copy_to_constant(struct gpu *gpu, const struct gpu_buffer *buffer)
{
    return cuda_check(cudaMemcpyToSymbolAsync(kernel_constant_pool(), buffer->base,
                                              buffer->buffer.bytes, 0, cudaMemcpyDeviceToDevice,
                                              gpu->streams[0]),
                      "to fill constant memory") &&
           cuda_check(cudaStreamSynchronize(gpu->streams[0]), "to fill constant memory");
}

uint32_t *cuda_order_room(struct device *device, uint64_t nodes)
{
    struct gpu *gpu = (struct gpu *)device;
    gpu->order_room =
        (struct gpu_buffer *)cuda_alloc(device, (struct memory){.kind = MEMORY_HOST},
                                        (nodes + CHAIN_MOST_WIDTH) * sizeof(uint32_t));
    return gpu->order_room ? gpu->order_room->host : NULL;
}

/* Where a kernel finds `count` nodes of the order, and after them those that their links lead to.
 */
static uint32_t *show_order(struct gpu *gpu, const struct chain *chain, uint64_t first,
                            size_t count)
{
    if (!gpu->order_room || chain->order != gpu->order_room->host) {
        chain_copy(chain, first, count + CHAIN_MOST_WIDTH, gpu->mailbox->words);
        return gpu->mailbox->words;
    }
    chain_copy(chain, 0, CHAIN_MOST_WIDTH, chain->order + chain->nodes);
    return (uint32_t *)gpu->order_room->base + first;
}

bool cuda_place(struct device *device, const struct place_step *step)
{
    struct gpu *gpu = (struct gpu *)device;
    struct place_job job = place_job(gpu, step);
    for (uint64_t done = 0; done < step->chain->nodes; done += job.count) {
        uint64_t left = step->chain->nodes - done;
        job.count = left < ORDER_CHUNK_NODES ? (uint32_t)left : ORDER_CHUNK_NODES;
        job.order = show_order(gpu, step->chain, done, job.count);
        struct launch launch = {kernel_place(), &job, device->info.sm_count, .lane = step->lane};
        if (!launch_grid(gpu, launch, NULL))
            return false;
    }
    return step->buffer->memory.kind != MEMORY_CONSTANT ||
           copy_to_constant(gpu, (struct gpu_buffer *)step->buffer);
}

/* Timed by the host, since the runtime's copy is no kernel of ours. */
static bool copy_halves(struct gpu *gpu, char *base, uint64_t bytes, double *elapsed_ns)
{
    double start_ns = host_now_ns();
    bool ok = cuda_check(cudaMemcpyAsync(base + bytes / 2, base, bytes / 2,
                                         cudaMemcpyDeviceToDevice, gpu->streams[0]),
                         "to copy memory") &&
              cuda_check(cudaStreamSynchronize(gpu->streams[0]), "to copy memory");
    *elapsed_ns = host_now_ns() - start_ns;
    return ok;
}

bool cuda_stream_step(struct device *device, const struct stream_step *step, double *elapsed_ns)
{
    struct gpu *gpu = (struct gpu *)device;
    char *base = ((struct gpu_buffer *)step->region.buffer)->base + step->region.offset;
    if (step->order == ORDER_MEMCPY)
        return copy_halves(gpu, base, step->region.bytes, elapsed_ns);
    gpu->may_have_pinned |= mode_infos[step->mode].traits & RANKS_L2;
    struct stream_job job = {
        .blocks = step->lane.overlaps_next ? gpu->mailbox->background_blocks : gpu->mailbox->blocks,
        .order = step->order,
        .repeats = step->repeats,
    };
    int blocks = step->order == ORDER_SAME ? device->info.sm_count : gpu->grid_blocks;
    struct launch launch = {kernel_stream(step->mode), &job, blocks, .lane = step->lane};
    launch.waits_for_link = step->region.buffer->memory.kind != MEMORY_DEVICE;
    if (step->order == ORDER_SAME) /* so that any chip's SM has room for two such kernels */
        launch.threads = GRID_THREADS / 2;
    for (uint64_t done = 0; done < step->region.bytes; done += job.bytes) {
        uint64_t left = step->region.bytes - done;
        job.base = base + done;
        job.bytes = left < STREAM_LAUNCH_BYTES ? left : STREAM_LAUNCH_BYTES;
        if (!launch_grid(gpu, launch, elapsed_ns))
            return false;
    }
    return true;
}

bool cuda_census(struct device *device, struct census *census)
{
    struct gpu *gpu = (struct gpu *)device;
    const struct block_report *blocks = gpu->mailbox->blocks;
    const uint32_t stay_cycles = 20000; /* so that no SM takes a second block from another */
    struct census_job job = {gpu->mailbox->blocks, gpu->scratch, ++gpu->census_mark, stay_cycles};
    if (!launch_grid(gpu, (struct launch){kernel_census(), &job, .blocks = (int)census->blocks},
                     NULL))
        return false;
    for (size_t i = 0; i < census->blocks; i++) {
        census->sm[i] = blocks[i].sm;
        census->saw_shared[i] = blocks[i].saw_shared;
        census->saw_global[i] = blocks[i].saw_global;
    }
    return true;
}
