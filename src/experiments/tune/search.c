/* The stages of the search: streams alone; each buffer pinned alone; groups of the best buffers;
 * other set-asides and amounts for the leaders, and for the best pins with streams; finals, which
 * are more rounds for the fastest trials; and fresh rounds for the winner. If nothing gains at
 * first, in either layout, the stages that vary set-asides and amounts are left out. */
#include "search.h"

#include "base/macros.h"
#include "base/stats.h"
#include "base/units.h"
#include "streaming.h"

#include <math.h>

#define NOISE_PCT 0.7      /* of two rounds, on a quiet machine */
#define NEEDLESS_PCT 0.5   /* what a group may lose by leaving members out */
#define SURE_GAIN_PCT 1.0  /* a pin's whole interval must show more gain than this */
#define SURE_INTERVALS 1.5 /* widened so, since the rounds are judged anew after each one */
#define PRECISE_PCT 1.0
#define SCATTERED_PCT 4.0
#define PAUSE_PCT 10.0
enum { FEW_BUFFERS = 12, LEADERS = 3, MOST_PRUNED = 4, LEAST_ROUNDS = 5, LEAST_FRESH_ROUNDS = 8 };
enum { REPEATS = 200 };
/* The share of the budget at which each stage ends. The fresh rounds get the rest. */
#define STREAMS_UNTIL 0.15
#define BUFFERS_UNTIL 0.4
#define GROUPS_UNTIL 0.49
#define SET_ASIDES_UNTIL 0.56
#define BOTH_UNTIL 0.61
#define AMOUNTS_UNTIL 0.65
#define FINALS_UNTIL 0.7
#define PRUNING_UNTIL 0.74
#define SPARED 0.15       /* that the screening may take from the stages that would be left out */
#define LONGEST_NEED 0.12 /* so that their least number still fits */

static bool shows_gain(const struct trials *trials)
{
    for (size_t i = 0; i < trials->outcome->trial_count; i++)
        if (trials->outcome->trials[i].change.pct < -NOISE_PCT)
            return true;
    return false;
}

/* Tries the buffers in a small set-aside, which costs writes little, and with `also_large` in a
 * large one, which holds more of them. Returns the trial in the small one. */
static const struct tune_trial *screen(struct trials *trials, uint32_t buffers, bool also_large)
{
    const struct tune_space *space = trials->space;
    uint64_t needed = (uint64_t)((double)tune_bytes_of(space, buffers) / TRIALS_USUAL_FILL);
    size_t small = trials_set_aside_for(space, space->l2_bytes / 8);
    size_t large = trials_set_aside_for(space, min_u64(needed, space->l2_bytes / 2));
    const struct tune_trial *first =
        trials_try(trials, trials_choice(space, buffers, small, TRIALS_USUAL_FILL, false));
    if (also_large && large > small)
        trials_try(trials, trials_choice(space, buffers, large, TRIALS_USUAL_FILL, false));
    trials->outcome->was_hurried |= !first;
    return first;
}

/* Tries ever larger groups, adding buffers in this order until the group is larger than L2. */
static void screen_groups(struct trials *trials, const size_t *order)
{
    const struct tune_space *space = trials->space;
    uint32_t group = 1U << order[0];
    bool is_last = false;
    for (size_t size = 2, next = 2; !is_last && size <= space->buffer_count; size++) {
        group |= 1U << order[size - 1];
        is_last = size == space->buffer_count ||
                  (size > 2 && tune_bytes_of(space, group) > space->l2_bytes);
        if (size == next || is_last) {
            screen(trials, group, true);
            next += size / 2;
        }
    }
}

/* What is used again need not lie at a buffer's start. */
static void screen_spread(struct trials *trials)
{
    for (size_t i = 0, count = trials->outcome->trial_count; i < count; i++) {
        struct tune_choice choice = trials->outcome->trials[i].choice;
        choice.is_spread = choice.pinned_bytes < tune_bytes_of(trials->space, choice.buffers);
        trials->outcome->was_hurried |= !trials_try(trials, choice);
    }
}

