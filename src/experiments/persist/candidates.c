#include "candidates.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"

#include <math.h>

/* The most values of the set-aside or the ratio that are tried, where the GPU has finer steps. */
enum { MOST_STEPS = 16 };
enum { FINALISTS = 4 };

/* Many settings lie within the noise of each other. A handicap is added to each one's time, so that
 * the simplest wins in every run. It also keeps the set-aside near its default, since a larger one
 * slows other kernels' writes. */
#define STORES_HANDICAP_PCT 0.25
#define WINDOW_HANDICAP_PCT 0.75
#define SET_ASIDE_HANDICAP_PCT 1.0 /* for any other than the default */
#define STEP_HANDICAP_PCT 0.25     /* and for each step away from that */
#define LENGTH_HANDICAP_PCT 1.0    /* unless the window just fills USUAL_FILL, or covers all */
#define RATIO_HANDICAP_PCT 1.5
#define USUAL_FILL 0.9

const char *advice_reuse_name(size_t index)
{
    static const char *const names[REUSES] = {"cyclic", "random", "update", "atomic"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const char *advice_strategy_name(enum strategy strategy)
{
    static const char *const names[] = {"none", "stream-loads", "stream-all", "recipe", "window"};
    return names[strategy];
}

const char *advice_effect_name(enum effect effect)
{
    static const char *const names[] = {"inconclusive", "helps", "no difference", "hurts"};
    return names[effect];
}

bool advice_is_scan(enum reuse reuse)
{
    return reuse == REUSE_CYCLIC || reuse == REUSE_UPDATE;
}

static void add(struct candidates *candidates, struct setting setting, double handicap_pct)
{
    if (candidates->count < ADVICE_MAX_CANDIDATES)
        candidates->list[candidates->count++] =
            (struct candidate){.setting = setting, .handicap_pct = handicap_pct};
}

static double window_handicap_pct(const struct persistence_limits *limits, uint64_t set_aside_bytes)
{
    double distance = fabs((double)set_aside_bytes - (double)limits->default_set_aside_bytes);
    double step_bytes = fmax((double)limits->set_aside_step_bytes,
                             (double)limits->max_set_aside_bytes / MOST_STEPS);
    double steps = round(distance / step_bytes);
    return WINDOW_HANDICAP_PCT + (steps > 0 ? SET_ASIDE_HANDICAP_PCT : 0) +
           STEP_HANDICAP_PCT * steps;
}

/* A cyclic scan does best when what is pinned nearly fills the set-aside, so the ratios and
 * lengths gather there. The largest set-aside gets every ratio. */
static void add_windows(const struct persistence_limits *limits, struct setting whole,
                        struct candidates *candidates)
{
    static const double fills[] = {0.75, USUAL_FILL, 1};
    int steps = limits->ratio_steps ? limits->ratio_steps : MOST_STEPS;
    double set_aside_bytes = (double)whole.set_aside_bytes;
    double handicap_pct = window_handicap_pct(limits, whole.set_aside_bytes);
    for (int step = 1; step < steps; step++) {
        struct setting part = whole;
        double fill = (double)whole.window_bytes * step / steps / set_aside_bytes;
        /* Asks for the middle of a step, so that rounding cannot move it into the next. */
        part.hit_ratio = (limits->ratio_steps ? step - 0.5 : step) / steps;
        if (whole.set_aside_bytes == limits->max_set_aside_bytes || (fill >= 0.55 && fill <= 1.05))
            add(candidates, part, handicap_pct + RATIO_HANDICAP_PCT);
    }
    bool fits = (double)whole.window_bytes <= set_aside_bytes;
    add(candidates, whole, handicap_pct + (fits ? 0 : LENGTH_HANDICAP_PCT));
    for (size_t i = 0; i < COUNT_OF(fills); i++) {
        struct setting part = whole;
        part.window_bytes = (uint64_t)(fills[i] * set_aside_bytes) / (4 * KIB) * (4 * KIB);
        bool is_usual = !fits && fills[i] == USUAL_FILL;
        if (part.window_bytes > 0 && part.window_bytes < whole.window_bytes)
            add(candidates, part, handicap_pct + (is_usual ? 0 : LENGTH_HANDICAP_PCT));
    }
}

void advice_list(const struct persistence_limits *limits, const struct workload *workload,
                 struct candidates *candidates)
{
    candidates->count = 0;
    add(candidates, (struct setting){.strategy = STRATEGY_NONE}, 0);
    if (workload->write_share < 1)
        add(candidates, (struct setting){.strategy = STRATEGY_STREAM_LOADS}, 0);
    if (workload->write_share > 0)
        add(candidates, (struct setting){.strategy = STRATEGY_STREAM_ALL}, STORES_HANDICAP_PCT);
    if (limits->set_aside_step_bytes == 0)
        return;
    uint64_t most_bytes = limits->max_set_aside_bytes;
    uint64_t window_bytes = min_u64(workload->hot_bytes, limits->max_window_bytes);
    add(candidates,
        (struct setting){STRATEGY_RECIPE, most_bytes, window_bytes,
                         fmin((double)most_bytes / (double)window_bytes, 1)},
        window_handicap_pct(limits, most_bytes) + RATIO_HANDICAP_PCT);
    uint64_t step_bytes = limits->set_aside_step_bytes;
    step_bytes *= (most_bytes - 1) / (MOST_STEPS * step_bytes) + 1;
    /* A set-aside above both twice the window and the default would only stay unused. */
    for (uint64_t bytes = step_bytes; bytes < most_bytes; bytes += step_bytes)
        if (bytes - step_bytes < 2 * window_bytes || bytes <= limits->default_set_aside_bytes)
            add_windows(limits, (struct setting){STRATEGY_WINDOW, bytes, window_bytes, 1},
                        candidates);
    add_windows(limits, (struct setting){STRATEGY_WINDOW, most_bytes, window_bytes, 1}, candidates);
}

const struct candidate *advice_find(const struct candidates *candidates, enum strategy strategy)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->list[i].setting.strategy == strategy)
            return &candidates->list[i];
    return NULL;
}

