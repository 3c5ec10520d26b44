/* The change in a step's time, from rounds that each lie between two baselines. */
#pragma once

#include <stddef.h>

enum { CHANGE_MAX_ROUNDS = 24 };

struct change {
    size_t rounds;
    double pct, ci95_pct; /* the interval's half-width is in points, and NAN for a single round */
    float rounds_pct[CHANGE_MAX_ROUNDS];
};

/* The mean of the two baselines cancels a steady drift. Rounds past the most are ignored. */
void change_add_round(struct change *change, double before_ns, double step_ns, double after_ns);
