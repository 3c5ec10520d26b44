/* The stages: each buffer alone, groups of the best, the set-aside and the amount for the leaders,
 * finals among the fastest trials, and fresh rounds for the winner. */
#include "search.h"

#include "base/macros.h"
#include "base/stats.h"
#include "base/units.h"

#include <math.h>

#define USUAL_FILL 0.9   /* of the set-aside */
#define DISAGREE_PCT 2.0 /* two rounds that differ by more get a third */
#define HANDICAP_PCT                                                                               \
    0.15 /* for a step up in the set-aside, or for a group: ties go to the simpler */
#define SURE_GAIN_PCT 1.0 /* that the interval of a pin must exclude */
#define PRECISE_PCT 1.0
#define VISIBLE_PCT 1.0  /* a gain that two rounds can tell from noise */
#define NEEDLESS_PCT 0.5 /* what a group may lose by leaving members out */
enum { LEADERS = 2, MOST_PRUNED = 6, PRUNE_ROUNDS = 5, FIRST_FRESH_ROUNDS = 8, RECIPE_ROUNDS = 5 };

struct search {
    const struct tune_space *space;
    struct tune_timer timer;
    struct tune_outcome *outcome;
    bool has_stopped, at_length;
    double baseline_ns; /* the latest */
};

static double time_choice(struct search *search, struct tune_choice choice)
{
    double step_ns = 1;
    search->has_stopped = search->has_stopped || !search->timer.time(search->timer.user, &choice,
                                                                     search->at_length, &step_ns);
    return step_ns;
}

static void time_baseline(struct search *search)
{
    search->baseline_ns = time_choice(search, tune_baseline(search->space));
}

static void add_round(struct search *search, struct tune_trial *trial)
{
    double before_ns = search->baseline_ns, step_ns = time_choice(search, trial->choice);
    time_baseline(search);
    change_add_round(&trial->change, before_ns, step_ns, search->baseline_ns);
}

static void add_rounds_up_to(struct search *search, struct tune_trial *trial, size_t rounds)
{
    while (trial->change.rounds < rounds)
        add_round(search, trial);
}

static struct tune_choice choose(const struct tune_space *space, uint32_t buffers, size_t set_aside,
                                 double fill, bool is_spread)
{
    uint64_t set_aside_bytes = space->set_asides[set_aside], all = tune_bytes_of(space, buffers);
    uint64_t bytes = min_u64(all, (uint64_t)(fill * (double)set_aside_bytes) / KIB * KIB);
    return (struct tune_choice){buffers, is_spread && bytes < all, bytes, set_aside_bytes};
}

/* A choice gets two or three rounds here, and more only if it leads. NULL if it cannot be tried. */
static struct tune_trial *try_choice(struct search *search, struct tune_choice choice)
{
    struct tune_outcome *outcome = search->outcome;
    struct tune_trial *trial = outcome->trials;
    while (trial < outcome->trials + outcome->trial_count &&
           !tune_is_same_choice(&trial->choice, &choice))
        trial++;
    if (trial < outcome->trials + outcome->trial_count)
        return trial;
    if (outcome->trial_count == TUNE_MAX_TRIALS || choice.pinned_bytes == 0)
        return NULL;
    outcome->trials[outcome->trial_count++] = (struct tune_trial){.choice = choice};
    add_rounds_up_to(search, trial, 2);
    if (fabsf(trial->change.rounds_pct[0] - trial->change.rounds_pct[1]) > DISAGREE_PCT)
        add_round(search, trial);
    return trial;
}

/* The first set-aside of at least this size; else the largest. */
static size_t set_aside_for(const struct tune_space *space, uint64_t bytes)
{
    size_t at = 0;
    while (at + 1 < space->set_aside_count && space->set_asides[at] < bytes)
        at++;
    return at;
}

static double score(const struct tune_space *space, const struct tune_trial *trial)
{
    size_t handicaps = set_aside_for(space, trial->choice.set_aside_bytes) +
                       (__builtin_popcount(trial->choice.buffers) > 1 ? 2 : 0);
    return trial->change.pct + HANDICAP_PCT * (double)handicaps;
}

/* The indices of `count` scores, lowest first. Ties keep their order. */
static void rank(const double *scores, size_t count, size_t *order)
{
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && scores[order[at - 1]] > scores[i]; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
}

