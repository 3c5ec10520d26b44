/* What the rules for naming the levels of a GPU and of a CPU share. */
#pragma once

#include "base/units.h"
#include "level_names.h"

/* Bounds that hold for whole classes of hardware, with room to spare. They only choose between
 * names; no figure is ever taken from them. */
struct bound {
    double cycles, ns;
};
static const struct bound FASTEST_GPU_L1 = {16, 8};
static const struct bound FASTEST_GPU_L2 = {140, 70};
static const struct bound SLOWEST_CPU_L1 = {7, 2.5};
static const struct bound FASTEST_DRAM = {130, 48};
static const struct bound SLOWEST_CPU_CACHE = {300, 100};
static const double LARGEST_L1_BYTES = MIB;
static const double SMALLEST_L2_BYTES = 512 * KIB; /* of a GPU */
static const double SMALLEST_DRAM_BYTES = 16 * MIB;
static const double LARGEST_CACHE_BYTES = 500 * MIB;

/* The level after a cache is slower by at least this factor. Address translation slows a GPU's DRAM
 * by less, but can nearly double the latency of a CPU's; hence the second factor. */
static const double CACHE_GAIN = 1.45;
static const double SURE_CPU_CACHE_GAIN = 2;

struct naming {
    const struct curve *curve;
    struct levels *levels;
    bool is_cpu;
    struct range_end end;
    int cache; /* the number of the last cache that was named: 1 for L1; 0 for none */
};

static inline bool is_faster(const struct curve *curve, double latency, struct bound bound)
{
    return latency < (isnan(curve->points[0].latency_cycles) ? bound.ns : bound.cycles);
}

static inline bool is_below(const struct naming *naming, const struct level *level,
                            struct bound bound)
{
    return is_faster(naming->curve, level_latency(level), bound);
}

/* The bytes that the chain takes up in a cache: less than its span if it skips lines. */
static inline double held_bytes(const struct naming *naming, size_t point)
{
    return naming->curve->points[point].ws_bytes / fmax(1, naming->curve->lines_per_node);
}

static inline double reported_bytes(const struct naming *naming, int cache)
{
    double bytes = cache >= 1 && cache <= 3 ? naming->curve->reported_bytes[cache - 1] : NAN;
    return bytes > 0 ? bytes : NAN;
}

static inline double last_cache_bytes(const struct naming *naming)
{
    return fmax(reported_bytes(naming, 2), reported_bytes(naming, 3));
}

static inline bool has_slower_behind(const struct naming *naming, const struct level *level)
{
    return naming->end.before_last >= CACHE_GAIN * level_latency(level);
}

static inline const struct level *level_before(const struct naming *naming,
                                               const struct level *level)
{
    return level == naming->levels->level ? NULL : level - 1;
}

static inline bool is_last(const struct naming *naming, const struct level *level)
{
    return level == &naming->levels->level[naming->levels->count - 1];
}

/* Without reported sizes: whether the plateau goes on well past the last cache that was found. */
static inline bool outlasts_caches(const struct naming *naming, const struct level *level,
                                   double end)
{
    const struct level *before = level_before(naming, level);
    double past = naming->cache > 2 || (before && before->kind == LEVEL_MIXED) ? 2 : 4;
    return before && end >= SMALLEST_DRAM_BYTES && end >= past * held_bytes(naming, before->last);
}

bool gpu_names_is_mixed(const struct naming *naming, const struct level *level);
bool gpu_names_is_dram(const struct naming *naming, const struct level *level);
bool cpu_names_is_dram(const struct naming *naming, const struct level *level);
/* The number of the cache that this plateau is, past L1; 0 if that cannot be told. */
int gpu_names_find_cache(const struct naming *naming, const struct level *level);
int cpu_names_find_cache(const struct naming *naming, const struct level *level);
/* With small pages, address translation adds a step within the reported size of L1 or L2. */
bool cpu_names_is_inner_step(const struct naming *naming, const struct level *level);
