#include "base/units.h"
#include "cuda_snippet.h"
#include "persist.h"

#include <math.h>
#include <stdio.h>

struct phrase {
    char text[256];
};

static struct phrase describe_setting(const struct study *study, const struct setting *setting)
{
    struct phrase phrase = {"streaming loads on the other data"};
    if (setting->strategy == STRATEGY_STREAM_ALL)
        snprintf(phrase.text, sizeof phrase.text, "streaming %sstores on the other data",
                 study->workload.write_share < 1 ? "loads and " : "");
    else if (setting->window_bytes > 0)
        snprintf(phrase.text, sizeof phrase.text,
                 "a window over %s%s at hit ratio %.3g, with %s set aside",
                 setting->window_bytes < study->workload.hot_bytes ? "the first " : "all ",
                 units_size((double)setting->window_bytes).text, setting->hit_ratio,
                 units_size((double)setting->set_aside_bytes).text);
    return phrase;
}

static struct phrase describe_gain(const struct study *study, const struct pick *pick)
{
    struct mean before = study->nothing_again.step_us, after = pick->again.step_us;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s %.1f of a step's %.1f microseconds (%+.1f%%)",
             after.value < before.value ? "saves" : "adds", fabs(after.value - before.value),
             before.value, advice_change_pct(after, before));
    return phrase;
}

void study_tell_answer(struct result *result, const struct study *study)
{
    const struct pick *best = &study->best;
    struct phrase lead;
    snprintf(lead.text, sizeof lead.text, "%s of hot data, %s reuse",
             units_size((double)study->workload.hot_bytes).text,
             advice_reuse_name(study->workload.reuse));
    if (best->effect == EFFECT_UNKNOWN)
        result_say(result, "%s: inconclusive, as %s.", lead.text,
                   best->candidate ? "a fresh run did not confirm the winner; run it again"
                                   : "another process used the GPU; measure when it is idle");
    else if (best->effect == EFFECT_HELPS)
        result_say(result, "%s: use %s. That %s.", lead.text,
                   describe_setting(study, &best->candidate->setting).text,
                   describe_gain(study, best).text);
    else
        result_say(result,
                   "%s: leave it. Nothing that was tried shortens the step of %.1f microseconds "
                   "by %d%% and by more than the noise.",
                   lead.text, study->nothing_again.step_us.value, ADVICE_LEAST_GAIN_PCT);
}

static void tell_code(struct result *result, const struct advisor *advisor,
                      const struct study *study, const struct setting *setting)
{
    if (setting->set_aside_bytes > advisor->dials.default_set_aside_bytes)
        result_say(result,
                   "This raises the set-aside from %s, which can slow every kernel that writes. "
                   "The gain holds only if --evict and --writes describe all the rest of your "
                   "step.",
                   units_size((double)advisor->dials.default_set_aside_bytes).text);
    result_verbatim(result, "%s", snippet_for(setting, study->workload.write_share).text);
}

void study_tell_how(struct result *result, const struct advisor *advisor, const struct study *study)
{
    const struct pick *best = &study->best, *window = &study->best_window;
    if (best->effect == EFFECT_HELPS)
        tell_code(result, advisor, study, &best->candidate->setting);
    if (best->effect == EFFECT_UNKNOWN || !window->candidate ||
        window->candidate == best->candidate)
        return;
    if (window->effect == EFFECT_HELPS) {
        result_say(result, "If you cannot change those kernels, use %s. That %s.",
                   describe_setting(study, &window->candidate->setting).text,
                   describe_gain(study, window).text);
        tell_code(result, advisor, study, &window->candidate->setting);
    } else if (window->effect == EFFECT_UNKNOWN) {
        result_say(result, "What a window would do is inconclusive.");
    } else {
        result_say(result, "Do not pin it: the best window %s.", describe_gain(study, window).text);
    }
}