/* The trial that is in this place, counted from 0; NULL past the last. */
static struct tune_trial *in_place(const struct search *search, size_t place)
{
    struct tune_outcome *outcome = search->outcome;
    double scores[TUNE_MAX_TRIALS];
    size_t order[TUNE_MAX_TRIALS];
    for (size_t i = 0; i < outcome->trial_count; i++)
        scores[i] = score(search->space, &outcome->trials[i]);
    rank(scores, outcome->trial_count, order);
    return place < outcome->trial_count ? &outcome->trials[order[place]] : NULL;
}

/* Gives rounds to whichever trials lead, until the first `places` all have `rounds`. */
static void hold_finals(struct search *search, size_t places, size_t rounds)
{
    size_t budget = 3 * places * rounds;
    for (size_t place = 0; place < places && budget > 0 && !search->has_stopped;) {
        struct tune_trial *trial = in_place(search, place++);
        if (trial && trial->change.rounds < rounds) {
            add_round(search, trial);
            place = 0;
            budget--;
        }
    }
}

/* A small set-aside shows what the buffers are worth at little cost to writes, and a large one what
 * they gain when more of them is held. The result is lowest for the buffers that a group should
 * take first: those with a visible gain, by their gain for each byte, then those that are in use.
 */
static double screen(struct search *search, uint32_t buffers)
{
    const struct tune_space *space = search->space;
    uint64_t needed = (uint64_t)((double)tune_bytes_of(space, buffers) / USUAL_FILL);
    size_t small = set_aside_for(space, space->l2_bytes / 8);
    size_t large = set_aside_for(space, min_u64(needed, space->l2_bytes / 2));
    const struct tune_trial *first =
        try_choice(search, choose(space, buffers, small, USUAL_FILL, false));
    if (large > small)
        try_choice(search, choose(space, buffers, large, USUAL_FILL, false));
    if (!first)
        return INFINITY;
    if (first->change.pct <= -VISIBLE_PCT)
        return first->change.pct / (double)first->choice.pinned_bytes;
    return first->change.pct + (buffers & space->unseen ? 2 : 1) * VISIBLE_PCT;
}

/* Groups grow until they hold far more than fits. `order` is that in which they took the buffers.
 */
static void screen_buffers_and_groups(struct search *search, size_t *order)
{
    const struct tune_space *space = search->space;
    double worth[TUNE_MAX_BUFFERS];
    for (size_t i = 0; i < space->buffer_count; i++)
        worth[i] = screen(search, 1U << i);
    rank(worth, space->buffer_count, order);
    uint32_t group = 0;
    for (size_t size = 1, next = 2; size <= space->buffer_count; size++) {
        group |= 1U << order[size - 1];
        bool is_last = size == space->buffer_count ||
                       (size > 2 && tune_bytes_of(space, group) > space->l2_bytes);
        if (size > 1 && (size == next || is_last)) {
            screen(search, group);
            next += (size + 2) / 3;
        }
        if (is_last)
            return;
    }
}

static void try_set_asides(struct search *search, uint32_t buffers)
{
    const struct tune_space *space = search->space;
    for (size_t at = 0; at < space->set_aside_count; at++) {
        try_choice(search, choose(space, buffers, at, USUAL_FILL, false));
        try_choice(search, choose(space, buffers, at, USUAL_FILL, true));
        if (at > 0 && space->set_asides[at - 1] * 3 / 4 > tune_bytes_of(space, buffers))
            return; /* a larger one would only stand empty */
    }
}

/* More than the set-aside is tried too. Lines that are marked only once cannot displace each other
 * in every step, as those under a window do, so the excess only fills the last gaps. */
static void try_amounts(struct search *search, struct tune_choice around)
{
    static const double fills[] = {0.7, 1, 1.15, 1.35};
    const struct tune_space *space = search->space;
    size_t middle = set_aside_for(space, around.set_aside_bytes);
    for (size_t at = middle > 0 ? middle - 1 : 0; at <= middle + 1 && at < space->set_aside_count;
         at++)
        for (size_t i = 0; i < COUNT_OF(fills); i++) {
            try_choice(search, choose(space, around.buffers, at, fills[i], around.is_spread));
            if (at == middle)
                try_choice(search, choose(space, around.buffers, at, fills[i], !around.is_spread));
        }
}

static void refine_leaders(struct search *search)
{
    uint32_t leaders[LEADERS] = {0};
    size_t count = 0;
    const struct tune_trial *trial = NULL;
    for (size_t place = 0; count < LEADERS && (trial = in_place(search, place)); place++)
        if (count == 0 || leaders[count - 1] != trial->choice.buffers)
            leaders[count++] = trial->choice.buffers;
    for (size_t i = 0; i < count; i++)
        try_set_asides(search, leaders[i]);
    hold_finals(search, 3, 4);
    try_amounts(search, in_place(search, 0)->choice);
}

