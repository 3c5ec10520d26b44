#include "level_names.h"

#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Bounds that hold for whole classes of hardware, with room to spare. They only choose between
 * names; no figure is ever taken from them. */
struct bound {
    double cycles, ns;
};
static const struct bound FASTEST_GPU_L1 = {16, 8};
static const struct bound FASTEST_GPU_L2 = {140, 70};
static const struct bound SLOWEST_CPU_L1 = {7, 2.5};
static const struct bound FASTEST_DRAM = {130, 48};
static const double LARGEST_L1_BYTES = MIB;
static const double SMALLEST_DRAM_BYTES = 16 * MIB;
static const double LARGEST_CACHE_BYTES = 500 * MIB;

/* Two partitions hold twice what one does; the rest allows for a coarse grid. */
static const double MIXED_LEAST = 1.55;
static const double MIXED_MOST = 4;
/* Each cache is at least twice the one before, and so has a plateau at least this long. */
static const double SHORTEST_CACHE = 1.6;
/* What lies behind a cache is this much slower. Translation adds less to DRAM. */
static const double CACHE_GAIN = 1.45;

struct naming {
    const struct curve *curve;
    struct levels *levels;
    bool is_cpu;
    double slowest;
    int cache; /* the last one named: 1 for L1; 0 for none */
};

static bool is_faster(const struct curve *curve, double latency, struct bound bound)
{
    return latency < (isnan(curve->points[0].latency_cycles) ? bound.ns : bound.cycles);
}

bool level_names_is_cpu(const struct curve *curve, double fastest)
{
    return curve->is_cpu || is_faster(curve, fastest, FASTEST_GPU_L1);
}

static bool is_below(const struct naming *naming, const struct level *level, struct bound bound)
{
    return is_faster(naming->curve, level_latency(level), bound);
}

/* The bytes that the chain takes up in a cache: less than its span if it skips lines. */
static double held_bytes(const struct naming *naming, size_t point)
{
    return naming->curve->points[point].ws_bytes / fmax(1, naming->curve->lines_per_node);
}

static double reported_bytes(const struct naming *naming, int cache)
{
    double bytes = cache >= 1 && cache <= 3 ? naming->curve->reported_bytes[cache - 1] : NAN;
    return bytes > 0 ? bytes : NAN;
}

static double last_cache_bytes(const struct naming *naming)
{
    return fmax(reported_bytes(naming, 2), reported_bytes(naming, 3));
}

static bool has_slower_behind(const struct naming *naming, const struct level *level)
{
    return naming->slowest >= CACHE_GAIN * level_latency(level);
}

static const struct level *level_before(const struct naming *naming, const struct level *level)
{
    return level == naming->levels->level ? NULL : level - 1;
}

static bool is_last(const struct naming *naming, const struct level *level)
{
    return level == &naming->levels->level[naming->levels->count - 1];
}

/* Numbers the name from its second use on. */
static void give(const struct naming *naming, struct level *level, enum level_kind kind,
                 const char *name)
{
    level->kind = kind;
    snprintf(level->name, sizeof level->name, "%.20s", name);
    char number = '2';
    for (const struct level *other = naming->levels->level; other < level; other++)
        if (strcmp(other->name, level->name) == 0)
            snprintf(level->name, sizeof level->name, "%.20s-%c", name, number++);
}

static void give_cache(struct naming *naming, struct level *level, int cache)
{
    give(naming, level, LEVEL_CACHE, (char[]){'L', (char)('0' + cache), '\0'});
    level->reported_bytes = reported_bytes(naming, cache);
    naming->cache = cache;
}

static void give_unsure(const struct naming *naming, struct level *level)
{
    char name[] = "beyond-L0";
    name[sizeof name - 2] = (char)('0' + naming->cache);
    give(naming, level, LEVEL_UNSURE, naming->cache ? name : "plateau");
}

static bool is_l1(const struct naming *naming, const struct level *level)
{
    double end = held_bytes(naming, level->last);
    if (level_before(naming, level) || end > LARGEST_L1_BYTES || naming->curve->bypasses_l1)
        return false;
    if (naming->is_cpu && !isnan(reported_bytes(naming, 1)))
        return sqrt(held_bytes(naming, level->first) * end) <= reported_bytes(naming, 1);
    if (naming->is_cpu)
        return is_below(naming, level, SLOWEST_CPU_L1) ||
               held_bytes(naming, level->first) <= 16 * KIB;
    return is_below(naming, level, FASTEST_GPU_L2) ||
           (end <= LARGEST_L1_BYTES / 3 && has_slower_behind(naming, level));
}

static bool is_dram(const struct naming *naming, const struct level *level)
{
    double end = held_bytes(naming, level->last);
    const struct level *before = level_before(naming, level);
    if (is_below(naming, level, FASTEST_GPU_L1)) /* a prefetcher hides it */
        return false;
    if (!isnan(last_cache_bytes(naming))) {
        /* A CPU's DRAM keeps rising as translation misses grow, and so leaves its plateau early. */
        if (naming->is_cpu && is_last(naming, level) && !has_slower_behind(naming, level))
            end = held_bytes(naming, naming->curve->count - 1);
        return end >= 1.99 * last_cache_bytes(naming);
    }
    if (end >= LARGEST_CACHE_BYTES)
        return true;
    if (!before || naming->cache < 2 || has_slower_behind(naming, level))
        return false;
    if (naming->cache == 2 && is_below(naming, level, FASTEST_DRAM))
        return false;
    double past = before->kind == LEVEL_MIXED || naming->cache > 2 ? 2 : 4;
    return end >= SMALLEST_DRAM_BYTES && end >= past * held_bytes(naming, before->last);
}

