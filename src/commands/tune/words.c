/* A decision in sentences, with the answer first. */
#include "tune.h"

#include "base/units.h"
#include "experiments/profile/summary.h"
#include "experiments/tune/reason.h"
#include "output/console.h"

#include <math.h>

enum { MOST_LISTED_BUFFERS = 8, MOST_LISTED_LAUNCHES = 4, MOST_LINES_OF_KERNEL = 3 };
#define WELL_KEPT_SHARE 0.5

static struct phrase describe_pin(const struct tuned *tuned, const struct tune_choice *choice)
{
    struct phrase buffers = phrase_of("buffer%s %s", tune_is_group(choice->buffers) ? "s" : "",
                                      tuned_buffer_numbers(choice->buffers, ", ").text);
    struct size_text size = units_size((double)choice->pinned_bytes);
    bool is_all = choice->pinned_bytes == tune_bytes_of(&tuned->decision->space, choice->buffers) &&
                  !tuned_guesses_size(tuned, choice->buffers);
    return phrase_of("%s%s %s %s, with %s set aside", is_all ? "all " : "", size.text,
                     is_all              ? "of"
                     : choice->is_spread ? "spread over"
                                         : "from the start of",
                     buffers.text, units_size((double)choice->set_aside_bytes).text);
}

static struct phrase describe_gain(const struct decision *decision)
{
    const struct tune_trial kept = tuned_kept(decision);
    const struct change change = tuned_whole_change(decision, &kept.change);
    double first_us = tuned_first_step_us(decision);
    return phrase_of("The step goes from %.1f to %.1f microseconds: %+.1f%%, with a 95%% interval "
                     "of %+.1f to %+.1f%%.",
                     first_us, first_us * (1 + change.pct / 100), change.pct,
                     change.pct - change.ci95_pct, change.pct + change.ci95_pct);
}

/* The streams of one kernel: all, or those of one buffer. */
struct stream_tally {
    size_t launch_count, buffer_count;
    uint32_t first_launch;
    uint64_t bytes;
    struct phrase launches;
};

static bool is_streaming(const struct tuned *tuned, size_t option)
{
    const struct decision *decision = tuned->decision;
    return decision->outcome.verdict == TUNE_GAIN &&
           tune_streams(&decision->outcome.best.choice, &decision->space.streams[option]);
}

/* A NULL kernel stands for all, as does the buffer SIZE_MAX. */
static struct stream_tally tally_streams(const struct tuned *tuned,
                                         const struct merged_kernel *kernel, size_t buffer)
{
    const struct tune_space *space = &tuned->decision->space;
    struct stream_tally tally = {0};
    bool is_counted[COUNT_OF(tuned->buffers)] = {false};
    for (size_t i = 0; i < space->stream_count; i++) {
        uint32_t launch = space->streams[i].place.launch;
        size_t own = tuned->buffer_of[i];
        if (!is_streaming(tuned, i) || (kernel && tuned_kernel(tuned, launch) != kernel) ||
            (buffer != SIZE_MAX && own != buffer))
            continue;
        if (tally.launch_count++ == 0)
            tally.first_launch = launch;
        tally.buffer_count += !is_counted[own];
        tally.bytes += is_counted[own] ? 0 : tuned->buffers[own].bytes;
        is_counted[own] = true;
        phrase_add(&tally.launches, ", ", "%u", launch + 1);
    }
    tally.launches =
        tally.launch_count > MOST_LISTED_LAUNCHES
            ? phrase_of("%zu launches", tally.launch_count)
            : phrase_of("launch%s %s", tally.launch_count > 1 ? "es" : "", tally.launches.text);
    return tally;
}

/* In order of launch: a line for each kernel and buffer, or one for a kernel with many buffers.
 * Sets `is_named` for each buffer that it names. */
static void list_streams(struct result *result, const struct tuned *tuned, bool *is_named)
{
    const struct tune_space *space = &tuned->decision->space;
    result_heading(result, "What streams, so that other data stays in L2");
    for (size_t i = 0; i < space->stream_count; i++) {
        uint32_t launch = space->streams[i].place.launch;
        const struct merged_kernel *kernel = tuned_kernel(tuned, launch);
        struct stream_tally tally = tally_streams(tuned, kernel, SIZE_MAX);
        bool is_merged = tally.buffer_count > MOST_LINES_OF_KERNEL;
        if (!is_merged)
            tally = tally_streams(tuned, kernel, tuned->buffer_of[i]);
        if (!is_streaming(tuned, i) || tally.first_launch != launch)
            continue;
        is_named[tuned->buffer_of[i]] |= !is_merged;
        result_verbatim(result, "%s (%s) streams %s", kernel->name.text, tally.launches.text,
                        is_merged ? phrase_of("%zu buffers, of %s in all", tally.buffer_count,
                                              units_size((double)tally.bytes).text)
                                        .text
                                  : phrase_of("buffer %zu", tuned->buffer_of[i] + 1).text);
    }
}

static void list_buffer(struct result *result, const struct tuned *tuned, size_t buffer)
{
    const struct decision *decision = tuned->decision;
    struct phrase place = {""};
    if (buffer < decision->space.buffer_count && decision->labels[buffer].allocation) {
        const struct buffer_label *label = &decision->labels[buffer];
        place = phrase_of(", in allocation %llu", (unsigned long long)label->allocation);
        if (label->offset_bytes)
            TEXT_APPEND(place.text, " from %s on", units_size((double)label->offset_bytes).text);
    }
    result_verbatim(result, "Buffer %zu: %s%s%s, used by\n%s", buffer + 1,
                    units_size((double)tuned->buffers[buffer].bytes).text,
                    tuned->buffers[buffer].is_size_guessed ? " by a guess" : "", place.text,
                    tuned_users(tuned, buffer, true).text);
}

