/* The rules that turn a difference into same, different or inconclusive. */
#pragma once

#include "checks.h"

#include "fleet_outliers.h"

/* A CPU shares its core, caches and clock with other work, which can stay for a whole run. These
 * are the factors by which that moves a level on a busy host. */
#define BUSY_LATENCY_FACTOR 1.5
#define BUSY_CAPACITY_FACTOR 2.5
/* The most that an edge changes a latency when it moves as far as it does between healthy runs. */
#define MOVED_EDGE_FACTOR 2.5

/* What a recording is held against: the baseline, or the middle of its fleet. */
struct reference {
    struct estimate estimate;
    struct fleet_limits scatter;
    double tolerance_pct;
    bool is_baseline, is_other_model;
    bool is_lone; /* only one member knows its value, and cannot vouch for itself */
};

/* False where a side lacks the mode, the unit or the edge, which is no fault. */
bool judge_applies(struct estimate own, const struct reference *reference);
/* Fills the numbers and the outcome of a check whose quantity is set. */
void judge_check(struct check *check, struct estimate own, const struct reference *reference);
/* Marks a latency's difference as the clock's doing, where the changed clock can account for it. */
void judge_clock_effect(struct check *latency, const struct check *clock,
                        const struct reference *reference);
