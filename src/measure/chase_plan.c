#include "chase_plan.h"

#include "base/error.h"
#include "base/units.h"
#include "device/memory_kinds.h"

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

#define FINEST_SHARED_PCT 0.25 /* a finer precision has no room for CHASERS_BIAS_PCT */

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

/* Whether it is the kind of chase on which the other widths and several chasers have been checked
 * against --exact: ordinary loads from an idle GPU's own memory, at random, one node to a line. */
static bool is_ordinary(const struct placed_chain *placed, const struct point_spec *spec)
{
    return context_can(placed->context, CAN_RUN_KERNELS) && chase_plan_can_go_wide(placed, spec) &&
           placed->place.buffer->memory.kind == MEMORY_DEVICE && spec->mode < MODE_LOADS_END &&
           !chase_plan_depends_on_history(spec) && !spec->traffic &&
           placed->chain.pattern == PATTERN_RANDOM &&
           placed->chain.stride_bytes == placed->line_bytes;
}

/* Whether the mode fills the nearest cache, and the chain is at most `capacities` times that
 * cache's size. */
static bool is_near(const struct placed_chain *placed, const struct point_spec *spec,
                    double capacities)
{
    return (mode_infos[spec->mode].traits & FILLS_L1) &&
           (double)placed_chain_footprint_bytes(placed) <=
               capacities * (double)placed->context->device->info.near_cache_bytes;
}

/* Each added chaser makes a hit in L2 a little faster, so there are four only beyond L2, where the
 * interval is wider than that. A chain of a quarter of L2 hits in any order. */
static size_t count_chasers(const struct placed_chain *placed, const struct point_spec *spec,
                            const struct chase_step *step)
{
    uint64_t bytes = placed_chain_footprint_bytes(placed);
    uint64_t l2_bytes = context_l2_bytes(placed->context);
    if (!is_ordinary(placed, spec) || is_near(placed, spec, 2) ||
        placed->chain.nodes < 2 * (uint64_t)BATCH_HOPS || spec->precision_pct < FINEST_SHARED_PCT)
        return 1;
    size_t chasers = bytes > l2_bytes ? CHASE_MAX_CHASERS : 2;
    while (chasers > 1 &&
           !(guard_allows_chasers(placed->context, step, chasers) &&
             (bytes <= l2_bytes / 4 || chain_bears_disorder(&placed->chain, chasers * BATCH_HOPS))))
        chasers /= 2;
    return chasers;
}

/* Enough hops to make the timer's grain and cost negligible, and whole laps while L1 may serve some
 * stretches of a lap and not others. */
static uint64_t small_chain_hops(const struct placed_chain *placed, const struct point_spec *spec,
                                 bool times_laps)
{
    uint64_t nodes = placed->chain.nodes;
    bool near = is_near(placed, spec, is_ordinary(placed, spec) ? 1.5 : 2);
    uint64_t fewest = !context_can(placed->context, CAN_COUNT_CYCLES) ? 8 * SMALL_HOPS
                      : near                                          ? SMALL_HOPS
                                                                      : 64;
    uint64_t laps_hops = (fewest + nodes - 1) / nodes * nodes;
    return times_laps || nodes <= SMALL_HOPS ? laps_hops
           : near                            ? min_u64(laps_hops, (uint64_t)BATCHES * BATCH_HOPS)
                                             : max_u64(fewest, SMALL_HOPS);
}

void chase_plan_timing(const struct placed_chain *placed, const struct point_spec *spec,
                       bool is_traced, struct chase_step *step)
{
    /* Whole laps would fill a trace from too few addresses. */
    bool times_laps = is_traced ? spec->exact : needs_lone_laps(placed, spec);
    step->chasers = is_traced ? 1 : count_chasers(placed, spec, step);
    if (placed_chain_is_small(placed)) {
        step->batches = step->chasers;
        step->batch_hops =
            (small_chain_hops(placed, spec, times_laps) + step->chasers - 1) / step->chasers;
    } else {
        step->batches = spec->exact ? EXACT_LAPS : times_laps ? 1 : BATCHES;
        step->batch_hops = times_laps ? placed->chain.nodes : BATCH_HOPS;
    }
}

static uint64_t hops_to_fill(const struct placed_chain *placed, uint64_t cache_bytes)
{
    return cache_bytes / min_u64(placed->chain.stride_bytes, placed_chain_hop_bytes(placed));
}

/* One warp's loads reach L1 in the chain's order, and leave it nearly as one thread's would. The
 * difference shows where the chain almost fits, so there one thread takes the last lap. */
static void warm_with_one_warp(struct placed_chain *placed, const struct point_spec *spec,
                               struct chase_step *step)
{
    uint64_t nodes = placed->chain.nodes;
    uint64_t lone_hops = is_near(placed, spec, 1) ? nodes : 0;
    if (nodes > CHAIN_MOST_WIDTH) /* this is faster than that warp's lap from DRAM */
        placed_chain_walk(placed, step, nodes, true);
    step->has_other_width = true;
    step->wide_hops = WARM_LAPS * nodes - lone_hops;
    step->warm_hops = lone_hops + RUN_IN_HOPS;
}

bool chase_plan_warm_up(struct placed_chain *placed, const struct point_spec *spec,
                        struct chase_step *step)
{
    const struct device_info *info = &placed->context->device->info;
    uint64_t hops = WARM_LAPS * placed->chain.nodes;
    if (needs_lone_laps(placed, spec)) {
        step->warm_hops = hops;
        return true;
    }
    uint32_t other_width = is_ordinary(placed, spec) ? chain_other_width(&placed->chain) : 0;
    if (other_width == CHAIN_LEAST_WIDTH && is_near(placed, spec, 4) &&
        spec->carveout_pct <= WARP_CARVEOUT_PCT) {
        warm_with_one_warp(placed, spec, step);
        return error_none();
    }
    if (!chase_plan_depends_on_history(spec))
        hops = min_u64(hops, hops_to_fill(placed, WARM_CAPACITIES * (device_last_cache_bytes(info) +
                                                                     info->near_cache_bytes)));
    step->has_other_width = other_width == CHAIN_MOST_WIDTH;
    /* Several warps leave L1 in a state that one thread never would, and later laps do not undo
     * that. So a chain that nearly fits L1 is warmed by one thread. A wide lap in an earlier
     * launch, which L1 does not outlive, still brings it into L2 and so spares that thread a lap
     * from DRAM. */
    bool can_go_wide = chase_plan_can_go_wide(placed, spec);
    bool wide = can_go_wide && !is_near(placed, spec, 2);
    if (!wide && can_go_wide && placed->chain.nodes > CHAIN_WIDTH / 2)
        placed_chain_walk(placed, step, placed->chain.nodes, true);
    /* Traffic runs for a limited time, which a long warm-up would use up. */
    uint64_t most_hops = placed_chain_launch_hops(wide) / (spec->traffic ? 64 : 1);
    uint64_t last_hops = min_u64(hops, most_hops);
    placed_chain_walk(placed, step, hops - last_hops, wide);
    step->wide_hops = wide ? last_hops : 0;
    step->warm_hops = !wide                      ? last_hops
                      : is_near(placed, spec, 4) ? hops_to_fill(placed, info->near_cache_bytes)
                                                 : RUN_IN_HOPS;
    return error_none();
}
