/* The change that a pin makes to a step's time. In each round, the step is timed with the pin
 * between two timings without it, the baselines. */
#pragma once

#include <stddef.h>

enum { CHANGE_MAX_ROUNDS = 24 };

struct change {
    size_t rounds;
    /* ci95_pct is the interval's half-width in percentage points, and NAN for a single round. */
    double pct, ci95_pct;
    float rounds_pct[CHANGE_MAX_ROUNDS];
};

/* Compares with the mean of the two baselines, which cancels a steady drift. Rounds beyond
 * CHANGE_MAX_ROUNDS are ignored. */
void change_add_round(struct change *change, double before_ns, double step_ns, double after_ns);
