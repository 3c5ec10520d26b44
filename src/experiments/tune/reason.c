#include "reason.h"

#include "base/units.h"

#include <math.h>

#define MOSTLY_IDLE 0.5
#define PLAIN_COST_PCT 5

static struct phrase cause_of_no_gain(const struct tune_space *space,
                                      const struct tune_outcome *outcome, double busy_share)
{
    uint64_t all_bytes = tune_bytes_of(space, UINT32_MAX);
    const struct change *recipe = &outcome->recipe.change;
    if (busy_share < MOSTLY_IDLE)
        return phrase_of(
            " The GPU works for only about %.0f%% of the step, and otherwise waits for "
            "the host.",
            fmax(100 * busy_share, 1));
    /* Half, since a partitioned L2 holds a line twice if SMs on both sides read it. */
    if (all_bytes <= space->l2_bytes / 2 && space->buffer_count < TUNE_MAX_BUFFERS)
        return phrase_of(" The buffers come to %s, which L2 can hold without help.",
                         units_size((double)all_bytes).text);
    if (recipe->pct - recipe->ci95_pct > PLAIN_COST_PCT)
        return phrase_of(" A large set-aside costs this step more than it saves.");
    return phrase_of("%s", "");
}

struct phrase tune_reason(const struct tune_space *space, const struct tune_outcome *outcome,
                          double busy_share)
{
    const struct change *change = &outcome->best.change;
    struct phrase best =
        phrase_of("The best of %zu candidates changed the step by %+.1f%% (%+.1f to "
                  "%+.1f%%) in fresh rounds",
                  outcome->trial_count, change->pct, change->pct - change->ci95_pct,
                  change->pct + change->ci95_pct);
    if (outcome->verdict == TUNE_GAIN)
        return phrase_of("%s.", best.text);
    struct phrase cause = cause_of_no_gain(space, outcome, busy_share);
    if (outcome->verdict == TUNE_LEAVE)
        return phrase_of("%s, and a gain under %.0f%% is not worth keeping.%s", best.text,
                         TUNE_LEAST_GAIN_PCT, cause.text);
    return phrase_of("%s, but %s to rule out a gain.%s", best.text,
                     outcome->was_hurried ? "the search's time allowed too few candidates"
                                          : "its time varies too much",
                     busy_share < MOSTLY_IDLE ? cause.text : "");
}
