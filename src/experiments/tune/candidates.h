/* What a picture makes worth trying: buffers to pin, and for each kernel, buffers to stream. Pure.
 */
#pragma once

#include "decision.h"
#include "experiments/profile/allocations.h"
#include "experiments/profile/findings.h"

/* Whether the cache may give the step enough for a search. */
bool candidates_are_promising(const struct findings *findings);
/* Fills the space, but for its set-asides, and the labels' places. Buffers come in the order of
 * their allocation. Those made after `last_allocation` do not live across steps. */
void candidates_choose(const struct findings *findings, const struct allocations *allocations,
                       uint64_t last_allocation, struct decision *decision);
/* Fills the rest of the labels. */
void candidates_label(const struct allocations *allocations, struct decision *decision);
