#include "reason.h"

#include "base/units.h"

struct phrase tune_change_in_words(const struct change *change)
{
    return phrase_of("%+.1f%% (%+.1f to %+.1f%%)", change->pct, change->pct - change->ci95_pct,
                     change->pct + change->ci95_pct);
}

struct phrase tune_reason(const struct tune_space *space, const struct tune_outcome *outcome)
{
    struct phrase words =
        phrase_of("The best of %zu candidates changed the step by %s in fresh rounds",
                  outcome->trial_count, tune_change_in_words(&outcome->best.change).text);
    if (outcome->verdict == TUNE_GAIN)
        return phrase_of("%s.", words.text);
    if (outcome->verdict == TUNE_INCONCLUSIVE)
        return phrase_of("%s, but %s to rule out a gain.", words.text,
                         outcome->was_hurried ? "the search's time allowed too few candidates"
                                              : "its time varies too much");
    TEXT_APPEND(words.text, ", and a gain under %.0f%% is not worth keeping.", TUNE_LEAST_GAIN_PCT);
    uint64_t all_bytes = tune_bytes_of(space, UINT32_MAX);
    /* Half, since a partitioned L2 holds a line twice if SMs on both sides read it. */
    if (all_bytes <= space->l2_bytes / 2 && space->buffer_count < TUNE_MAX_BUFFERS)
        TEXT_APPEND(words.text, " The buffers come to %s, which L2 can hold without help.",
                    units_size((double)all_bytes).text);
    return words;
}