/* Tries each buffer alone, and then groups. Groups are formed in two orders: by the gain per byte,
 * which finds small hot buffers, and by the whole gain, which noise affects less. `by_gain`
 * receives the second order. */
static void screen_buffers(struct trials *trials, size_t *by_gain)
{
    const struct tune_space *space = trials->space;
    const struct tune_trial *alone[TUNE_MAX_BUFFERS];
    double doubts[TUNE_MAX_BUFFERS];
    /* Where time is short or noise hides the gains, prefer large buffers. */
    for (size_t i = 0; i < space->buffer_count; i++) {
        double bytes = fmin((double)space->buffers[i].bytes / (double)space->l2_bytes, 1.0 / 6);
        doubts[i] = -0.5 - 8 * bytes;
    }
    trials_rank(doubts, space->buffer_count, by_gain);
    for (const size_t *at = by_gain; at < by_gain + space->buffer_count; at++) {
        trials->most_spent = BUFFERS_UNTIL + (shows_gain(trials) ? 0 : SPARED);
        alone[*at] = screen(trials, 1U << *at, space->buffer_count <= FEW_BUFFERS);
    }
    trials->most_spent = BUFFERS_UNTIL;
    trials_hold_finals(trials, 4, 4);
    trials->most_spent = GROUPS_UNTIL + (shows_gain(trials) ? 0 : SPARED);
    double changes[TUNE_MAX_BUFFERS], densities[TUNE_MAX_BUFFERS];
    size_t by_density[TUNE_MAX_BUFFERS] = {0};
    for (size_t i = 0; i < space->buffer_count; i++) {
        changes[i] = densities[i] = INFINITY;
        if (!alone[i])
            continue;
        double bytes = (double)alone[i]->choice.pinned_bytes;
        changes[i] = alone[i]->change.pct + NOISE_PCT * doubts[i];
        densities[i] = changes[i] < -3 * NOISE_PCT ? (alone[i]->change.pct + NOISE_PCT / 2) / bytes
                                                   : changes[i] + 3 * NOISE_PCT;
    }
    trials_rank(changes, space->buffer_count, by_gain);
    trials_rank(densities, space->buffer_count, by_density);
    screen_groups(trials, by_gain);
    screen_groups(trials, by_density);
    if (!shows_gain(trials)) {
        trials->most_spent = PRUNING_UNTIL;
        screen_spread(trials);
    }
}

static void try_with(struct trials *trials, struct tune_choice choice, uint64_t streams)
{
    choice.streams = streams;
    trials_try(trials, choice);
}

static void try_set_asides(struct trials *trials, uint32_t buffers, bool also_spread,
                           uint64_t streams)
{
    const struct tune_space *space = trials->space;
    for (size_t at = 0; at < space->set_aside_count; at++) {
        try_with(trials, trials_choice(space, buffers, at, TRIALS_USUAL_FILL, false), streams);
        if (also_spread)
            try_with(trials, trials_choice(space, buffers, at, TRIALS_USUAL_FILL, true), streams);
        if (at > 0 && space->set_asides[at - 1] * 3 / 4 > tune_bytes_of(space, buffers))
            return; /* a larger one would only stand empty */
    }
}

/* NULL if there is none. */
static const struct tune_trial *best_pin(const struct trials *trials)
{
    const struct tune_trial *trial = NULL;
    for (size_t place = 0; (trial = trials_in_place(trials, place)) && !trial->choice.buffers;)
        place++;
    return trial;
}

/* Pinned lines stay under a streaming window, so a buffer that is too large can have its start
 * pinned and its rest streamed. Streams that gain nothing alone can gain then. */
