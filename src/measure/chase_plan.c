#include "chase_plan.h"

#include "base/error.h"
#include "base/units.h"
#include "device/memory_kinds.h"

#include <math.h>

enum {
    /* A chain far larger than the caches is warmed with only this many times their size. That does
     * not reach the timed nodes, but it evicts what the flush left of the chain's own writing. */
    WARM_CAPACITIES = 3,
    EXACT_LAPS = 3,
    /* The longest hop for a wide walk. That keeps the chain's order only to within a few hundred
     * hops, which together must be a small part of L2. With longer copies, one thread warms fast
     * enough. */
    WIDE_HOP_BYTES = 1024,
    WARP_CARVEOUT_PCT = 50, /* in a smaller L1, even one warp's loads in flight move the edge */
};

/* What a range asks of a chase. */
enum {
    THROUGH_L1 = 1,
    /* The kind whose short cuts have been checked against --exact: plain loads from an idle GPU's
     * own memory, at random, one node to a line. */
    ORDINARY = 2,
    ROOMY_L1 = 4, /* the carve-out is at most WARP_CARVEOUT_PCT */
};

enum cache { L1, L2 };

/* Who takes the two warming laps. Many loads in flight are fast, but leave L1 in a state that one
 * thread never would, and later laps do not undo that. One warp's come close. */
enum warmer { THREAD, WARP_THEN_THREAD, WARP, BLOCK_THEN_THREAD, BLOCK };

struct chase_range {
    unsigned asks;
    double up_to; /* times the size of the cache */
    enum cache cache;
    enum warmer warmer;
    bool times_laps;     /* since L1 may serve some stretches of a lap and not others */
    uint64_t batch_hops; /* otherwise; a small chain gets SMALL_BATCHES of them at each address */
};

enum { SMALL_BATCHES = SMALL_HOPS / BATCH_HOPS };

/* A chase takes the first range that it fits. Hits in L2 scatter least, and so need fewest hops. */
// clang-format off
static const struct chase_range ranges[] = {
    {THROUGH_L1 | ORDINARY | ROOMY_L1, 1,        L1, WARP_THEN_THREAD,  true,  BATCH_HOPS},
    {THROUGH_L1 | ORDINARY | ROOMY_L1, 1.5,      L1, WARP,              true,  BATCH_HOPS},
    {THROUGH_L1 | ORDINARY | ROOMY_L1, 4,        L1, WARP,              false, BATCH_HOPS / 4},
    {THROUGH_L1,                       2,        L1, THREAD,            true,  BATCH_HOPS},
    {THROUGH_L1,                       4,        L1, BLOCK_THEN_THREAD, false, BATCH_HOPS},
    {ORDINARY,                         0.25,     L2, BLOCK,             false, BATCH_HOPS / 4},
    {ORDINARY,                         INFINITY, L2, BLOCK,             false, BATCH_HOPS / 2},
    {0,                                INFINITY, L2, BLOCK,             false, BATCH_HOPS},
};
// clang-format on

bool chase_plan_depends_on_history(const struct point_spec *spec)
{
    return (mode_infos[spec->mode].traits & RANKS_L2) || spec->window.region.bytes ||
           spec->evict.bytes;
}

/* Whether one thread warms, and whole laps are timed. Evict-first lines get only a small part of a
 * full L2. Many loads in flight enlarge that part, and what stays in it varies along a lap. So a
 * chain of them that is not far larger needs whole laps too. */
static bool needs_lone_laps(const struct placed_chain *placed, const struct point_spec *spec)
{
    return spec->exact ||
           ((mode_infos[spec->mode].traits & EVICTED_FIRST) && !spec->traffic &&
            !spec->evict.bytes && placed->place.buffer->memory.kind == MEMORY_DEVICE &&
            placed->chain.nodes <= placed_chain_launch_hops(false));
}

bool chase_plan_can_go_wide(const struct placed_chain *placed, const struct point_spec *spec)
{
    return !needs_lone_laps(placed, spec) && chain_has_ahead_links(&placed->chain) &&
           placed_chain_hop_bytes(placed) <= WIDE_HOP_BYTES &&
           !memory_infos[placed->place.buffer->memory.kind].is_fixed;
}

static bool is_ordinary(const struct placed_chain *placed, const struct point_spec *spec)
{
    return context_can(placed->context, CAN_RUN_KERNELS) && chase_plan_can_go_wide(placed, spec) &&
           placed->place.buffer->memory.kind == MEMORY_DEVICE && spec->mode < MODE_LOADS_END &&
           !chase_plan_depends_on_history(spec) && !spec->traffic &&
           placed->chain.pattern == PATTERN_RANDOM &&
           placed->chain.stride_bytes == placed->line_bytes;
}