/* The others keep their share. */
static struct tune_choice leave_out(const struct tune_space *space, struct tune_choice choice,
                                    size_t buffer)
{
    uint64_t all = tune_bytes_of(space, choice.buffers);
    double share = (double)choice.pinned_bytes / (double)all;
    choice.buffers &= ~(1U << buffer);
    uint64_t rest = tune_bytes_of(space, choice.buffers);
    choice.pinned_bytes =
        choice.pinned_bytes == all ? rest : (uint64_t)(share * (double)rest) / KIB * KIB;
    return choice;
}

/* A buffer can ride along in a group without helping, and the user would have to look for it. */
static struct tune_choice prune(struct search *search, const size_t *order)
{
    const struct tune_space *space = search->space;
    const struct tune_trial *winner = in_place(search, 0);
    struct tune_choice best = winner->choice;
    size_t tries = 0;
    for (size_t i = space->buffer_count; i-- > 0 && tries < MOST_PRUNED;) {
        struct tune_choice without = leave_out(space, best, order[i]);
        if (without.buffers == best.buffers || !without.buffers)
            continue;
        struct tune_trial *trial = try_choice(search, without);
        tries++;
        if (trial)
            add_rounds_up_to(search, trial, PRUNE_ROUNDS);
        if (trial && trial->change.pct < winner->change.pct + NEEDLESS_PCT)
            best = without;
    }
    return best;
}

static enum tune_verdict judge(const struct change *change)
{
    if (change->pct <= -TUNE_LEAST_GAIN_PCT)
        return change->pct + change->ci95_pct < -SURE_GAIN_PCT ? TUNE_PIN : TUNE_INCONCLUSIVE;
    bool is_sure = change->pct - change->ci95_pct > -TUNE_LEAST_GAIN_PCT;
    return is_sure || change->ci95_pct <= PRECISE_PCT ? TUNE_LEAVE : TUNE_INCONCLUSIVE;
}

static void confirm(struct search *search, struct tune_trial *best)
{
    double baselines_ns[CHANGE_MAX_ROUNDS];
    search->at_length = true;
    time_baseline(search);
    for (size_t round = 0; round < CHANGE_MAX_ROUNDS; round++) {
        add_round(search, best);
        baselines_ns[round] = search->baseline_ns;
        if (round + 1 >= FIRST_FRESH_ROUNDS && best->change.ci95_pct <= PRECISE_PCT &&
            judge(&best->change) != TUNE_INCONCLUSIVE)
            break;
    }
    search->outcome->verdict = judge(&best->change);
    search->outcome->baseline_ns = stats_median(baselines_ns, best->change.rounds);
}

/* A user would try it on the buffer that gains most, or else on one that the step is seen to use.
 */
static struct tune_choice recipe_for(const struct search *search, uint32_t buffers)
{
    const struct tune_space *space = search->space;
    const struct tune_trial *trial = in_place(search, 0);
    if (trial->change.pct > -TUNE_LEAST_GAIN_PCT && tune_bytes_of(space, ~space->unseen) > 0)
        buffers = ~space->unseen;
    size_t largest = (size_t)__builtin_ctz(buffers);
    for (size_t i = largest; i < space->buffer_count; i++)
        if (buffers >> i & 1 && space->buffers[i].bytes > space->buffers[largest].bytes)
            largest = i;
    return choose(space, 1U << largest, space->set_aside_count - 1, 1, true);
}

bool tune_search(const struct tune_space *space, struct tune_timer timer,
                 struct tune_outcome *outcome)
{
    struct search search = {space, timer, outcome, .has_stopped = false};
    outcome->trial_count = 0;
    time_baseline(&search); /* tells the timer how long a step is */
    time_baseline(&search);
    size_t order[TUNE_MAX_BUFFERS];
    screen_buffers_and_groups(&search, order);
    hold_finals(&search, 4, 4);
    if (search.has_stopped)
        return false;
    refine_leaders(&search);
    hold_finals(&search, 5, 5);
    hold_finals(&search, 2, 9);
    outcome->best = (struct tune_trial){.choice = prune(&search, order)};
    outcome->recipe =
        (struct tune_trial){.choice = recipe_for(&search, outcome->best.choice.buffers)};
    add_rounds_up_to(&search, &outcome->recipe, RECIPE_ROUNDS);
    confirm(&search, &outcome->best);
    return !search.has_stopped;
}
