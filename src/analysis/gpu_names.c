/* Tells apart a GPU's L2, L2-mixed (far hits and misses of a partitioned L2), a further cache and
 * DRAM. */
#include "naming.h"

/* L2-mixed ends at twice the size at which L2 does, give or take a coarse grid. */
static const double MIXED_LEAST = 1.55;
static const double MIXED_MOST = 4;

/* The driver reports only L2, but some GPUs have another cache behind it. Those that show L2-mixed
 * have none. */
static bool is_unlisted_gpu_cache(const struct naming *naming, const struct level *level)
{
    return naming->cache == 2 && level[-1].kind == LEVEL_CACHE && !is_last(naming, level) &&
           level_latency(level + 1) >= CACHE_GAIN * level_latency(level) &&
           held_bytes(naming, level->last) < LARGEST_CACHE_BYTES;
}

bool gpu_names_is_dram(const struct naming *naming, const struct level *level)
{
    double end = held_bytes(naming, level->last);
    if (!isnan(last_cache_bytes(naming)))
        return end >= 1.99 * last_cache_bytes(naming) && !is_unlisted_gpu_cache(naming, level);
    return end >= LARGEST_CACHE_BYTES || (naming->cache >= 2 && !has_slower_behind(naming, level) &&
                                          outlasts_caches(naming, level, end));
}

bool gpu_names_is_mixed(const struct naming *naming, const struct level *level)
{
    const struct level *before = level_before(naming, level);
    double l2_bytes = reported_bytes(naming, 2);
    double start = held_bytes(naming, level->first);
    double end = held_bytes(naming, level->last);
    if (naming->cache < 2) /* the range starts past the first partition */
        return start > l2_bytes / 2 && start < l2_bytes && !is_last(naming, level) &&
               !has_slower_behind(naming, level);
    double reach = end / held_bytes(naming, before->last);
    if (naming->cache > 2 || before->kind != LEVEL_CACHE || reach < MIXED_LEAST)
        return false;
    if (!isnan(l2_bytes))
        return start < 0.9 * l2_bytes && end > l2_bytes / 2 && end < 1.25 * l2_bytes;
    return !is_last(naming, level) && reach <= MIXED_MOST;
}

static bool is_gpu_l2(const struct naming *naming, const struct level *level)
{
    double l2_bytes = reported_bytes(naming, 2);
    double start = held_bytes(naming, level->first);
    if (!isnan(l2_bytes))
        return start <= l2_bytes / 2 || (start < l2_bytes && has_slower_behind(naming, level));
    if (naming->cache == 0 && is_below(naming, level, FASTEST_GPU_L2))
        return false; /* a large cache of a CPU */
    return start <= (naming->cache == 1 ? 2 * LARGEST_L1_BYTES : SMALLEST_L2_BYTES) ||
           has_slower_behind(naming, level);
}

int gpu_names_find_cache(const struct naming *naming, const struct level *level)
{
    if (naming->cache < 2)
        return is_gpu_l2(naming, level) ? 2 : 0;
    if (!isnan(last_cache_bytes(naming)))
        return is_unlisted_gpu_cache(naming, level) &&
                       held_bytes(naming, level->last) >= 1.99 * last_cache_bytes(naming)
                   ? 3
                   : 0;
    return has_slower_behind(naming, level) || !is_last(naming, level) ? naming->cache + 1 : 0;
}
