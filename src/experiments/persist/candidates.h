/* The ways to keep hot data in L2 that are worth trying, and the choice among them. Pure.
 *
 * Each is judged by the time of a whole step: a kernel on the hot data, then the other traffic.
 * The hot kernel alone would mislead, as a set-aside that speeds it up can slow all writes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum reuse { REUSE_CYCLIC, REUSE_RANDOM, REUSE_UPDATE, REUSE_ATOMIC, REUSES };

/* One step of the user's program. */
struct workload {
    uint64_t hot_bytes;
    enum reuse reuse;
    uint64_t lookups, lookup_bytes; /* of random and atomic reuse */
    uint64_t other_bytes;
    double write_share; /* of the other bytes */
};

enum strategy {
    STRATEGY_NONE,
    STRATEGY_STREAM_LOADS, /* .cs on the other data's loads */
    STRATEGY_STREAM_ALL,   /* and on its stores */
    /* The Programming Guide's: the largest set-aside, and the hit ratio that fills it. */
    STRATEGY_RECIPE,
    STRATEGY_WINDOW,
};

/* What a GPU's persistence can be set to. All zero if it has none. */
struct persistence_limits {
    uint64_t set_aside_step_bytes, default_set_aside_bytes, max_set_aside_bytes, max_window_bytes;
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
    struct mean step_us;
    /* These are only reported. The choice goes by step_us. */
    struct mean latency_cycles, kernel_us, neighbour_cycles;
    double kept_share;
    bool disturbed;
};

struct candidate {
    struct setting setting;
    struct score score;
    /* In percent of a step: how much faster than the plainest it must be, to be preferred. */
    double handicap_pct;
    bool is_finalist;
};

enum { ADVICE_MAX_CANDIDATES = 512, ADVICE_LEAST_GAIN_PCT = 1 };

struct candidates {
    struct candidate list[ADVICE_MAX_CANDIDATES]; /* the first is STRATEGY_NONE */
    size_t count;
};

enum effect { EFFECT_UNKNOWN, EFFECT_HELPS, EFFECT_NONE, EFFECT_HURTS };

const char *advice_reuse_name(size_t index); /* NULL after the last */
const char *advice_strategy_name(enum strategy strategy);
const char *advice_effect_name(enum effect effect);
bool advice_is_scan(enum reuse reuse);

void advice_list(const struct persistence_limits *limits, const struct workload *workload,
                 struct candidates *candidates);
/* The first of that strategy; NULL if there is none. */
const struct candidate *advice_find(const struct candidates *candidates, enum strategy strategy);

double advice_change_pct(struct mean value, struct mean base);
/* A change of the step that is under ADVICE_LEAST_GAIN_PCT, or within the noise, is none. */
enum effect advice_effect(const struct score *score, const struct score *base);

#define WINDOW_STRATEGIES (1U << STRATEGY_RECIPE | 1U << STRATEGY_WINDOW)
#define EVERY_REMEDY (~(1U << STRATEGY_NONE))

/* Marks those that could win, for a closer look: the best few windows, and all other strategies. */
void advice_shortlist(struct candidates *candidates);
/* The finalist of these strategies whose step is shortest once its handicap is added. NULL if
 * there is none, or if any candidate was disturbed. */
const struct candidate *advice_choose(const struct candidates *candidates, unsigned strategies);
