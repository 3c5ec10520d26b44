#include "placed_chain.h"

#include "base/error.h"
#include "base/units.h"
#include "device/memory_kinds.h"

#define ARENA_BYTES (32 * MIB) /* over which small chains are scattered */
#define SMALL_LINES ((uint64_t)16384)

uint64_t placed_chain_hop_bytes(const struct placed_chain *placed)
{
    return (placed->copy_bytes + placed->line_bytes - 1) / placed->line_bytes * placed->line_bytes;
}

bool placed_chain_has_long_hops(const struct placed_chain *placed)
{
    return placed_chain_hop_bytes(placed) > placed->line_bytes;
}

static uint64_t small_limit_bytes(const struct placed_chain *placed)
{
    uint64_t nodes = SMALL_LINES * placed->line_bytes / placed_chain_hop_bytes(placed);
    return nodes * max_u64(placed->chain.stride_bytes, placed->line_bytes);
}

bool placed_chain_open(struct placed_chain *placed, struct measure_context *context,
                       struct memory memory, uint64_t stride_bytes, enum pattern pattern,
                       uint64_t largest_bytes)
{
    const struct memory_info *info = &memory_infos[memory.kind];
    *placed = (struct placed_chain){
        .context = context,
        .chain = {.stride_bytes = stride_bytes, .pattern = pattern, .seed = context->seed},
        .line_bytes = info->line_bytes ? info->line_bytes : context->device->info.line_bytes,
        .copy_bytes = COPY_GRAIN_BYTES,
    };
    uint64_t bytes =
        info->is_fixed ? 0 : min_u64(largest_bytes, small_limit_bytes(placed)) + ARENA_BYTES;
    placed->place.buffer =
        device_alloc(context->device, memory, bytes > largest_bytes ? bytes : largest_bytes);
    return placed->place.buffer != NULL;
}

bool placed_chain_open_plain(struct placed_chain *placed, struct measure_context *context,
                             uint64_t largest_bytes)
{
    return placed_chain_open(placed, context, (struct memory){0}, context->device->info.line_bytes,
                             PATTERN_RANDOM, largest_bytes);
}

void placed_chain_close(struct placed_chain *placed)
{
    chain_free(&placed->chain);
}

void placed_chain_reshape(struct placed_chain *placed, uint64_t stride_bytes, enum pattern pattern)
{
    placed->chain.stride_bytes = stride_bytes;
    placed->chain.pattern = pattern;
    placed->chain.nodes = placed->chain.slots = 0;
}

bool placed_chain_resize(struct placed_chain *placed, uint64_t bytes)
{
    uint64_t nodes = bytes / placed->chain.stride_bytes;
    placed->round = SIZE_MAX;
    if (error_none() &&
        (nodes < 2 || nodes * placed->chain.stride_bytes > placed->place.buffer->bytes))
        return failure(STATUS_DEVICE,
                       "%s has no room for this experiment's chain of %s; choose another",
                       placed->context->device->info.name, units_size((double)bytes).text);
    return error_none() && chain_resize(&placed->chain, nodes);
}

uint64_t placed_chain_span_bytes(const struct placed_chain *placed)
{
    return placed->chain.slots * placed->chain.stride_bytes;
}

uint64_t placed_chain_footprint_bytes(const struct placed_chain *placed)
{
    return placed->chain.slots *
           min_u64(placed->chain.stride_bytes, placed_chain_hop_bytes(placed));
}

bool placed_chain_is_small(const struct placed_chain *placed)
{
    return placed_chain_span_bytes(placed) <= small_limit_bytes(placed);
}

const char *placed_chain_start_state(const struct placed_chain *placed)
{
    bool is_out_of_reach = !context_can(placed->context, CAN_RUN_KERNELS) ||
                           placed->place.buffer->memory.kind == MEMORY_PEER;
    return is_out_of_reach ? "written" : "flushed";
}