static const struct chase_range *range_of(const struct placed_chain *placed,
                                          const struct point_spec *spec)
{
    const double cache_bytes[] = {[L1] = (double)placed->context->device->info.near_cache_bytes,
                                  [L2] = (double)context_l2_bytes(placed->context)};
    unsigned has = (mode_infos[spec->mode].traits & FILLS_L1 ? THROUGH_L1 : 0U) |
                   (is_ordinary(placed, spec) ? ORDINARY : 0U) |
                   (spec->carveout_pct <= WARP_CARVEOUT_PCT ? ROOMY_L1 : 0U);
    const struct chase_range *range = ranges;
    while ((range->asks & ~has) ||
           (double)placed_chain_footprint_bytes(placed) > range->up_to * cache_bytes[range->cache])
        range++;
    return range;
}

static uint64_t hops_to_fill(const struct placed_chain *placed, uint64_t cache_bytes)
{
    return cache_bytes / min_u64(placed->chain.stride_bytes, placed_chain_hop_bytes(placed));
}

static void warm_with_a_warp(struct placed_chain *placed, uint64_t lone_hops,
                             struct chase_step *step)
{
    uint64_t nodes = placed->chain.nodes;
    if (nodes > CHAIN_MOST_WIDTH) /* this is faster than that warp's lap from DRAM */
        placed_chain_walk(placed, step, nodes, true);
    step->has_other_width = true;
    step->wide_hops = WARM_LAPS * nodes - lone_hops;
    step->warm_hops = lone_hops + RUN_IN_HOPS;
}

/* Walks as much of the warm-up as must come before the timed launch, and returns the rest. */
static uint64_t walk_early_hops(struct placed_chain *placed, const struct point_spec *spec,
                                bool wide, struct chase_step *step)
{
    const struct device_info *info = &placed->context->device->info;
    uint64_t hops = WARM_LAPS * placed->chain.nodes;
    if (!chase_plan_depends_on_history(spec))
        hops = min_u64(hops, hops_to_fill(placed, WARM_CAPACITIES * (device_last_cache_bytes(info) +
                                                                     info->near_cache_bytes)));
    /* Traffic runs for a limited time, which a long warm-up would use up. */
    uint64_t last_hops = min_u64(hops, placed_chain_launch_hops(wide) / (spec->traffic ? 64 : 1));
    placed_chain_walk(placed, step, hops - last_hops, wide);
    return last_hops;
}

static void warm(struct placed_chain *placed, const struct point_spec *spec, enum warmer warmer,
                 struct chase_step *step)
{
    uint64_t nodes = placed->chain.nodes;
    bool can_go_wide = chase_plan_can_go_wide(placed, spec);
    switch (can_go_wide ? warmer : THREAD) {
    case THREAD:
        /* A wide lap in an earlier launch, which L1 does not outlive, spares a lap from DRAM. */
        if (can_go_wide && nodes > CHAIN_WIDTH / 2)
            placed_chain_walk(placed, step, nodes, true);
        step->warm_hops = walk_early_hops(placed, spec, false, step);
        break;
    case WARP_THEN_THREAD:
    case WARP:
        warm_with_a_warp(placed, warmer == WARP ? 0 : nodes, step);
        break;
    case BLOCK_THEN_THREAD:
    case BLOCK:
        step->has_other_width =
            is_ordinary(placed, spec) && chain_other_width(&placed->chain) == CHAIN_MOST_WIDTH;
        step->wide_hops = walk_early_hops(placed, spec, true, step);
        step->warm_hops =
            warmer == BLOCK ? RUN_IN_HOPS
                            : hops_to_fill(placed, placed->context->device->info.near_cache_bytes);
        break;
    }
}

/* At one address. They are enough to make the timer's grain and cost negligible. */
static uint64_t small_chain_hops(const struct placed_chain *placed, const struct chase_range *range,
                                 bool in_lone_laps)
{
    const uint64_t nodes = placed->chain.nodes, most_hops = (uint64_t)BATCHES * BATCH_HOPS;
    const uint64_t stretch_hops = SMALL_BATCHES * range->batch_hops;
    uint64_t fewest = !context_can(placed->context, CAN_COUNT_CYCLES) ? most_hops
                      : range->times_laps                             ? SMALL_HOPS
                                                                      : 64;
    uint64_t laps_hops = (fewest + nodes - 1) / nodes * nodes;
    return in_lone_laps || nodes <= stretch_hops ? laps_hops
           : range->times_laps                   ? min_u64(laps_hops, most_hops)
                                                 : max_u64(fewest, stretch_hops);
}

bool chase_plan_prepare(struct placed_chain *placed, const struct point_spec *spec, bool is_traced,
                        struct chase_step *step)
{
    const struct chase_range *range = range_of(placed, spec);
    if (needs_lone_laps(placed, spec))
        step->warm_hops = WARM_LAPS * placed->chain.nodes;
    else
        warm(placed, spec, range->warmer, step);
    /* Whole laps would fill a trace from too few addresses. */
    bool in_lone_laps = is_traced ? spec->exact : needs_lone_laps(placed, spec);
    if (placed_chain_is_small(placed)) {
        step->batches = 1;
        step->batch_hops = small_chain_hops(placed, range, in_lone_laps);
    } else {
        step->batches = spec->exact ? EXACT_LAPS : in_lone_laps ? 1 : BATCHES;
        step->batch_hops = in_lone_laps ? placed->chain.nodes : range->batch_hops;
    }
    return error_none();
}
