/* The candidates of a search so far, and their ranking. */
#pragma once

#include "rounds.h"

#define TRIALS_USUAL_FILL 0.9 /* of the set-aside */

struct trials {
    const struct tune_space *space;
    struct tune_outcome *outcome;
    struct tune_rounds rounds;
    double most_spent; /* from this share of the budget on, the stage starts no trial or final */
};

/* The choice that pins enough of the buffers to fill the share `fill` of
 * space->set_asides[set_aside], or all of them if they are smaller. */
struct tune_choice trials_choice(const struct tune_space *space, uint32_t buffers, size_t set_aside,
                                 double fill, bool is_spread);
/* The index of the first set-aside of at least this size; else of the largest. */
size_t trials_set_aside_for(const struct tune_space *space, uint64_t bytes);

/* Times a new choice for two or three rounds, or returns its earlier trial. NULL if it cannot be
 * tried. */
struct tune_trial *trials_try(struct trials *trials, struct tune_choice choice);
/* The trial with this rank, where 0 is the fastest; NULL past the last. */
struct tune_trial *trials_in_place(const struct trials *trials, size_t place);
/* Gives rounds to whichever trials lead, until the first `places` all have `rounds`. */
void trials_hold_finals(struct trials *trials, size_t places, size_t rounds);

/* The indices of `count` scores, lowest first. Ties keep their order. */
void trials_rank(const double *scores, size_t count, size_t *order);