static bool roams(const struct placed_chain *placed)
{
    return placed_chain_is_small(placed) &&
           !memory_infos[placed->place.buffer->memory.kind].is_fixed;
}

/* The alignment of a copy: its size, rounded up to a power of two. A chain that straddles such a
 * boundary fills L1's sets unevenly, by an amount that depends on its address. An allocation of its
 * own would not straddle one. */
static uint64_t align_bytes(uint64_t bytes)
{
    return bytes <= KIB ? KIB : 2 * pow2_floor(bytes - 1);
}

static size_t copies_per_round(const struct placed_chain *placed)
{
    uint64_t fitting = ARENA_BYTES / (2 * align_bytes(placed_chain_span_bytes(placed)));
    return roams(placed) && fitting > 1 ? min_u64(fitting, PLACE_MAX_COPIES) : 1;
}

/* Each copy lies at a random place in its own cell of the arena. */
static void place_round(struct placed_chain *placed, size_t round)
{
    struct place_step *place = &placed->place;
    place->chain = &placed->chain;
    place->copies = copies_per_round(placed);
    uint64_t span_bytes = placed_chain_span_bytes(placed);
    uint64_t step_bytes = align_bytes(placed_chain_footprint_bytes(placed));
    uint64_t cell_bytes = ARENA_BYTES / place->copies;
    uint64_t slack_bytes = place->copies > 1
                               ? cell_bytes - span_bytes
                               : min_u64(ARENA_BYTES, place->buffer->bytes - span_bytes);
    uint64_t choices = roams(placed) ? slack_bytes / step_bytes + 1 : 1;
    uint64_t seed = placed->chain.seed + (span_bytes << 32);
    for (size_t copy = 0; copy < place->copies; copy++)
        place->offsets[copy] =
            copy * cell_bytes +
            step_bytes * chain_random(seed, round * place->copies + copy, choices);
    placed->round = round;
    device_place(placed->context->device, place);
}

struct chase_step placed_chain_step(struct placed_chain *placed, size_t sample, enum mode mode,
                                    bool *is_new)
{
    if (!error_none()) /* the chain may be missing, and the steps will do nothing */
        return (struct chase_step){&placed->chain, placed->place.buffer, .mode = mode};
    size_t copies = copies_per_round(placed);
    size_t round = roams(placed) ? sample / copies : 0;
    if (is_new)
        *is_new = round != placed->round;
    if (round != placed->round)
        place_round(placed, round);
    return (struct chase_step){&placed->chain,
                               placed->place.buffer,
                               placed->place.offsets[sample % copies],
                               mode,
                               placed->context->sm,
                               .position =
                                   chain_random(~placed->chain.seed + (placed->chain.nodes << 32),
                                                sample, placed->chain.nodes),
                               .copy_bytes = placed->copy_bytes};
}

struct region placed_chain_region(const struct chase_step *step)
{
    return (struct region){step->buffer, step->offset,
                           step->chain->slots * step->chain->stride_bytes};
}

/* About 100 ms at the 1.5 microseconds of a read over PCIe. */
uint64_t placed_chain_launch_hops(bool wide)
{
    return wide ? (uint64_t)16384 * CHAIN_WIDTH : 57344;
}

bool placed_chain_walk(struct placed_chain *placed, struct chase_step *step, uint64_t hops,
                       bool wide)
{
    struct chase_step walk = *step;
    walk.batches = walk.trace_hops = 0;
    walk.traffic = NULL;
    for (uint64_t now; hops > 1; hops -= now) { /* a launch cannot walk just one */
        now = min_u64(hops, placed_chain_launch_hops(wide));
        walk.position = step->position;
        walk.wide_hops = wide ? now : 0;
        walk.warm_hops = wide ? 0 : now;
        if (!device_chase(placed->context->device, &walk, NULL))
            return false;
        step->position += now;
    }
    return error_none();
}