static void try_both(struct trials *trials, uint64_t best_streams)
{
    const struct tune_trial *pin = best_pin(trials);
    if (!pin || trials->space->stream_count == 0)
        return;
    try_with(trials, pin->choice, streaming_first_choice(trials->space));
    try_with(trials, pin->choice, best_streams);
    struct tune_choice leader = best_pin(trials)->choice;
    if (leader.streams && shows_gain(trials))
        try_set_asides(trials, leader.buffers, false, leader.streams);
}

/* Tries the set-asides for the leaders: the sets of buffers of the fastest trials. At least one
 * leader is a group. */
static void try_leaders(struct trials *trials)
{
    uint32_t leaders[LEADERS] = {0};
    size_t count = 0;
    bool has_group = trials->space->buffer_count == 1;
    const struct tune_trial *trial = NULL;
    for (size_t place = 0; count < LEADERS && (trial = trials_in_place(trials, place)); place++) {
        uint32_t buffers = trial->choice.buffers;
        bool is_group = tune_is_group(buffers);
        bool is_wanted = buffers && (has_group || is_group || count + 1 < LEADERS);
        for (size_t i = 0; i < count; i++)
            is_wanted = is_wanted && leaders[i] != buffers;
        if (is_wanted) {
            leaders[count++] = buffers;
            has_group |= is_group;
        }
    }
    for (size_t i = 0; i < count; i++)
        try_set_asides(trials, leaders[i], i == 0, 0);
}

/* Tries other amounts, also ones above the set-aside. Under a window, such an excess makes lines
 * displace each other in every step. These lines are marked only once, so it merely fills the last
 * gaps. */
static void try_amounts(struct trials *trials, struct tune_choice around)
{
    static const double fills[] = {1.15, 1, 1.35, 0.7};
    const struct tune_space *space = trials->space;
    size_t middle = trials_set_aside_for(space, around.set_aside_bytes);
    for (size_t i = 0; i < COUNT_OF(fills); i++) {
        for (size_t at = middle > 0 ? middle - 1 : 0; at <= middle + 1; at++)
            if (at < space->set_aside_count)
                try_with(trials,
                         trials_choice(space, around.buffers, at, fills[i], around.is_spread),
                         around.streams);
        try_with(trials, trials_choice(space, around.buffers, middle, fills[i], !around.is_spread),
                 around.streams);
    }
}

/* The choice without one buffer. The same share of each other buffer stays pinned. */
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

/* Drops the buffers that the winning group does not need. Each would be one more for the user to
 * find in their code. */
static struct tune_choice prune(struct trials *trials, const size_t *by_gain)
{
    const struct tune_trial *winner = trials_in_place(trials, 0);
    struct tune_choice best = winner->choice;
    size_t tries = 0;
    for (size_t i = trials->space->buffer_count;
         i-- > 0 && tries < MOST_PRUNED && tune_is_group(best.buffers);) {
        struct tune_choice without = leave_out(trials->space, best, by_gain[i]);
        struct tune_trial *trial =
            without.buffers != best.buffers ? trials_try(trials, without) : NULL;
        if (!trial)
            continue;
        tries++;
        tune_rounds_add_up_to(&trials->rounds, trial, LEAST_ROUNDS);
        if (trial->change.pct < winner->change.pct + NEEDLESS_PCT)
            best = without;
    }
    return best;
}

static struct tune_choice refine(struct trials *trials, const size_t *by_gain)
{
    trials->most_spent = AMOUNTS_UNTIL;
    trials_hold_finals(trials, 3, 4);
    if (best_pin(trials))
        try_amounts(trials, best_pin(trials)->choice);
    trials->most_spent = FINALS_UNTIL;
    trials_hold_finals(trials, 5, LEAST_ROUNDS);
    trials_hold_finals(trials, 2, 2 * LEAST_ROUNDS);
    trials->most_spent = PRUNING_UNTIL;
    return prune(trials, by_gain);
}