double advice_change_pct(struct mean value, struct mean base)
{
    return 100 * (value.value / base.value - 1);
}

enum effect advice_effect(const struct score *score, const struct score *base)
{
    double change_pct = advice_change_pct(score->step_us, base->step_us);
    double ci95_pct = stats_combine(score->step_us.ci95_pct, base->step_us.ci95_pct);
    if (isnan(change_pct + ci95_pct))
        return EFFECT_UNKNOWN;
    if (fabs(change_pct) >= ADVICE_LEAST_GAIN_PCT && fabs(change_pct) > ci95_pct)
        return change_pct < 0 ? EFFECT_HELPS : EFFECT_HURTS;
    return EFFECT_NONE;
}

/* The index of the best among the finalists, or among the others; the count if there is none. */
static size_t find_best(const struct candidates *candidates, unsigned strategies, bool is_finalist)
{
    size_t best = candidates->count;
    double least_pct = INFINITY;
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate *one = &candidates->list[i];
        double cost_pct = advice_change_pct(one->score.step_us, candidates->list->score.step_us) +
                          one->handicap_pct;
        if (one->score.disturbed)
            return candidates->count;
        if (strategies & 1U << one->setting.strategy && one->is_finalist == is_finalist &&
            cost_pct < least_pct) {
            least_pct = cost_pct;
            best = i;
        }
    }
    return best;
}

void advice_shortlist(struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++)
        candidates->list[i].is_finalist = candidates->list[i].setting.strategy != STRATEGY_WINDOW;
    for (int taken = 0; taken < FINALISTS; taken++) {
        size_t best = find_best(candidates, WINDOW_STRATEGIES, false);
        if (best < candidates->count)
            candidates->list[best].is_finalist = true;
    }
}

const struct candidate *advice_choose(const struct candidates *candidates, unsigned strategies)
{
    size_t best = find_best(candidates, strategies, true);
    return best < candidates->count ? &candidates->list[best] : NULL;
}
