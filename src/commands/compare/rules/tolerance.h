/* The rules that turn a difference into same, different or inconclusive. */
#pragma once

#include "estimate.h"

#include "fleet_outliers.h"

/* What a recording is held against: the baseline, or the middle of its fleet. */
struct yardstick {
    struct estimate estimate;
    struct fleet_limits scatter;
    double tolerance_pct;
    bool is_other_model;
    bool is_lone; /* only one member knows its value, and cannot vouch for itself */
};

/* False where a side lacks the mode, the unit or the edge, which is no fault. */
bool judge_applies(struct estimate own, const struct yardstick *yardstick);
/* Fills the numbers and the outcome of a check whose quantity is set. */
void judge_check(struct check *check, struct estimate own, const struct yardstick *yardstick);
/* Lays a latency's difference to the clock, where the clock can account for it. */
void judge_clock_effect(struct check *latency, const struct check *clock);
