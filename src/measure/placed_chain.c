#include "placed_chain.h"

#include "base/error.h"
#include "base/units.h"
#include "device/memory_kinds.h"

#define ARENA_BYTES (32 * MIB) /* over which small chains are scattered */
#define SMALL_LINES ((uint64_t)16384)

static uint64_t small_limit_bytes(const struct site *site)
{
    uint64_t stride_bytes = site->chain.stride_bytes;
    return SMALL_LINES * (stride_bytes > site->line_bytes ? stride_bytes : site->line_bytes);
}

bool site_open(struct site *site, struct rig *rig, struct memory memory, uint64_t stride_bytes,
               enum pattern pattern, uint64_t largest_bytes)
{
    const struct memory_info *info = &memory_infos[memory.kind];
    *site = (struct site){
        .rig = rig,
        .chain = {.stride_bytes = stride_bytes, .pattern = pattern, .seed = rig->seed},
        .line_bytes = info->line_bytes ? info->line_bytes : rig->device->info.line_bytes,
    };
    uint64_t bytes =
        info->is_fixed ? 0 : units_least(largest_bytes, small_limit_bytes(site)) + ARENA_BYTES;
    site->place.buffer =
        device_alloc(rig->device, memory, bytes > largest_bytes ? bytes : largest_bytes);
    return site->place.buffer != NULL;
}

bool site_open_plain(struct site *site, struct rig *rig, uint64_t largest_bytes)
{
    return site_open(site, rig, (struct memory){0}, rig->device->info.line_bytes, PATTERN_RANDOM,
                     largest_bytes);
}

void site_close(struct site *site)
{
    chain_free(&site->chain);
}

void site_reshape(struct site *site, uint64_t stride_bytes, enum pattern pattern)
{
    site->chain.stride_bytes = stride_bytes;
    site->chain.pattern = pattern;
    site->chain.nodes = site->chain.slots = 0;
}

bool site_resize(struct site *site, uint64_t bytes)
{
    uint64_t nodes = bytes / site->chain.stride_bytes;
    site->round = SIZE_MAX;
    if (fault_free() && (nodes < 2 || nodes * site->chain.stride_bytes > site->place.buffer->bytes))
        return failure(EXIT_DEVICE,
                       "%s has no room for this experiment's chain of %s; choose another",
                       site->rig->device->info.name, units_size((double)bytes).text);
    return fault_free() && chain_resize(&site->chain, nodes);
}

uint64_t site_span_bytes(const struct site *site)
{
    return site->chain.slots * site->chain.stride_bytes;
}

uint64_t site_footprint_bytes(const struct site *site)
{
    return site->chain.slots * units_least(site->chain.stride_bytes, site->line_bytes);
}

bool site_is_small(const struct site *site)
{
    return site_span_bytes(site) <= small_limit_bytes(site);
}

const char *site_start_state(const struct site *site)
{
    bool is_out_of_reach =
        site->rig->device->info.is_cpu || site->place.buffer->memory.kind == MEMORY_PEER;
    return is_out_of_reach ? "written" : "flushed";
}

static bool roams(const struct site *site)
{
    return site_is_small(site) && !memory_infos[site->place.buffer->memory.kind].is_fixed;
}

/* A chain that straddles a boundary of its own size fills L1's sets unevenly, by an amount that
 * depends on the address. Allocations do not, so copies are aligned as they would be. */
static uint64_t align_bytes(uint64_t bytes)
{
    return bytes <= KIB ? KIB : 2 * units_round_down(bytes - 1);
}

static size_t copies_per_round(const struct site *site)
{
    uint64_t fitting = ARENA_BYTES / (2 * align_bytes(site_span_bytes(site)));
    return roams(site) && fitting > 1 ? units_least(fitting, PLACE_MAX_COPIES) : 1;
}

/* Each copy lies at a random place in its own cell of the arena. */
static void place_round(struct site *site, size_t round)
{
    struct place_step *place = &site->place;
    place->chain = &site->chain;
    place->copies = copies_per_round(site);
    uint64_t span_bytes = site_span_bytes(site);
    uint64_t step_bytes = align_bytes(site_footprint_bytes(site));
    uint64_t cell_bytes = ARENA_BYTES / place->copies;
    uint64_t slack_bytes = place->copies > 1
                               ? cell_bytes - span_bytes
                               : units_least(ARENA_BYTES, place->buffer->bytes - span_bytes);
    uint64_t choices = roams(site) ? slack_bytes / step_bytes + 1 : 1;
    uint64_t seed = site->chain.seed + (span_bytes << 32);
    for (size_t copy = 0; copy < place->copies; copy++)
        place->offsets[copy] =
            copy * cell_bytes +
            step_bytes * chain_random(seed, round * place->copies + copy, choices);
    site->round = round;
    device_place(site->rig->device, place);
}

struct chase_step site_step(struct site *site, size_t sample, enum mode mode, bool *placed)
{
    if (!fault_free()) /* the chain may be missing, and the steps will do nothing */
        return (struct chase_step){&site->chain, site->place.buffer, .mode = mode};
    size_t copies = copies_per_round(site);
    size_t round = roams(site) ? sample / copies : 0;
    if (placed)
        *placed = round != site->round;
    if (round != site->round)
        place_round(site, round);
    return (struct chase_step){
        &site->chain,
        site->place.buffer,
        site->place.offsets[sample % copies],
        mode,
        site->rig->sm,
        .position =
            chain_random(~site->chain.seed + (site->chain.nodes << 32), sample, site->chain.nodes)};
}

struct region site_region(const struct chase_step *step)
{
    return (struct region){step->buffer, step->offset,
                           step->chain->slots * step->chain->stride_bytes};
}

/* About 100 ms at the 1.5 microseconds of a read over PCIe. */
uint64_t site_launch_hops(bool wide)
{
    return wide ? (uint64_t)16384 * CHAIN_WIDTH : 57344;
}

bool site_walk(struct site *site, struct chase_step *step, uint64_t hops, bool wide)
{
    struct chase_step walk = *step;
    walk.batches = walk.trace_hops = 0;
    walk.traffic = NULL;
    for (uint64_t now; hops > 1; hops -= now) { /* a launch cannot walk just one */
        now = units_least(hops, site_launch_hops(wide));
        walk.position = step->position;
        walk.wide_hops = wide ? now : 0;
        walk.warm_hops = wide ? 0 : now;
        if (!device_chase(site->rig->device, &walk, NULL))
            return false;
        step->position += now;
    }
    return fault_free();
}
