#include "trials.h"

#include "base/units.h"

#include <math.h>

#define DISAGREE_PCT 2.0 /* two rounds that differ by more get a third */
#define HANDICAP_PCT                                                                               \
    0.15 /* for a step up in the set-aside, a group or streams: ties go to the simpler */
enum { PIN_HANDICAPS = 4 }; /* a pin costs other work, and must be undone before it */

struct tune_choice trials_choice(const struct tune_space *space, uint32_t buffers, size_t set_aside,
                                 double fill, bool is_spread)
{
    uint64_t set_aside_bytes = space->set_asides[set_aside], all = tune_bytes_of(space, buffers);
    uint64_t bytes = min_u64(all, (uint64_t)(fill * (double)set_aside_bytes) / KIB * KIB);
    return (struct tune_choice){buffers, is_spread && bytes < all, bytes, set_aside_bytes, 0, 0};
}

size_t trials_set_aside_for(const struct tune_space *space, uint64_t bytes)
{
    size_t at = 0;
    while (at + 1 < space->set_aside_count && space->set_asides[at] < bytes)
        at++;
    return at;
}

static bool goes_on(const struct trials *trials)
{
    return !trials->rounds.has_stopped && tune_rounds_spent(&trials->rounds) < trials->most_spent;
}

struct tune_trial *trials_try(struct trials *trials, struct tune_choice choice)
{
    struct tune_outcome *outcome = trials->outcome;
    for (size_t i = 0; i < outcome->trial_count; i++)
        if (tune_is_same_choice(&outcome->trials[i].choice, &choice))
            return &outcome->trials[i];
    if (!goes_on(trials) || outcome->trial_count == TUNE_MAX_TRIALS ||
        (choice.pinned_bytes == 0 && (choice.buffers || !choice.streams)))
        return NULL;
    struct tune_trial *trial = &outcome->trials[outcome->trial_count++];
    *trial = (struct tune_trial){.choice = choice};
    tune_rounds_add_up_to(&trials->rounds, trial, 2);
    if (fabsf(trial->change.rounds_pct[0] - trial->change.rounds_pct[1]) > DISAGREE_PCT)
        tune_rounds_add(&trials->rounds, trial);
    return trial;
}

void trials_rank(const double *scores, size_t count, size_t *order)
{
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && scores[order[at - 1]] > scores[i]; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
}

struct tune_trial *trials_in_place(const struct trials *trials, size_t place)
{
    struct tune_outcome *outcome = trials->outcome;
    double scores[TUNE_MAX_TRIALS];
    size_t order[TUNE_MAX_TRIALS];
    for (size_t i = 0; i < outcome->trial_count; i++) {
        const struct tune_trial *trial = &outcome->trials[i];
        size_t handicaps = trials_set_aside_for(trials->space, trial->choice.set_aside_bytes) +
                           tune_is_group(trial->choice.buffers) + (trial->choice.streams != 0);
        handicaps += trial->choice.buffers ? PIN_HANDICAPS : 0;
        scores[i] = trial->change.pct + HANDICAP_PCT * (double)handicaps;
    }
    trials_rank(scores, outcome->trial_count, order);
    return place < outcome->trial_count ? &outcome->trials[order[place]] : NULL;
}

void trials_hold_finals(struct trials *trials, size_t places, size_t rounds)
{
    size_t budget = 2 * places * rounds;
    for (size_t place = 0; place < places && budget > 0 && goes_on(trials);) {
        struct tune_trial *trial = trials_in_place(trials, place++);
        if (trial && trial->change.rounds < rounds) {
            tune_rounds_add(&trials->rounds, trial);
            place = 0;
            budget--;
        }
    }
}
