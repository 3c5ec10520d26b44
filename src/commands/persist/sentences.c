#include "base/text.h"
#include "base/units.h"
#include "cuda_snippet.h"
#include "persist.h"

#include <math.h>

static struct phrase describe_setting(const struct advice_result *advice,
                                      const struct setting *setting)
{
    if (setting->strategy == STRATEGY_STREAM_LOADS)
        return phrase_of("streaming loads on the other data");
    if (setting->strategy == STRATEGY_STREAM_ALL)
        return phrase_of("streaming %sstores on the other data",
                         advice->workload.write_share < 1 ? "loads and " : "");
    return phrase_of("a window over %s%s at hit ratio %.3g, with %s set aside",
                     setting->window_bytes < advice->workload.hot_bytes ? "the first " : "all ",
                     units_size((double)setting->window_bytes).text, setting->hit_ratio,
                     units_size((double)setting->set_aside_bytes).text);
}

static struct phrase describe_gain(const struct advice_result *advice, const struct pick *pick)
{
    struct mean before = advice->nothing_again.step_us, after = pick->again.step_us;
    return phrase_of("%s %.1f of a step's %.1f microseconds (%+.1f%%)",
                     after.value < before.value ? "saves" : "adds",
                     fabs(after.value - before.value), before.value,
                     advice_change_pct(after, before));
}

void persist_tell_answer(struct result *result, const struct advice_result *advice)
{
    const struct pick *best = &advice->best;
    struct phrase lead =
        phrase_of("%s of hot data, %s reuse", units_size((double)advice->workload.hot_bytes).text,
                  advice_reuse_name(advice->workload.reuse));
    if (best->effect == EFFECT_UNKNOWN)
        result_say(result, "%s: inconclusive, as %s.", lead.text,
                   best->candidate ? "a fresh run did not confirm the winner; run it again"
                                   : "another process used the GPU; measure when it is idle");
    else if (best->effect == EFFECT_HELPS)
        result_say(result, "%s: use %s. That %s.", lead.text,
                   describe_setting(advice, &best->candidate->setting).text,
                   describe_gain(advice, best).text);
    else
        result_say(result,
                   "%s: leave it. Nothing that was tried shortens the step of %.1f microseconds "
                   "by %d%% and by more than the noise.",
                   lead.text, advice->nothing_again.step_us.value, ADVICE_LEAST_GAIN_PCT);
}

static void tell_code(struct result *result, const struct advisor *advisor,
                      const struct advice_result *advice, const struct pick *pick)
{
    if (!isnan(pick->copy_change_pct))
        result_say(
            result,
            "This raises the set-aside from %s. Until it is restored, a large copy takes "
            "up to %.0f%% longer, and other kernels that write can be slower. So the gain holds "
            "only if --evict and --writes describe all the rest of your step.",
            units_size((double)advisor->limits.default_set_aside_bytes).text,
            fmax(pick->copy_change_pct, 0));
    result_verbatim(result, "%s",
                    snippet_for(&pick->candidate->setting, advice->workload.write_share).text);
}

void persist_tell_how(struct result *result, const struct advisor *advisor,
                      const struct advice_result *advice)
{
    const struct pick *best = &advice->best, *window = &advice->best_window;
    if (best->effect == EFFECT_HELPS)
        tell_code(result, advisor, advice, best);
    if (best->effect == EFFECT_UNKNOWN || !window->candidate ||
        window->candidate == best->candidate)
        return;
    if (window->effect == EFFECT_HELPS) {
        result_say(result, "If you cannot change those kernels, use %s. That %s.",
                   describe_setting(advice, &window->candidate->setting).text,
                   describe_gain(advice, window).text);
        tell_code(result, advisor, advice, window);
    } else if (window->effect == EFFECT_UNKNOWN) {
        result_say(result, "What a window would do is inconclusive.");
    } else {
        result_say(result, "Do not pin it: the best window %s.",
                   describe_gain(advice, window).text);
    }
}
