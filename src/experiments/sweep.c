#include "sweep.h"

#include "base/alloc.h"
#include "base/host.h"
#include "device/memory_kinds.h"

#include <stdlib.h>

struct sweep {
    struct sweep_plan *plan;
    const struct sweep_listener *listener;
    struct curve curves[MODE_COUNT]; /* what has been measured in each of the plan's modes */
};

static bool keep_point(struct curve *curve, uint64_t bytes, const struct point *point)
{
    if (point->status == POINT_DISTURBED)
        return true;
    struct curve_point *points = resize_array(curve->points, curve->count + 1, sizeof *points);
    if (!points)
        return false;
    points[curve->count] = (struct curve_point){(double)bytes, point->latency_cycles,
                                                point->latency_ns, point->ci95_pct, curve->count};
    curve->points = points;
    curve->count++;
    return true;
}

static bool measure_sizes(struct sweep *sweep)
{
    const struct sweep_config *config = &sweep->plan->config;
    const struct sweep_listener *listener = sweep->listener;
    struct placed_chain *placed = &sweep->plan->placed;
    for (size_t i = 0; i < config->sizes.count; i++) {
        if (listener->progress)
            listener->progress(listener->user, config->sizes.bytes[i], i, config->sizes.count);
        double start_ns = host_now_ns();
        if (!placed_chain_resize(placed, config->sizes.bytes[i]))
            return false;
        for (size_t mode = 0; mode < config->mode_count; mode++) {
            struct point_spec spec = sweep_plan_spec(sweep->plan, mode);
            struct point point;
            if (!point_measure(placed, &spec, &point) ||
                !keep_point(&sweep->curves[mode], placed_chain_span_bytes(placed), &point))
                return false;
            double end_ns = host_now_ns();
            if (!listener->point(listener->user, &spec, &point, (end_ns - start_ns) / 1e6))
                return false;
            start_ns = end_ns;
        }
    }
    return true;
}

/* Replaces the plan's sizes with those that the edges of the curves so far still need. */
static bool choose_edge_sizes(struct sweep *sweep)
{
    struct sweep_config *config = &sweep->plan->config;
    const struct device_info *info = &sweep->plan->placed.context->device->info;
    struct phrase memory = memory_name(config->memory);
    struct curve_origin origin = {
        .memory = memory.text,
        .is_cpu = info->kind == DEVICE_CPU,
        .is_sequential = config->pattern != PATTERN_RANDOM,
        .is_evicted = config->spec.evict.bytes > 0,
        .reported_bytes = {(double)info->cache_bytes[0], (double)info->cache_bytes[1],
                           (double)info->cache_bytes[2]},
        .stride_bytes = (double)config->stride_bytes,
        .line_bytes = (double)sweep->plan->placed.line_bytes,
        .copy_bytes = (double)config->copy_bytes,
    };
    config->sizes.count = 0;
    for (size_t mode = 0; mode < config->mode_count; mode++) {
        struct curve *curve = &sweep->curves[mode];
        struct levels levels;
        origin.mode = mode_infos[config->modes[mode]].name;
        curve_describe(curve, &origin);
        if (curve->count > 0)
            curve_sort(curve);
        if (!levels_find(curve, &levels) ||
            !size_list_add_edges(&config->sizes, curve, &levels, config->stride_bytes))
            return false;
    }
    return true;
}

/* Pinning memory for the order costs more than copying it a few times, but less than copying it for
 * every size of a long sweep. */
static void share_order(struct sweep_plan *plan)
{
    const uint64_t fewest_sizes = 32;
    const uint64_t fewest_nodes = 1 << 18;
    const uint64_t most_nodes = 1 << 23;
    uint64_t nodes = sweep_plan_largest_bytes(plan) / plan->config.stride_bytes;
    if (plan->config.sizes.count < fewest_sizes || nodes < fewest_nodes || nodes > most_nodes)
        return;
    uint32_t *room = device_order_room(plan->placed.context->device, nodes);
    if (room)
        chain_borrow(&plan->placed.chain, room, nodes);
}

bool sweep_run(struct sweep_plan *plan, const struct sweep_listener *listener)
{
    struct sweep sweep = {plan, .listener = listener};
    share_order(plan);
    bool ok = measure_sizes(&sweep);
    /* Twice, since the first added sizes may bring out a narrow level. */
    for (int pass = 0; ok && pass < 2 && plan->has_default_sizes; pass++)
        ok = choose_edge_sizes(&sweep) && measure_sizes(&sweep);
    for (size_t mode = 0; mode < plan->config.mode_count; mode++)
        free(sweep.curves[mode].points);
    return ok;
}