static enum tune_verdict judge(const struct change *change)
{
    if (change->pct <= -TUNE_LEAST_GAIN_PCT)
        return change->pct + SURE_INTERVALS * change->ci95_pct < -SURE_GAIN_PCT ? TUNE_GAIN
                                                                                : TUNE_INCONCLUSIVE;
    bool is_sure = change->pct - change->ci95_pct > -TUNE_LEAST_GAIN_PCT;
    return is_sure || change->ci95_pct <= PRECISE_PCT ? TUNE_LEAVE : TUNE_INCONCLUSIVE;
}

/* Whether a round has met a pause of the program, or the rounds differ widely anyway. */
static bool is_scattered(const struct change *change)
{
    bool has_pause = false;
    for (size_t i = 0; i < change->rounds; i++)
        has_pause |= fabs(change->rounds_pct[i] - change->pct) > PAUSE_PCT;
    return has_pause || change->ci95_pct > SCATTERED_PCT;
}

static void time_afresh(struct tune_rounds *rounds, enum tune_length length,
                        struct tune_outcome *outcome)
{
    struct change *change = &outcome->best.change;
    double baselines_ns[CHANGE_MAX_ROUNDS];
    *change = (struct change){0};
    tune_rounds_begin(rounds, length);
    while (change->rounds < CHANGE_MAX_ROUNDS) {
        tune_rounds_add(rounds, &outcome->best);
        baselines_ns[change->rounds - 1] = tune_rounds_latest_baseline_ns(rounds);
        outcome->verdict = judge(change);
        bool is_settled = change->ci95_pct <= PRECISE_PCT && outcome->verdict != TUNE_INCONCLUSIVE;
        /* The longest rounds go past half of their number only for a likely gain that is not yet
         * sure. */
        is_settled |=
            length == TUNE_LONGEST && change->rounds >= CHANGE_MAX_ROUNDS / 2 &&
            (outcome->verdict != TUNE_INCONCLUSIVE || change->pct > -2 * TUNE_LEAST_GAIN_PCT);
        bool needs_longer = length == TUNE_LONG && is_scattered(change);
        bool is_late = tune_rounds_are_late(rounds, 0);
        size_t least = is_late && outcome->verdict != TUNE_GAIN ? LEAST_ROUNDS : LEAST_FRESH_ROUNDS;
        if (change->rounds >= least && (is_settled || needs_longer || is_late))
            break;
    }
    outcome->baseline_ns = stats_median(baselines_ns, change->rounds);
}

/* Whether the brief rounds could have missed a gain: they scattered too much for one to stand out,
 * or the winner that they chose has turned out to be a loss. */
static bool was_misled(const struct trials *trials)
{
    const struct tune_outcome *outcome = trials->outcome;
    const struct change *fresh = &outcome->best.change;
    size_t scattered = 0;
    for (size_t i = 0; i < outcome->trial_count; i++) {
        const float *rounds_pct = outcome->trials[i].change.rounds_pct;
        scattered += fabsf(rounds_pct[0] - rounds_pct[1]) > 2 * SCATTERED_PCT;
    }
    return 3 * scattered > outcome->trial_count ||
           (trials_in_place(trials, 0)->change.pct <= -TUNE_LEAST_GAIN_PCT &&
            fresh->pct - fresh->ci95_pct > TUNE_LEAST_GAIN_PCT);
}

/* Times the winner afresh. Work that the program does only every so many steps scatters the rounds;
 * they are then made longer, so that each includes some of it. */
static void confirm(struct trials *trials)
{
    struct tune_rounds *rounds = &trials->rounds;
    struct tune_outcome *outcome = trials->outcome;
    const struct change *change = &outcome->best.change;
    rounds->repeats_left = 0;
    time_afresh(rounds, TUNE_LONG, outcome);
    if (is_scattered(change) && !tune_rounds_are_late(rounds, LONGEST_NEED))
        time_afresh(rounds, TUNE_LONGEST, outcome);
    /* The brief rounds flatter the winner, so a gain that not even they show is chance. */
    if (outcome->verdict == TUNE_GAIN && trials_in_place(trials, 0)->change.pct > -SURE_GAIN_PCT)
        outcome->verdict = TUNE_INCONCLUSIVE;
    if (outcome->verdict == TUNE_LEAVE && (outcome->was_hurried || was_misled(trials)))
        outcome->verdict = TUNE_INCONCLUSIVE;
}

