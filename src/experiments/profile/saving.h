/* Estimates of what L2 could save. */
#pragma once

#include "findings.h"

/* How much longer `a` is than `b`, with the interval of that. */
struct picture_time saving_between(struct picture_time a, struct picture_time b);
/* What was measured stands for the rest if it is at least half; otherwise this is NAN. */
double saving_scale_to_whole(double whole, double measured);
/* Fills `saving_ns` of the findings and of their merged kernels, and `keepable_ns`. */
bool saving_estimate(struct findings *findings);
