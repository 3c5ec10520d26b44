/* Runs the search a timing at a time, with no thread of its own in the program.
 *
 * The search is pure, so it is run again from its start on the timings so far, until it asks for
 * one that has not been made. */
#pragma once

#include "experiments/tune/search.h"

struct replay {
    double steps_ns[TUNE_MAX_TIMINGS], spent[TUNE_MAX_TIMINGS];
    size_t count, answered;
    struct tune_choice wanted; /* what to time next */
    enum tune_length wanted_length;
};

/* `spent` is the share of the search's time that had gone when the timing ended. */
void replay_add(struct replay *replay, double step_ns, double spent);
/* True, with the outcome, if the timings are enough. */
bool replay_search(struct replay *replay, __typeof__(tune_search) *search,
                   const struct tune_space *space, struct tune_outcome *outcome);
