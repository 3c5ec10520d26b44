/* Tells a CPU's caches from DRAM, and both from steps of address translation. */
#include "naming.h"

/* Which cache of a CPU holds the middle of the plateau, by the system's sizes; 0 for none. */
static int reported_cache(const struct naming *naming, const struct level *level)
{
    double middle = sqrt(held_bytes(naming, level->first) * held_bytes(naming, level->last));
    for (int cache = 1; cache <= 3; cache++)
        if (middle <= reported_bytes(naming, cache))
            return cache;
    return 0;
}

/* The latency at the end of the range, over that at the end of this plateau. */
static double gain_behind(const struct naming *naming, const struct level *level)
{
    double top = curve_latency(&naming->curve->points[level->last]);
    return naming->end.last / fmax(top, level_latency(level));
}

/* Whether latency rises enough after this plateau to show that it is a cache, whatever the system
 * lists. The closer its latency is to DRAM's, the larger the rise must be. */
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

bool cpu_names_is_dram(const struct naming *naming, const struct level *level)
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

int cpu_names_find_cache(const struct naming *naming, const struct level *level)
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

bool cpu_names_is_inner_step(const struct naming *naming, const struct level *level)
{
    return naming->is_cpu && naming->cache > 0 && reported_cache(naming, level) == naming->cache &&
           !isnan(reported_bytes(naming, naming->cache + 1)) &&
           level_latency(level) < 2.2 * level_latency(level - 1);
}
