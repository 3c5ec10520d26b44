#include "l2chase/units.h"
#include "snippet.h"
#include "study_report.h"

#include <math.h>
#include <stdio.h>

struct phrase {
    char text[256];
};

static struct phrase describe_window(const struct study *study, const struct setting *setting)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text,
             "a window over %s%s at hit ratio %.3g, with %s set aside",
             setting->window_bytes < study->hot_bytes ? "the first " : "all ",
             units_size((double)setting->window_bytes).text, setting->hit_ratio,
             units_size((double)setting->set_aside_bytes).text);
    return phrase;
}

static struct phrase describe_gain(const struct study *study, const struct pick *pick)
{
    enum reuse reuse = study->candidates.reuse;
    bool is_cyclic = reuse == REUSE_CYCLIC;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text,
             "In a fresh run %s took %.*f %s against %.*f with nothing done (%+.0f%%)",
             is_cyclic ? "a load" : "the kernel", !is_cyclic,
             advice_cost(&pick->again, reuse).value, is_cyclic ? "cycles" : "microseconds",
             !is_cyclic, advice_cost(&study->nothing_again, reuse).value,
             advice_change_pct(&pick->again, &study->nothing_again, reuse));
    return phrase;
}

static void tell_window(struct result *result, const struct study *study, const char *lead)
{
    const struct pick *pick = &study->best_window;
    double cost_pct =
        100 *
        (pick->again.neighbour_cycles.value / study->nothing_again.neighbour_cycles.value - 1);
    struct phrase cost = {"cost a neighbour without a window nothing"};
    if (cost_pct > ADVICE_TIE_PCT)
        snprintf(cost.text, sizeof cost.text, "slowed a neighbour without a window by %.0f%%",
                 cost_pct);
    result_say(result, "%s %s. %s, and it %s.", lead,
               describe_window(study, &pick->candidate->setting).text,
               describe_gain(study, pick).text, cost.text);
    result_verbatim(result, "%s", snippet_for(&pick->candidate->setting).text);
}

static void tell_no_window(struct result *result, const struct study *study)
{
    const struct pick *pick = &study->best_window;
    const struct candidate *recipe = advice_find(&study->candidates, STRATEGY_RECIPE);
    const struct score *nothing = &study->candidates.list[0].score;
    enum reuse reuse = study->candidates.reuse;
    if (!pick->candidate)
        return;
    if (pick->effect == EFFECT_UNKNOWN)
        result_say(result, "What a window would do is inconclusive.");
    else if (pick->effect == EFFECT_HURTS)
        result_say(result, "Do not pin it: even the best window hurts. %s.",
                   describe_gain(study, pick).text);
    else if (advice_effect(&recipe->score, nothing, reuse) == EFFECT_HURTS)
        result_say(result,
                   "Do not pin it: the best window makes no difference, and the Guide's recipe "
                   "hurts (%+.0f%%).",
                   advice_change_pct(&recipe->score, nothing, reuse));
    else
        result_say(result, "Do not pin it: a window makes no difference.");
}

void study_tell(struct result *result, const struct study *study)
{
    const struct pick *best = &study->best;
    if (best->effect == EFFECT_UNKNOWN) {
        result_say(result, "Inconclusive: %s.",
                   best->candidate && !best->again.disturbed
                       ? "a fresh run did not confirm the winner; run it again"
                       : "another process had the GPU; measure when it is idle");
        return;
    }
    if (best->candidate->setting.window_bytes > 0) {
        tell_window(result, study, "Pin it with");
        return;
    }
    if (best->candidate->setting.strategy == STRATEGY_STREAM_LOADS) {
        result_say(result, "Read the other data with streaming loads, and set no window. %s.",
                   describe_gain(study, best).text);
        result_verbatim(result, "%s", snippet_for(&best->candidate->setting).text);
    } else {
        result_say(result, "Do nothing: what was tried makes no difference, or hurts.");
    }
    if (best->effect == EFFECT_HELPS && study->best_window.effect == EFFECT_HELPS)
        tell_window(result, study, "If you cannot change those loads, use");
    else if (study->best_window.effect != EFFECT_HELPS)
        tell_no_window(result, study);
}
