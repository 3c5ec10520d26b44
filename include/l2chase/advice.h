/* The ways to keep hot data in L2 that are worth trying, and the choice among them. Pure. */
#ifndef L2CHASE_ADVICE_H
#define L2CHASE_ADVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum reuse { REUSE_CYCLIC, REUSE_RANDOM };
enum strategy { STRATEGY_NONE, STRATEGY_STREAM_LOADS, STRATEGY_RECIPE, STRATEGY_WINDOW };

/* What a GPU's persistence can be set to. All zero if it has none. */
struct dials {
    uint64_t set_aside_step_bytes, max_set_aside_bytes, max_window_bytes;
    int ratio_steps; /* 0 if the share that is pinned follows the ratio smoothly */
};

struct setting {
    enum strategy strategy;
    uint64_t set_aside_bytes, window_bytes; /* no window: both 0 */
    double hit_ratio;
};

struct mean {
    double value, ci95_pct;
};

/* What is not known is NAN. */
struct score {
    struct mean latency_cycles, kernel_us, neighbour_cycles;
    double kept_share;
    bool disturbed;
};

struct candidate {
    struct setting setting;
    struct score score;
};

enum { ADVICE_MAX_CANDIDATES = 512, ADVICE_TIE_PCT = 2 };

struct candidates {
    enum reuse reuse;
    struct candidate list[ADVICE_MAX_CANDIDATES]; /* the first does nothing */
    size_t count;
};

enum effect { EFFECT_UNKNOWN, EFFECT_HELPS, EFFECT_NONE, EFFECT_HURTS };

const char *advice_reuse_name(size_t index); /* NULL after the last */
const char *advice_strategy_name(enum strategy strategy);
const char *advice_effect_name(enum effect effect);

void advice_list(const struct dials *dials, uint64_t hot_bytes, struct candidates *candidates);
/* The first of that strategy; NULL if there is none. */
const struct candidate *advice_find(const struct candidates *candidates, enum strategy strategy);

/* A cyclic scan is judged by its latency, and random look-ups by the time of a whole kernel. */
struct mean advice_cost(const struct score *score, enum reuse reuse);
double advice_change_pct(const struct score *score, const struct score *base, enum reuse reuse);
enum effect advice_effect(const struct score *score, const struct score *base, enum reuse reuse);

#define EVERY_STRATEGY (~0U)
#define WINDOW_STRATEGIES (1U << STRATEGY_RECIPE | 1U << STRATEGY_WINDOW)
/* Of the candidates with these strategies that tie with the fastest of them, the one that takes
 * least from others. NULL if there is none, or if any candidate was disturbed. */
const struct candidate *advice_choose(const struct candidates *candidates, unsigned strategies);

#endif
