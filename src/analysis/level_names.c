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
static const struct bound SLOWEST_CPU_CACHE = {300, 100};
static const double LARGEST_L1_BYTES = MIB;
static const double SMALLEST_L2_BYTES = 512 * KIB; /* of a GPU */
static const double SMALLEST_DRAM_BYTES = 16 * MIB;
static const double LARGEST_CACHE_BYTES = 500 * MIB;

/* L2-mixed ends at twice the size at which L2 does, give or take a coarse grid. */
static const double MIXED_LEAST = 1.55;
static const double MIXED_MOST = 4;
/* Each cache is at least twice as large as the one before, so its plateau spans this factor. */
static const double SHORTEST_CACHE = 1.6;
/* The level behind a cache is at least this much slower. Address translation adds less to a GPU's
 * DRAM, but it can nearly double the latency of a CPU's. */
static const double CACHE_GAIN = 1.45;
static const double SURE_CPU_CACHE_GAIN = 2;

struct naming {
    const struct curve *curve;
    struct levels *levels;
    bool is_cpu;
    struct range_end end;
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
    return naming->end.before_last >= CACHE_GAIN * level_latency(level);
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

/* An edge can climb in stairs, and a narrow range may start or end on one. At its start, only a
 * plateau that is truly flat is taken for a cache. */
static bool may_be_stair(const struct naming *naming, const struct level *level)
{
    const struct level *before = level_before(naming, level);
    if (before)
        return held_bytes(naming, naming->curve->count - 1) <
               1.4 * held_bytes(naming, before->last);
    size_t flat = 0;
    for (size_t i = level->first; i <= level->last; i++)
        flat += fabs(curve_latency(&naming->curve->points[i]) / level_latency(level) - 1) < 0.004;
    return held_bytes(naming, level->last) < 1.1 * held_bytes(naming, 0) &&
           4 * flat < 3 * (level->last - level->first + 1);
}

static void give_unsure(const struct naming *naming, struct level *level)
{
    char name[] = "beyond-L0";
    name[sizeof name - 2] = (char)('0' + naming->cache);
    give(naming, level, LEVEL_UNSURE, naming->cache ? name : "plateau");
    if (may_be_stair(naming, level))
        level->name_doubt = NAME_IN_ZOOM;
    else if (!naming->cache)
        level->name_doubt = NAME_STARTS_LATE;
    else if (is_last(naming, level) && !has_slower_behind(naming, level))
        level->name_doubt = NAME_ENDS_EARLY;
    else
        level->name_doubt = NAME_AMBIGUOUS;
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

/* Without reported sizes: whether the plateau goes on well past the last cache that was found. */
static bool outlasts_caches(const struct naming *naming, const struct level *level, double end)
{
    const struct level *before = level_before(naming, level);
    double past = naming->cache > 2 || (before && before->kind == LEVEL_MIXED) ? 2 : 4;
    return before && end >= SMALLEST_DRAM_BYTES && end >= past * held_bytes(naming, before->last);
}

/* A driver reports only L2, and some GPUs have a cache behind it. Those with L2-mixed do not. */
static bool is_unlisted_gpu_cache(const struct naming *naming, const struct level *level)
{
    return naming->cache == 2 && level[-1].kind == LEVEL_CACHE && !is_last(naming, level) &&
           level_latency(level + 1) >= CACHE_GAIN * level_latency(level) &&
           held_bytes(naming, level->last) < LARGEST_CACHE_BYTES;
}

static bool is_gpu_dram(const struct naming *naming, const struct level *level)
{
    double end = held_bytes(naming, level->last);
    if (!isnan(last_cache_bytes(naming)))
        return end >= 1.99 * last_cache_bytes(naming) && !is_unlisted_gpu_cache(naming, level);
    return end >= LARGEST_CACHE_BYTES || (naming->cache >= 2 && !has_slower_behind(naming, level) &&
                                          outlasts_caches(naming, level, end));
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
    return start <= (naming->cache == 1 ? 2 * LARGEST_L1_BYTES : SMALLEST_L2_BYTES) ||
           has_slower_behind(naming, level);
}

/* The number of the GPU's cache that this plateau is, past L1; 0 if that cannot be told. */
static int find_gpu_cache(const struct naming *naming, const struct level *level)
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

/* Which cache of a CPU holds the middle of the plateau, by the system's sizes; 0 for none. */
static int reported_cache(const struct naming *naming, const struct level *level)
{
    double middle = sqrt(held_bytes(naming, level->first) * held_bytes(naming, level->last));
    for (int cache = 1; cache <= 3; cache++)
        if (middle <= reported_bytes(naming, cache))
            return cache;
    return 0;
}

/* How many times slower than the plateau's end the range ends. */
static double gain_behind(const struct naming *naming, const struct level *level)
{
    double top = curve_latency(&naming->curve->points[level->last]);
    return naming->end.last / fmax(top, level_latency(level));
}

/* Whether the curve itself shows a CPU's plateau to be a cache, whatever the system lists. The
 * closer its latency is to DRAM's, the more evidence that takes. */
static bool is_left_like_a_cache(const struct naming *naming, const struct level *level)
{
    double end = held_bytes(naming, level->last);
    double gain = gain_behind(naming, level);
    if (end >= LARGEST_CACHE_BYTES)
        return false;
    if (is_below(naming, level, FASTEST_DRAM))
        return gain >= CACHE_GAIN || !is_last(naming, level);
    bool has_begun_to_rise = naming->end.before_last >= 1.1 * level_latency(level);
    return gain >= SURE_CPU_CACHE_GAIN && has_begun_to_rise &&
           (is_below(naming, level, SLOWEST_CPU_CACHE) || end <= LARGEST_L1_BYTES);
}

static bool is_cpu_dram(const struct naming *naming, const struct level *level)
{
    bool is_slow = !is_below(naming, level, SLOWEST_CPU_CACHE);
    bool is_fast = is_below(naming, level, FASTEST_DRAM);
    double gain = gain_behind(naming, level);
    double end = held_bytes(naming, level->last);
    if (is_left_like_a_cache(naming, level))
        return false;
    if (end >= LARGEST_CACHE_BYTES && !(end <= last_cache_bytes(naming)))
        return true;
    /* A CPU's DRAM keeps rising as translation misses grow, and so leaves its plateau early. */
    if (is_slow ||
        (is_last(naming, level) && gain < CACHE_GAIN && !isnan(last_cache_bytes(naming))))
        end = held_bytes(naming, naming->curve->count - 1);
    if (!isnan(last_cache_bytes(naming)))
        return end >= 1.99 * last_cache_bytes(naming) && (is_slow || gain < SURE_CPU_CACHE_GAIN) &&
               !(is_fast && isnan(reported_bytes(naming, 3)));
    return naming->cache > 0 && (is_slow || gain < CACHE_GAIN) && !(is_fast && naming->cache < 3) &&
           outlasts_caches(naming, level, end);
}

/* The number of the CPU's cache that this plateau is, past L1; 0 if that cannot be told. */
static int find_cpu_cache(const struct naming *naming, const struct level *level)
{
    bool is_left = is_left_like_a_cache(naming, level);
    bool is_fast = is_below(naming, level, FASTEST_DRAM);
    if (isnan(last_cache_bytes(naming))) {
        if (naming->cache < 2 && held_bytes(naming, level->first) <= LARGEST_L1_BYTES / 2)
            return is_left || is_fast ? 2 : 0;
        return is_left && naming->cache > 0 ? naming->cache + 1 : 0;
    }
    /* Others share the last cache, so DRAM may begin well inside its size. */
    int listed = reported_cache(naming, level);
    if (listed > naming->cache)
        return is_fast || has_slower_behind(naming, level) ? listed : 0;
    if (!is_left || listed == 3)
        return 0;
    int last_listed = listed ? 0 : isnan(reported_bytes(naming, 3)) ? 2 : 3;
    return 1 + (naming->cache > last_listed ? naming->cache : last_listed);
}

static bool is_dram(const struct naming *naming, const struct level *level)
{
    if (is_below(naming, level, FASTEST_GPU_L1)) /* only a prefetcher makes DRAM look this fast */
        return false;
    return naming->is_cpu ? is_cpu_dram(naming, level) : is_gpu_dram(naming, level);
}

static void name_hierarchy(struct naming *naming, struct level *level)
{
    const struct level *before = level_before(naming, level);
    int cache = naming->is_cpu ? find_cpu_cache(naming, level) : find_gpu_cache(naming, level);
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
    if (naming->cache < 2 && naming->end.before_last >= 2 * level_latency(level) &&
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
    else if (may_be_stair(naming, level))
        give_unsure(naming, level);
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

/* With small pages, address translation adds a step within the reported size of L1 or L2. */
static bool is_inner_step(const struct naming *naming, const struct level *level)
{
    return naming->is_cpu && naming->cache > 0 && reported_cache(naming, level) == naming->cache &&
           !isnan(reported_bytes(naming, naming->cache + 1)) &&
           level_latency(level) < 2.2 * level_latency(level - 1);
}

/* A short pause in a climb. Counted as a level, it would give every later cache a wrong number. */
static bool is_ledge(const struct naming *naming, const struct level *level)
{
    return level_before(naming, level) && !is_last(naming, level) && !is_mixed(naming, level) &&
           held_bytes(naming, level->last) < SHORTEST_CACHE * held_bytes(naming, level->first);
}

void level_names_give(const struct curve *curve, bool is_cpu, struct range_end end,
                      struct levels *levels)
{
    struct naming naming = {curve, levels, is_cpu, end, 0};
    for (size_t i = 0; i < levels->count;) {
        struct level *level = &levels->level[i];
        bool is_inner = is_inner_step(&naming, level);
        if (is_inner)
            level[-1].last = level->last;
        if (is_inner || is_ledge(&naming, level)) {
            memmove(level, level + 1, (--levels->count - i) * sizeof *level);
            continue;
        }
        name_level(&naming, level);
        i++;
    }
}
