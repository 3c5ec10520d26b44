/* What words and rows both need to know of a decision and its picture. */
#include "tune.h"

#include "base/stats.h"
#include "base/units.h"
#include "experiments/profile/summary.h"
#include "experiments/tune/reason.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COSTLIEST = 3 };

/* The first buffer that holds most of it, or else a new one. */
static size_t buffer_holding(struct tuned *tuned, const struct picture_use *use)
{
    for (size_t i = 0; i < tuned->buffer_count; i++)
        if (buffer_map_overlap(use, tuned->buffers[i].address, tuned->buffers[i].bytes) >
            use->bytes / 2)
            return i;
    tuned->buffers[tuned->buffer_count] =
        (struct step_buffer){NULL, use->address, use->bytes, use->is_size_guessed};
    return tuned->buffer_count++;
}

bool tuned_draw(struct tuned *tuned, const struct picture *picture)
{
    const struct decision *decision = tuned->decision;
    const struct tune_space *space = &decision->space;
    for (size_t i = 0; i < space->buffer_count; i++)
        tuned->buffers[i] =
            (struct step_buffer){NULL, space->buffers[i].address, space->buffers[i].bytes,
                                 picture->uses[decision->labels[i].place.use].is_size_guessed};
    tuned->buffer_count = space->buffer_count;
    for (size_t i = 0; i < space->stream_count; i++)
        tuned->buffer_of[i] = buffer_holding(tuned, &picture->uses[space->streams[i].place.use]);
    return findings_draw(&tuned->findings, picture, NULL, 0);
}

bool tuned_has_best(const struct decision *decision)
{
    const struct tune_trial *best = &decision->outcome.best;
    return (decision->basis == BASIS_SEARCH || decision->basis == BASIS_PLAN) &&
           best->change.rounds > 0 && (best->choice.buffers || best->choice.streams);
}

bool tuned_gains(const struct decision *decision)
{
    return decision->outcome.verdict == TUNE_GAIN || decision->clearing.rounds > 0;
}

struct tune_trial tuned_kept(const struct decision *decision)
{
    return decision->outcome.verdict == TUNE_GAIN
               ? decision->outcome.best
               : (struct tune_trial){.choice = tune_baseline(&decision->space)};
}

double tuned_first_step_us(const struct decision *decision)
{
    double cleared = decision->clearing.rounds ? 1 + decision->clearing.pct / 100 : 1;
    return decision->outcome.baseline_ns / cleared / 1e3;
}

/* The two were timed apart, so their errors are independent. */
struct change tuned_whole_change(const struct decision *decision, const struct change *change)
{
    const struct change *clearing = &decision->clearing;
    if (!clearing->rounds || !change->rounds)
        return clearing->rounds ? *clearing : *change;
    double first = 1 + clearing->pct / 100, second = 1 + change->pct / 100;
    return (struct change){
        .rounds = change->rounds,
        .pct = 100 * (first * second - 1),
        .ci95_pct = stats_combine(first * change->ci95_pct, second * clearing->ci95_pct)};
}

static struct phrase reason_of_plan(const struct decision *decision)
{
    const struct tune_outcome *outcome = &decision->outcome;
    if (!tuned_has_best(decision))
        return phrase_of("The plan only clears the slow state of graphs%s.",
                         tuned_gains(decision) ? "" : ", which brings no lasting gain here");
    return phrase_of("%s the step by %s%s.",
                     decision->clearing.rounds ? "The rest of the plan changes"
                                               : "The plan changes",
                     tune_change_in_words(&outcome->best.change).text,
                     outcome->verdict == TUNE_GAIN    ? ""
                     : outcome->verdict == TUNE_LEAVE ? ", which is not worth keeping"
                                                      : ", which is no sure gain");
}

struct phrase tuned_cause(const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    struct phrase reason = {""};
    if (decision->basis == BASIS_PLAN)
        return reason_of_plan(decision);
    if (decision->clearing.rounds)
        reason = phrase_of("Clearing changes the step by %s.",
                           tune_change_in_words(&decision->clearing).text);
    if (decision->basis == BASIS_SEARCH)
        phrase_add(&reason, " ", "%s", tune_reason(&decision->space, &decision->outcome).text);
    if (decision->basis == BASIS_NO_SEARCH && decision->outcome.verdict == TUNE_LEAVE) {
        phrase_add(&reason, " ", "The step has nothing to pin or stream, as %s.",
                   decision->why_not);
        return reason;
    }
    if (decision->basis == BASIS_NO_SEARCH)
        phrase_add(&reason, " ", "The search could not be finished: %s.", decision->why_not);
    if (tuned_gains(decision))
        return reason;
    phrase_add(&reason, " ", "%s", summary_in_brief(&tuned->findings).text);
    if (decision->basis == BASIS_PROFILE)
        phrase_add(&reason, " ", "Too little can be won to be worth a search.");
    return reason;
}

size_t tuned_costliest(const struct tuned *tuned)
{
    size_t count = 0;
    if (tuned->decision->basis == BASIS_PLAN || tuned_gains(tuned->decision))
        return 0;
    while (count < min_u64(MOST_COSTLIEST, tuned->findings.kernel_count) &&
           !isnan(tuned->findings.kernels[count].share))
        count++;
    return count;
}

struct phrase tuned_reason(const struct tuned *tuned)
{
    struct phrase reason = tuned_cause(tuned);
    for (size_t i = 0; i < tuned_costliest(tuned); i++)
        phrase_add(&reason, i ? " " : " The costliest: ", "%s.",
                   summary_of_cost(&tuned->findings, &tuned->findings.kernels[i], " ").text);
    return reason;
}

const struct merged_kernel *tuned_kernel(const struct tuned *tuned, uint32_t launch)
{
    return &tuned->findings.kernels[tuned->findings.kernel_of[launch]];
}

bool tuned_guesses_size(const struct tuned *tuned, uint32_t buffers)
{
    bool guesses = false;
    for (size_t i = 0; i < tuned->decision->space.buffer_count; i++)
        guesses |= buffers >> i & 1 && tuned->buffers[i].is_size_guessed;
    return guesses;
}

struct phrase tuned_buffer_numbers(uint32_t buffers, const char *separator)
{
    struct phrase numbers = {""};
    for (int i = 0; i < TUNE_MAX_BUFFERS; i++)
        if (buffers >> i & 1)
            phrase_add(&numbers, separator, "%d", i + 1);
    return numbers;
}

struct long_text tuned_users(const struct tuned *tuned, size_t buffer, bool is_brief)
{
    const struct findings *findings = &tuned->findings;
    const struct step_buffer *own = &tuned->buffers[buffer];
    struct long_text names = {""};
    bool is_named[PICTURE_MOST_LAUNCHES] = {false};
    for (size_t i = 0; i < findings->map.row_count; i++) {
        const struct launch_row *row = &findings->map.rows[i];
        uint32_t place = findings->kernel_of[row->launch];
        if (is_named[place] || buffer_map_overlap(&row->use, own->address, own->bytes) <=
                                   min_u64(row->use.bytes, own->bytes) / 2)
            continue;
        is_named[place] = true;
        const struct merged_kernel *kernel = &findings->kernels[place];
        char *plain = kernel_name_demangle(kernel->symbol);
        if (is_brief)
            TEXT_APPEND(names.text, "    %s\n", kernel->name.text);
        else
            TEXT_APPEND(names.text, "%s%s", *names.text ? "; " : "",
                        plain ? plain : kernel->symbol);
        free(plain);
    }
    return names;
}
