#include "mode_difference.h"

#include "base/stats.h"
#include "base/units.h"
#include "clock_change.h"

#include <stdio.h>
#include <string.h>

static const double SAME_PCT = 1;
/* Sizes within this factor of a plateau's ends are left out: if the edge lies a little earlier in
 * one mode, they would show that as a difference in latency. */
static const double RIM = 1.1;
enum { MIN_INNER_PAIRS = 3 };

struct pairs {
    struct stats base, difference, cycles, ns;
    double own_interval; /* from the last pair's two rows, in the latency's unit */
};

const char *verdict_word(enum verdict verdict)
{
    static const char *const words[] = {"costs", "gains", "no difference", "inconclusive"};
    return words[verdict];
}

static void add_pair(struct pairs *pairs, const struct curve_point *base,
                     const struct curve_point *other)
{
    stats_add(&pairs->base, curve_latency(base));
    stats_add(&pairs->difference, curve_latency(other) - curve_latency(base));
    stats_add(&pairs->cycles, other->latency_cycles - base->latency_cycles);
    stats_add(&pairs->ns, other->latency_ns - base->latency_ns);
    double of_base = base->ci95_pct * curve_latency(base) / 100;
    double of_other = other->ci95_pct * curve_latency(other) / 100;
    pairs->own_interval = stats_combine(of_base, of_other);
}

/* Repeats of one size pair off in the order of their rows. Rows of two clocks are no pair. */
static struct pairs pair_up(const struct curve *base, const struct curve *other, double from_bytes,
                            double to_bytes)
{
    struct pairs pairs = {0};
    for (size_t i = 0, j = 0; i < base->count && j < other->count;) {
        double size = base->points[i].ws_bytes;
        double other_size = other->points[j].ws_bytes;
        if (size == other_size && size >= from_bytes && size <= to_bytes &&
            !clock_differs(&base->points[i], &other->points[j]))
            add_pair(&pairs, &base->points[i], &other->points[j]);
        i += size <= other_size;
        j += size >= other_size;
    }
    return pairs;
}

static enum verdict judge(double pct, double ci95_pct)
{
    if (fabs(pct) + ci95_pct <= SAME_PCT)
        return VERDICT_SAME;
    if (fabs(pct) > ci95_pct)
        return pct > 0 ? VERDICT_COSTS : VERDICT_GAINS;
    return VERDICT_INCONCLUSIVE;
}

/* NULL if there are no pairs. */
static struct difference *add_difference(struct differences *differences, const char *name,
                                         struct pairs pairs)
{
    if (pairs.base.count == 0)
        return NULL;
    double interval = pairs.base.count > 1 ? stats_ci95(&pairs.difference) : pairs.own_interval;
    struct difference *difference = &differences->at[differences->count++];
    *difference = (struct difference){.pairs = pairs.base.count,
                                      .cycles = pairs.cycles.mean,
                                      .ns = pairs.ns.mean,
                                      .pct = 100 * pairs.difference.mean / pairs.base.mean,
                                      .ci95_pct = 100 * interval / pairs.base.mean};
    difference->verdict = judge(difference->pct, difference->ci95_pct);
    snprintf(difference->level, sizeof difference->level, "%s", name);
    return difference;
}

/* The level is one of `owner`, which is either curve. Sizes below `least_bytes` are left out. */
static void compare_level(const struct curve *base, const struct curve *other,
                          const struct curve *owner, const struct level *level, double least_bytes,
                          struct differences *differences)
{
    double from_bytes = fmax(owner->points[level->first].ws_bytes, least_bytes);
    double to_bytes = owner->points[level->last].ws_bytes;
    struct pairs pairs =
        pair_up(base, other, level->first > 0 || least_bytes > 0 ? from_bytes * RIM : from_bytes,
                level->last + 1 < owner->count ? to_bytes / RIM : to_bytes);
    if (pairs.base.count < MIN_INNER_PAIRS)
        pairs = pair_up(base, other, from_bytes, to_bytes);
    struct difference *difference = add_difference(differences, level->name, pairs);
    if (difference) {
        difference->is_l1 = strcmp(level->name, "L1") == 0;
        difference->is_level = level->kind != LEVEL_UNNAMED;
    }
}

/* If the base bypasses L1 and the other mode does not, the base's first plateau also spans the
 * sizes at which the other mode hits in L1. Those sizes are compared as a level of their own.
 * Returns the size at which the other mode has left L1. */
static double compare_others_l1(const struct curve *base, const struct curve *other,
                                const struct levels *others, struct differences *differences)
{
    if (!base->bypasses_l1 || other->bypasses_l1 || others->count == 0 ||
        strcmp(others->level[0].name, "L1") != 0)
        return 0;
    compare_level(base, other, other, others->level, 0, differences);
    return others->count > 1 ? other->points[others->level[1].first].ws_bytes : INFINITY;
}

/* An atomic uses all of a partitioned L2, and a load half. Where the other mode leaves a level well
 * before the base does, the sizes between would compare two different levels. */
static struct level shared_part(const struct curve *base, struct level level,
                                const struct curve *other, const struct levels *others)
{
    for (size_t i = 0; i + 1 < others->count && level.kind != LEVEL_UNNAMED; i++) {
        double end_bytes = other->points[others->level[i].last].ws_bytes;
        if (strcmp(others->level[i].name, level.name) != 0 ||
            end_bytes * RIM >= base->points[level.last].ws_bytes ||
            end_bytes < base->points[level.first].ws_bytes)
            continue;
        while (base->points[level.last].ws_bytes > end_bytes)
            level.last--;
    }
    return level;
}

static void compare_sizes(const struct curve *base, const struct curve *other,
                          struct differences *differences)
{
    for (size_t i = 0, sizes = 0; i < base->count; i++) {
        double size = base->points[i].ws_bytes;
        if (i > 0 && size == base->points[i - 1].ws_bytes)
            continue;
        if (++sizes > LEVELS_MAX) {
            differences->count = 0;
            add_difference(differences, "all sizes", pair_up(base, other, 0, INFINITY));
            return;
        }
        add_difference(differences, units_size(size).text, pair_up(base, other, size, size));
    }
}

void mode_difference_find(const struct curve *base, const struct levels *levels,
                          const struct curve *other, struct differences *differences)
{
    differences->count = 0;
    if (base->count == 0 || other->count == 0 ||
        !isnan(base->points[0].latency_cycles) != !isnan(other->points[0].latency_cycles))
        return;
    if (levels->count == 0) {
        compare_sizes(base, other, differences);
        return;
    }
    struct levels others;
    if (!levels_find(other, &others))
        return;
    double least_bytes = compare_others_l1(base, other, &others, differences);
    for (size_t i = 0; i < levels->count; i++) {
        struct level part = shared_part(base, levels->level[i], other, &others);
        compare_level(base, other, base, &part, i == 0 ? least_bytes : 0, differences);
    }
}