/* Times the Programming Guide's recipe on the buffer that a user would pick: the largest of the
 * winner's, or if nothing gains, the largest of all. */
static void try_recipe(struct trials *trials)
{
    const struct tune_space *space = trials->space;
    struct tune_outcome *outcome = trials->outcome;
    uint32_t buffers = outcome->best.choice.buffers;
    if (outcome->verdict != TUNE_GAIN || !buffers)
        buffers = UINT32_MAX;
    size_t largest = (size_t)__builtin_ctz(buffers);
    for (size_t i = largest; i < space->buffer_count; i++)
        if (buffers >> i & 1 && space->buffers[i].bytes > space->buffers[largest].bytes)
            largest = i;
    struct tune_trial *recipe = &outcome->recipe;
    *recipe = (struct tune_trial){
        .choice = trials_choice(space, 1U << largest, space->set_aside_count - 1, 1, true)};
    tune_rounds_begin(&trials->rounds, TUNE_BRIEF);
    tune_rounds_add_up_to(&trials->rounds, recipe,
                          tune_rounds_are_late(&trials->rounds, 0) ? 2 : LEAST_ROUNDS);
    if (recipe->change.ci95_pct > PRECISE_PCT && !tune_rounds_are_late(&trials->rounds, 0))
        tune_rounds_add_up_to(&trials->rounds, recipe, 2 * LEAST_ROUNDS);
}

bool tune_search(const struct tune_space *space, struct tune_timer timer,
                 struct tune_outcome *outcome)
{
    struct trials trials = {
        space, outcome, {timer, tune_baseline(space), .repeats_left = REPEATS}, STREAMS_UNTIL};
    size_t by_gain[TUNE_MAX_BUFFERS] = {0};
    outcome->trial_count = 0;
    outcome->was_hurried = false;
    for (int i = 0; i < 2;
         i++) /* until the timer knows how long a step is, its timings are too short */
        tune_rounds_begin(&trials.rounds, TUNE_BRIEF);
    uint64_t best_streams = streaming_search(&trials);
    screen_buffers(&trials, by_gain);
    if (outcome->trial_count == 0) { /* the baselines alone took the time for that */
        trials.most_spent = INFINITY;
        screen(&trials, 1U << by_gain[0], false);
    }
    if (trials.rounds.has_stopped)
        return false;
    trials.most_spent = SET_ASIDES_UNTIL;
    trials_hold_finals(&trials, 3, 4);
    if (shows_gain(&trials)) {
        try_leaders(&trials);
        trials.most_spent = BOTH_UNTIL;
        trials_hold_finals(&trials, 3, 4);
    }
    trials.most_spent = shows_gain(&trials) ? BOTH_UNTIL : FINALS_UNTIL;
    try_both(&trials, best_streams);
    outcome->best =
        (struct tune_trial){.choice = shows_gain(&trials) ? refine(&trials, by_gain)
                                                          : trials_in_place(&trials, 0)->choice};
    if (trials.rounds.has_stopped)
        return false;
    confirm(&trials);
    try_recipe(&trials);
    return !trials.rounds.has_stopped;
}

bool tune_check(const struct tune_space *space, struct tune_timer timer,
                struct tune_outcome *outcome)
{
    struct tune_rounds rounds = {timer, .baseline = tune_baseline(space)};
    outcome->trial_count = 0;
    outcome->recipe = (struct tune_trial){.change.pct = NAN};
    tune_rounds_begin(&rounds, TUNE_BRIEF);
    time_afresh(&rounds, TUNE_LONG, outcome);
    if (is_scattered(&outcome->best.change) && !rounds.has_stopped)
        time_afresh(&rounds, TUNE_LONGEST, outcome);
    return !rounds.has_stopped;
}
