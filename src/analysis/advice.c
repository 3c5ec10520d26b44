#include "l2chase/advice.h"

#include "l2chase/fault.h"
#include "l2chase/stats.h"
#include "l2chase/units.h"

#include <math.h>

enum { MOST_STEPS = 16 }; /* of a dial that are tried, where it is finer */

const char *advice_reuse_name(size_t index)
{
    static const char *const names[] = {"cyclic", "random"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *advice_strategy_name(enum strategy strategy)
{
    static const char *const names[] = {"none", "stream-loads", "recipe", "window"};
    return names[strategy];
}

const char *advice_effect_name(enum effect effect)
{
    static const char *const names[] = {"inconclusive", "helps", "no difference", "hurts"};
    return names[effect];
}

static void add(struct candidates *candidates, struct setting setting)
{
    if (candidates->count < ADVICE_MAX_CANDIDATES)
        candidates->list[candidates->count++] = (struct candidate){.setting = setting};
}

/* A cyclic scan does best when what is pinned nearly fills the set-aside, so the ratios and
 * lengths gather there. The largest set-aside gets every ratio. */
static void add_windows(const struct dials *dials, struct setting whole,
                        struct candidates *candidates)
{
    static const double fills[] = {0.75, 0.9, 0.95, 1};
    int steps = dials->ratio_steps ? dials->ratio_steps : MOST_STEPS;
    double set_aside_bytes = (double)whole.set_aside_bytes;
    for (int step = 1; step < steps; step++) {
        struct setting part = whole;
        double fill = (double)whole.window_bytes * step / steps / set_aside_bytes;
        /* The middle of a step, which no rounding can move to the next. */
        part.hit_ratio = (dials->ratio_steps ? step - 0.5 : step) / steps;
        if (whole.set_aside_bytes == dials->max_set_aside_bytes || (fill >= 0.55 && fill <= 1.05))
            add(candidates, part);
    }
    add(candidates, whole);
    for (size_t i = 0; i < COUNT_OF(fills); i++) {
        struct setting part = whole;
        part.window_bytes = (uint64_t)(fills[i] * set_aside_bytes) / (4 * KIB) * (4 * KIB);
        if (part.window_bytes > 0 && part.window_bytes < whole.window_bytes)
            add(candidates, part);
    }
}

void advice_list(const struct dials *dials, uint64_t hot_bytes, struct candidates *candidates)
{
    candidates->count = 0;
    add(candidates, (struct setting){.strategy = STRATEGY_NONE});
    add(candidates, (struct setting){.strategy = STRATEGY_STREAM_LOADS});
    if (dials->set_aside_step_bytes == 0)
        return;
    uint64_t most_bytes = dials->max_set_aside_bytes;
    uint64_t window_bytes = units_least(hot_bytes, dials->max_window_bytes);
    add(candidates, (struct setting){STRATEGY_RECIPE, most_bytes, window_bytes,
                                     fmin((double)most_bytes / (double)window_bytes, 1)});
    uint64_t step_bytes = dials->set_aside_step_bytes;
    step_bytes *= (most_bytes - 1) / (MOST_STEPS * step_bytes) + 1;
    /* Beyond twice the window, more set-aside is only more unused. */
    for (uint64_t bytes = step_bytes; bytes < most_bytes && bytes - step_bytes < 2 * window_bytes;
         bytes += step_bytes)
        add_windows(dials, (struct setting){STRATEGY_WINDOW, bytes, window_bytes, 1}, candidates);
    add_windows(dials, (struct setting){STRATEGY_WINDOW, most_bytes, window_bytes, 1}, candidates);
}

const struct candidate *advice_find(const struct candidates *candidates, enum strategy strategy)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->list[i].setting.strategy == strategy)
            return &candidates->list[i];
    return NULL;
}

struct mean advice_cost(const struct score *score, enum reuse reuse)
{
    return reuse == REUSE_CYCLIC ? score->latency_cycles : score->kernel_us;
}

double advice_change_pct(const struct score *score, const struct score *base, enum reuse reuse)
{
    return 100 * (advice_cost(score, reuse).value / advice_cost(base, reuse).value - 1);
}

enum effect advice_effect(const struct score *score, const struct score *base, enum reuse reuse)
{
    double change_pct = advice_change_pct(score, base, reuse);
    double ci95_pct =
        stats_combine(advice_cost(score, reuse).ci95_pct, advice_cost(base, reuse).ci95_pct);
    if (fabs(change_pct) > ADVICE_TIE_PCT && fabs(change_pct) > ci95_pct)
        return change_pct < 0 ? EFFECT_HELPS : EFFECT_HURTS;
    return fabs(change_pct) + ci95_pct <= 3 * ADVICE_TIE_PCT ? EFFECT_NONE : EFFECT_UNKNOWN;
}

static double own_cost(const struct candidate *candidate, enum reuse reuse)
{
    return advice_cost(&candidate->score, reuse).value;
}

static double neighbour_cost(const struct candidate *candidate, enum reuse reuse)
{
    (void)reuse;
    return candidate->score.neighbour_cycles.value;
}

/* Leaves in the running only those that tie with the cheapest in it. */
static void keep_ties(const struct candidates *candidates, bool *running,
                      double (*cost)(const struct candidate *, enum reuse))
{
    double least = INFINITY;
    for (size_t i = 0; i < candidates->count; i++)
        if (running[i])
            least = fmin(least, cost(&candidates->list[i], candidates->reuse));
    for (size_t i = 0; i < candidates->count; i++)
        running[i] &=
            cost(&candidates->list[i], candidates->reuse) <= least * (1 + ADVICE_TIE_PCT / 100.0);
}

static bool reserves_less(const struct setting *a, const struct setting *b)
{
    return a->set_aside_bytes != b->set_aside_bytes
               ? a->set_aside_bytes < b->set_aside_bytes
               : a->hit_ratio * (double)a->window_bytes < b->hit_ratio * (double)b->window_bytes;
}

const struct candidate *advice_choose(const struct candidates *candidates, unsigned strategies)
{
    bool running[ADVICE_MAX_CANDIDATES];
    for (size_t i = 0; i < candidates->count; i++) {
        if (candidates->list[i].score.disturbed)
            return NULL;
        running[i] = strategies & 1U << candidates->list[i].setting.strategy;
    }
    keep_ties(candidates, running, own_cost);
    if (candidates->count > 0 && running[0]) /* doing nothing takes nothing */
        return candidates->list;
    keep_ties(candidates, running, neighbour_cost);
    const struct candidate *best = NULL;
    for (size_t i = 0; i < candidates->count; i++)
        if (running[i] && (!best || reserves_less(&candidates->list[i].setting, &best->setting)))
            best = &candidates->list[i];
    return best;
}