static bool is_mixed(const struct naming *naming, const struct level *level)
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
    return start <= 2 * LARGEST_L1_BYTES || has_slower_behind(naming, level);
}

/* Which cache of a CPU holds the middle of the plateau, by the system's sizes; 0 for none. */
static int reported_cache(const struct naming *naming, const struct level *level)
{
    double middle = sqrt(held_bytes(naming, level->first) * held_bytes(naming, level->last));
    for (int cache = 1; cache <= 3; cache++)
        if (middle <= reported_bytes(naming, cache))
            return cache;
    return 0;
}

/* The number of the cache that this plateau is, past L1; 0 if that cannot be told. */
static int find_cache(const struct naming *naming, const struct level *level)
{
    bool is_left = has_slower_behind(naming, level) || !is_last(naming, level);
    if (naming->is_cpu && !isnan(last_cache_bytes(naming))) {
        /* Others share the last cache, so DRAM may begin well inside its size. */
        int cache = reported_cache(naming, level);
        bool is_fast = is_below(naming, level, FASTEST_DRAM) || has_slower_behind(naming, level);
        return cache > naming->cache && is_fast ? cache : 0;
    }
    if (naming->cache < 2 && naming->is_cpu)
        return held_bytes(naming, level->first) <= LARGEST_L1_BYTES / 2 ? 2 : 0;
    if (naming->cache < 2)
        return is_gpu_l2(naming, level) ? 2 : 0;
    return is_left && isnan(last_cache_bytes(naming)) ? naming->cache + 1 : 0;
}

static void name_hierarchy(struct naming *naming, struct level *level)
{
    const struct level *before = level_before(naming, level);
    int cache = find_cache(naming, level);
    if (before && (before->kind == LEVEL_MEMORY || before->kind == LEVEL_SLOWER)) {
        give(naming, level, LEVEL_SLOWER, "DRAM-slow");
    } else if (!naming->is_cpu && is_mixed(naming, level)) {
        give(naming, level, LEVEL_MIXED, "L2-mixed");
        naming->cache = 2;
    } else if (is_dram(naming, level)) {
        give(naming, level, LEVEL_MEMORY, "DRAM");
    } else if (cache) {
        give_cache(naming, level, cache);
    } else {
        give_unsure(naming, level);
    }
}

/* Host and peer memory may be cached in the GPU's L2 on the way. */
static void name_remote(struct naming *naming, struct level *level)
{
    if (naming->cache < 2 && naming->slowest >= 2 * level_latency(level) &&
        held_bytes(naming, level->last) <= reported_bytes(naming, 2))
        give_cache(naming, level, 2);
    else
        give(naming, level, LEVEL_MEMORY, naming->curve->memory);
}

static void name_level(struct naming *naming, struct level *level)
{
    const char *memory = naming->curve->memory;
    if (strcmp(memory, "shared") == 0 || strcmp(memory, "cluster") == 0)
        give(naming, level, LEVEL_MEMORY, memory);
    else if (strcmp(memory, "constant") == 0)
        give(naming, level, LEVEL_CACHE, memory);
    else if (naming->curve->is_evicted)
        give(naming, level, LEVEL_UNNAMED, "after-evict");
    else if (is_l1(naming, level))
        give_cache(naming, level, 1);
    else if (naming->curve->is_blended)
        give(naming, level, LEVEL_UNNAMED, "sequential");
    else if (!naming->is_cpu &&
             (strncmp(memory, "host", 4) == 0 || strncmp(memory, "peer", 4) == 0))
        name_remote(naming, level);
    else
        name_hierarchy(naming, level);
}

/* With small pages, translation adds a step inside a private cache. */
static bool is_inner_step(const struct naming *naming, const struct level *level)
{
    return naming->is_cpu && naming->cache > 0 && reported_cache(naming, level) == naming->cache &&
           !isnan(reported_bytes(naming, naming->cache + 1)) &&
           level_latency(level) < 2.2 * level_latency(level - 1);
}

/* A pause on the way up. Were it counted, every cache after it would get the wrong number. */
static bool is_ledge(const struct naming *naming, const struct level *level)
{
    return level_before(naming, level) && !is_last(naming, level) && !is_mixed(naming, level) &&
           held_bytes(naming, level->last) < SHORTEST_CACHE * held_bytes(naming, level->first);
}

void level_names_give(const struct curve *curve, bool is_cpu, double slowest, struct levels *levels)
{
    struct naming naming = {curve, levels, is_cpu, slowest, 0};
    for (size_t i = 0; i < levels->count;) {
        struct level *level = &levels->level[i];
        if (is_inner_step(&naming, level) || is_ledge(&naming, level)) {
            memmove(level, level + 1, (--levels->count - i) * sizeof *level);
            continue;
        }
        name_level(&naming, level);
        i++;
    }
}
