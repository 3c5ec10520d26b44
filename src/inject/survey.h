/* A close look at a few steps before a search: which addresses their kernels get, and for how
 * long the GPU works on them. */
#pragma once

#include "buffers.h"
#include "experiments/profile/step.h"
#include "watch/arguments.h"

struct survey {
    struct uses uses;
    uint64_t allocations_before; /* later ones do not live across steps */
    uint64_t launches, due, waits;
    double waited_ns; /* NAN once it is plain that the GPU is not idle */
};

/* Call it with the GPU idle. */
void survey_begin(struct survey *survey, const struct step *step,
                  const struct allocations *allocations);
void survey_before_launch(struct survey *survey, const struct allocations *allocations,
                          const struct program_launch *launch);
void survey_after_launch(struct survey *survey, const struct program_launch *launch);

/* Fills the buffers of a decision, from those that the guest can read. */
void survey_choose_buffers(struct survey *survey, const struct allocations *allocations,
                           struct guest *guest, uint32_t context_id, struct decision *decision);
/* How long the GPU works in a step; NAN if unknown. */
double survey_busy_ns(const struct survey *survey, const struct step *step, struct guest *guest);
