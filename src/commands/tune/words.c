/* A decision in sentences, with the answer first. */
#include "tune.h"

#include "base/units.h"
#include "experiments/tune/reason.h"

#include <math.h>

enum { MOST_OTHER_BUFFERS = 8 };
#define WELL_KEPT_SHARE 0.5

static struct phrase describe_choice(const struct decision *decision,
                                     const struct tune_choice *choice)
{
    bool is_group = tune_is_group(choice->buffers);
    struct phrase buffers = phrase_of("buffer%s %s", is_group ? "s" : "",
                                      tune_buffer_numbers(choice->buffers, ", ").text);
    struct size_text size = units_size((double)choice->pinned_bytes);
    struct phrase part = choice->pinned_bytes == tune_bytes_of(&decision->space, choice->buffers) &&
                                 !tune_guesses_size(decision, choice->buffers)
                             ? phrase_of("all %s of %s", size.text, buffers.text)
                         : choice->is_spread
                             ? phrase_of("%s spread over %s", size.text, buffers.text)
                             : phrase_of("%s from the start of %s", size.text, buffers.text);
    return phrase_of("%s, with %s set aside", part.text,
                     units_size((double)choice->set_aside_bytes).text);
}

static void say_gain(struct result *result, const struct decision *decision)
{
    const struct tune_outcome *outcome = &decision->outcome;
    const struct change *change = &outcome->best.change;
    result_say(result,
               "Pin %s. The step goes from %.1f to %.1f microseconds: %+.1f%%, with a 95%% "
               "interval of %+.1f to %+.1f%%. It is pinned whenever this step runs.",
               describe_choice(decision, &outcome->best.choice).text, outcome->baseline_ns / 1e3,
               outcome->baseline_ns / 1e3 * (1 + change->pct / 100), change->pct,
               change->pct - change->ci95_pct, change->pct + change->ci95_pct);
    if (isnan(decision->kept_share))
        result_say(result, "Timed loads could not tell whether its lines stay in L2.");
    else
        result_say(result, "Timed loads find %s%.0f%% of its lines in L2 after a flush.",
                   decision->kept_share < WELL_KEPT_SHARE ? "only " : "",
                   100 * decision->kept_share);
}

static void say_no_gain(struct result *result, const struct decision *decision)
{
    const struct tune_outcome *outcome = &decision->outcome;
    result_say(result, "%s The step takes %.1f microseconds. %s",
               outcome->verdict == TUNE_LEAVE ? "Leave it as it is." : "Nothing is pinned.",
               outcome->baseline_ns / 1e3,
               tune_reason(&decision->space, outcome, decision->busy_share).text);
}

static void say_recipe(struct result *result, const struct decision *decision)
{
    const struct tune_trial *recipe = &decision->outcome.recipe;
    result_say(
        result,
        "The Programming Guide's recipe, applied as a pin (%s), changes it by %+.1f%% (%+.1f "
        "to %+.1f%%).%s",
        describe_choice(decision, &recipe->choice).text, recipe->change.pct,
        recipe->change.pct - recipe->change.ci95_pct, recipe->change.pct + recipe->change.ci95_pct,
        recipe->choice.is_spread
            ? " As a window it would also stream the rest of that buffer, which cannot be "
              "tried from outside the program, and may gain more."
            : "");
}

static void list_buffer(struct result *result, const struct decision *decision, size_t buffer)
{
    const struct buffer_label *label = &decision->labels[buffer];
    struct code kernels = tune_kernel_names(label, true);
    struct phrase offset = phrase_of(" from %s on", units_size((double)label->offset_bytes).text);
    result_verbatim(result, "Buffer %zu: %s%s, in allocation %llu%s%s\n%s", buffer + 1,
                    units_size((double)decision->space.buffers[buffer].bytes).text,
                    label->is_size_guessed ? " by a guess" : "",
                    (unsigned long long)label->allocation, label->offset_bytes ? offset.text : "",
                    *kernels.text                          ? ", used by"
                    : decision->space.unseen >> buffer & 1 ? ", not seen in any kernel's arguments"
                                                           : "",
                    kernels.text);
}

/* All that are pinned, and the first few others. */
static void list_buffers(struct result *result, const struct decision *decision)
{
    const struct tune_outcome *outcome = &decision->outcome;
    uint32_t named = outcome->recipe.choice.buffers;
    named |= outcome->verdict == TUNE_GAIN ? outcome->best.choice.buffers : 0;
    size_t others = 0;
    result_heading(result, "The buffers that were tried");
    for (size_t i = 0; i < decision->space.buffer_count; i++)
        if (named >> i & 1 || others++ < MOST_OTHER_BUFFERS)
            list_buffer(result, decision, i);
    if (others > MOST_OTHER_BUFFERS)
        result_verbatim(result, "-o FILE.json also lists the other %zu.",
                        others - MOST_OTHER_BUFFERS);
}

void tune_put_words(struct result *result, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct tune_outcome *outcome = &decision->outcome;
    result_heading(result, "l2chase: %s: process %d on GPU %d, %s",
                   tune_verdict_name(outcome->verdict), (int)tuned->pid, decision->info.index,
                   decision->info.name);
    if (outcome->verdict == TUNE_GAIN)
        say_gain(result, decision);
    else
        say_no_gain(result, decision);
    say_recipe(result, decision);
    result_say(result, "A step is %llu launch%s, and the search took %.1f s.",
               (unsigned long long)decision->step_launches,
               decision->step_launches == 1 ? "" : "es", decision->search_s);
    list_buffers(result, decision);
    if (outcome->verdict != TUNE_GAIN)
        return;
    result_heading(result, "To make it permanent, in C or C++ with l2chase.h");
    result_verbatim(result, "%s", tune_c_code(decision).text);
    result_heading(result, "In Python");
    result_verbatim(result, "%s", tune_python_code(decision).text);
}