/* What streams, and then the buffers: all if they are few, or else those that the plan names. */
static void list_plan(struct result *result, const struct tuned *tuned)
{
    const struct tune_choice *choice = &tuned->decision->outcome.best.choice;
    bool is_named[COUNT_OF(tuned->buffers)] = {false};
    size_t listed = 0;
    if (choice->streams)
        list_streams(result, tuned, is_named);
    result_heading(result, "The buffers that were tried");
    for (size_t i = 0; i < tuned->buffer_count; i++)
        if (tuned->buffer_count <= MOST_LISTED_BUFFERS || is_named[i] ||
            (i < TUNE_MAX_BUFFERS && choice->buffers >> i & 1)) {
            list_buffer(result, tuned, i);
            listed++;
        }
    if (listed < tuned->buffer_count)
        result_verbatim(result, "There are %zu; -o FILE.json lists them all.", tuned->buffer_count);
}

static void say_gain(struct result *result, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct tune_choice choice = tuned_kept(decision).choice;
    size_t streaming = tally_streams(tuned, NULL, SIZE_MAX).launch_count;
    struct phrase parts = {""};
    if (decision->clearing.rounds)
        phrase_add(&parts, " ", "Clear the slow state of graphs.");
    if (choice.buffers)
        phrase_add(&parts, " ", "Pin %s.", describe_pin(tuned, &choice).text);
    if (streaming)
        phrase_add(&parts, " ", "Stream a buffer in %zu launch%s%s.", streaming,
                   streaming == 1 ? "" : "es", choice.buffers ? "" : ", which needs no set-aside");
    if (choice.unstreamed_bytes)
        phrase_add(&parts, " ",
                   "Of that data, %s from the start does not stream, so that it can stay in L2.",
                   units_size((double)choice.unstreamed_bytes).text);
    result_say(result, "%s %s", parts.text, describe_gain(decision).text);
    if (choice.buffers && isnan(decision->kept_share))
        result_say(result, "Timed loads could not tell whether the pin's lines stay in L2.");
    else if (choice.buffers)
        result_say(
            result,
            "The pin was checked: timed loads find %s%.0f%% of its lines in L2 after a flush.",
            decision->kept_share < WELL_KEPT_SHARE ? "only " : "", 100 * decision->kept_share);
    if (decision->outcome.verdict != TUNE_GAIN)
        result_say(result, "Nothing is pinned or streamed.");
}

static void say_no_gain(struct result *result, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    struct phrase words =
        phrase_of("%s", decision->outcome.verdict == TUNE_LEAVE ? "Leave it as it is."
                                                                : "Nothing is changed.");
    if (tuned->findings.picture->steps != STEPS_NONE && decision->outcome.baseline_ns > 0)
        phrase_add(&words, " ", "The step takes %.1f microseconds.", tuned_first_step_us(decision));
    result_say(result, "%s %s", words.text, tuned_cause(tuned).text);
    for (size_t i = 0; i < tuned_costliest(tuned); i++)
        result_verbatim(
            result, "%s  %s.", i ? "" : "The costliest:\n",
            summary_of_cost(&tuned->findings, &tuned->findings.kernels[i], "\n      ").text);
}

static void say_slow_state(struct result *result, const struct decision *decision)
{
    if (decision->falls_back)
        result_say(result, "Its graphs run in a slow state. That was cleared, but the program soon "
                           "brought it on again.");
    else if (!decision->clearing.rounds)
        return;
    else if (decision->outcome.verdict == TUNE_GAIN)
        result_say(result, "Clearing alone changes the step by %s.",
                   tune_change_in_words(&decision->clearing).text);
    result_say(
        result,
        "In the slow state every node of a graph takes longer (0.97 microseconds in "
        "place of 0.79 on an H200). It comes on once kernels of two streams have overlapped "
        "or taken quick turns, and ends when the GPU runs another context. To avoid it, keep "
        "the program's work, its warm-up included, on one stream.");
}

static void say_effort(struct result *result, const struct tuned *tuned)
{
    const struct findings *findings = &tuned->findings;
    enum picture_steps steps = findings->picture->steps;
    struct phrase step =
        phrase_of("%s step is %.0f launch%s", steps == STEPS_VARY ? "An average" : "A",
                  findings->launches, findings->launches < 1.5 ? "" : "es");
    result_say(
        result, "%s, and the %s took %.1f s.", steps == STEPS_NONE ? "No step repeats" : step.text,
        tuned->decision->basis == BASIS_SEARCH ? "search" : "profile", tuned->decision->search_s);
}

void tune_put_words(struct result *result, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct device_info *info = &tuned->findings.picture->info;
    const char *verdict = decision_verdict_name(decision);
    const struct phrase where =
        phrase_of("process %d on GPU %d, %s", (int)tuned->pid, info->index, info->name);
    if (decision->basis == BASIS_PLAN && !tuned_gains(decision)) {
        /* Like the line for a plan that does not fit, it is not for --quiet to hide. */
        console_line(verdict, "%s, runs untouched. %s", where.text, tuned_reason(tuned).text);
        return;
    }
    result_heading(result, "l2chase: %s: %s", verdict, where.text);
    if (decision->basis == BASIS_PLAN) {
        bool is_whole = decision->outcome.verdict == TUNE_GAIN || !tuned_has_best(decision);
        result_verbatim(result, "%s %s",
                        is_whole ? "The plan is applied." : "Only the plan's clearing gains.",
                        describe_gain(decision).text);
        return;
    }
    (tuned_gains(decision) ? say_gain : say_no_gain)(result, tuned);
    say_slow_state(result, decision);
    say_effort(result, tuned);
    if (decision->outcome.verdict == TUNE_GAIN)
        list_plan(result, tuned);
}
