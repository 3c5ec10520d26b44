#include "level_names.h"

#include "naming.h"

#include <stdio.h>
#include <string.h>

/* Each cache is at least twice as large as the one before, so its plateau spans this factor. */
static const double SHORTEST_CACHE = 1.6;

bool level_names_is_cpu(const struct curve *curve, double fastest)
{
    return curve->is_cpu || is_faster(curve, fastest, FASTEST_GPU_L1);
}

/* Names a level. A name that is already in use gets a number, as in constant-2. */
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

/* Whether the plateau may be only a stair in the rise from one level to the next. A narrow range
 * can start or end on such a stair. At the start of the range, only a truly flat plateau is taken
 * for a cache. */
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

static bool is_dram(const struct naming *naming, const struct level *level)
{
    if (is_below(naming, level, FASTEST_GPU_L1)) /* only a prefetcher makes DRAM look this fast */
        return false;
    return naming->is_cpu ? cpu_names_is_dram(naming, level) : gpu_names_is_dram(naming, level);
}

static void name_hierarchy(struct naming *naming, struct level *level)
{
    const struct level *before = level_before(naming, level);
    int cache =
        naming->is_cpu ? cpu_names_find_cache(naming, level) : gpu_names_find_cache(naming, level);
    if (before && (before->kind == LEVEL_MEMORY || before->kind == LEVEL_SLOWER)) {
        give(naming, level, LEVEL_SLOWER, "DRAM-slow");
    } else if (!naming->is_cpu && gpu_names_is_mixed(naming, level)) {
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

/* A short pause in a climb. Counted as a level, it would give every later cache a wrong number. */
static bool is_ledge(const struct naming *naming, const struct level *level)
{
    return level_before(naming, level) && !is_last(naming, level) &&
           !gpu_names_is_mixed(naming, level) &&
           held_bytes(naming, level->last) < SHORTEST_CACHE * held_bytes(naming, level->first);
}

void level_names_give(const struct curve *curve, bool is_cpu, struct range_end end,
                      struct levels *levels)
{
    struct naming naming = {curve, levels, is_cpu, end, 0};
    for (size_t i = 0; i < levels->count;) {
        struct level *level = &levels->level[i];
        bool is_inner = cpu_names_is_inner_step(&naming, level);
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
