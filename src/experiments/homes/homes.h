/* Which partition of L2 is each line's home. A load leaves a copy in its own SM's partition, but an
 * atomic goes to the home every time, and so is faster from an SM that is attached to it. */
#pragma once

#include "analysis/home_rule.h"
#include "atomic_times.h"

enum homes_verdict {
    HOMES_RULE,
    HOMES_NO_RULE,
    HOMES_ONE_PARTITION,
    /* The rest are inconclusive. */
    HOMES_DISTURBED,
    HOMES_UNCLEAR_PARTITIONS,
    HOMES_MANY_PARTITIONS,
    HOMES_ALIKE, /* the times of atomics do not tell the lines apart */
};

struct homes {
    enum homes_verdict verdict;
    struct atomic_times times;
    int partitions[2]; /* of its SMs, as partition_find numbers them */
    int *sides;        /* for each line, which of those is its home, or HOME_UNKNOWN */
    double floor_pct;  /* from point_floor_pct; added to every interval */
    /* Set only for HOMES_RULE and HOMES_NO_RULE. For HOMES_ONE_PARTITION, only `near` is. */
    struct home_rule rule;
    struct stats near, far; /* of the stretches' means, in cycles */
};

/* Neighbouring lines of one stretch that have the same home. */
struct home_run {
    size_t first_line, lines;
    int side;
    size_t predicted_lines; /* if there is a rule */
    struct point points[2]; /* from each SM */
};

/* Free the homes also if this fails. */
bool homes_find(struct homes *homes, struct measure_context *context);
void homes_free(struct homes *homes);
struct home_run homes_run_from(const struct homes *homes, size_t first_line);
double homes_ci95_pct(const struct homes *homes, const struct stats *cycles);
