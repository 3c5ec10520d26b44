#include "summary.h"

#include "base/error.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KERNELS = 6, FIGURES_WIDTH = 41, INDENT = 4, BRIEF_NAME = 48, KEPT_END = 12 };
#define SMALL_GAIN 0.04
#define LEAST_SHARE 0.01 /* of the launches' time, for a kernel to be listed */

static struct phrase figure_of(double value)
{
    return isnan(value) ? phrase_of("-")
                        : phrase_of("%.*f", value < 9.995 ? 2 : value < 99.95, value);
}

static struct phrase duration_of(double ns)
{
    return ns < 1e6   ? phrase_of("%s us", figure_of(ns / 1e3).text)
           : ns < 1e9 ? phrase_of("%s ms", figure_of(ns / 1e6).text)
                      : phrase_of("%s s", figure_of(ns / 1e9).text);
}

static struct phrase percent_of(double share)
{
    return isnan(share)                 ? phrase_of("-")
           : share > 0 && share < 0.005 ? phrase_of("<1%%")
                                        : phrase_of("%.0f%%", 100 * share);
}

static struct phrase count_of(double count)
{
    return phrase_of(count < 9.95 ? "%.2g" : "%.0f", count);
}

/* The end stays, since it tells variants apart. */
static struct phrase cut_to(const char *text, size_t width)
{
    size_t length = strlen(text), tail = KEPT_END;
    if (text_width(text, length) <= width)
        return phrase_of("%s", text);
    while (tail > 0 && (text[length - tail] & 0xc0) == 0x80)
        tail--;
    size_t head = width - 3 - tail;
    while (head > 0 && (text[head] & 0xc0) == 0x80)
        head--;
    return phrase_of("%.*s...%s", (int)head, text, text + length - tail);
}

static bool has_step(const struct findings *findings)
{
    return !isnan(findings->rest_share);
}

static const char *whole_of(const struct findings *findings)
{
    return has_step(findings) && findings->busy_ns <= 1.02 * findings->picture->step.ns
               ? "the step"
               : "the kernels' time";
}

/* "buffer 3 (16 MiB)" */
static struct phrase buffer_of(const struct findings *findings, const struct launch_row *row)
{
    const char *name = findings->map.buffers[row->buffer - 1].name;
    return phrase_of(
        "%s (%s%s)",
        name ? cut_to(name, BRIEF_NAME).text : phrase_of("buffer %u", row->buffer).text,
        row->use.is_size_guessed ? "about " : "", units_size((double)row->use.bytes).text);
}

struct phrase summary_of_kernel(const struct findings *findings, const struct merged_kernel *kernel)
{
    switch (kernel->finding) {
    case FINDING_UNMEASURED:
        return phrase_of("not measured%s", isnan(kernel->time.ns) ? ""
                                           : isnan(kernel->warm.ns)
                                               ? " cold and warm"
                                               : " warm: none of its buffers was found");
    case FINDING_TRANSFER:
        return phrase_of("a copy or memset, timed only in the step");
    case FINDING_WHOLE_GRAPH:
        return phrase_of("a whole graph: what the cache does between its kernels cannot be seen");
    case FINDING_LAUNCH_BOUND:
        return phrase_of("bound by launches: %s each, where an empty kernel takes %s",
                         duration_of(kernel->time.ns / kernel->per_step).text,
                         duration_of(findings->picture->empty_ns).text);
    case FINDING_WRITE_BACKS:
        return phrase_of("slower than cold: it pays for writing back what others left in L2");
    case FINDING_EVICTED:
        return phrase_of("%s: %s %u launch%s earlier, evicted since (%.0f%% left)",
                         buffer_of(findings, kernel->most_missed).text,
                         kernel->was_written ? "written" : "last used", kernel->launches_since,
                         kernel->launches_since == 1 ? "" : "es",
                         100 * kernel->most_missed->use.resident_share);
    case FINDING_STREAMS:
        return phrase_of("streams %s at %.0f%% of this GPU's measured bandwidth",
                         units_size(kernel->streamed_bytes).text, 100 * kernel->bandwidth_share);
    case FINDING_MISSES:
        if (kernel->most_missed)
            return phrase_of("faster warm: %s is %.0f%% in L2",
                             buffer_of(findings, kernel->most_missed).text,
                             100 * kernel->most_missed->use.resident_share);
        if (isnan(kernel->missed_bytes))
            return phrase_of("faster warm");
        return kernel->missed_bytes > 0.05 * kernel->touched_bytes
                   ? phrase_of("faster warm: it misses %s in a step",
                               units_size(kernel->missed_bytes).text)
                   : phrase_of("faster warm, though no buffer was seen to miss");
    case FINDING_CACHED:
        return phrase_of("already served by L2: from cold it takes %s longer",
                         percent_of(kernel->cold.ns / kernel->time.ns - 1).text);
    case FINDING_INDIFFERENT:
        return phrase_of("indifferent to the cache");
    case FINDING_UNCLEAR:
        break;
    }
    return phrase_of("its times vary too much to tell what the cache does");
}

struct phrase summary_of_advice(const struct findings *findings)
{
    switch (findings->advice) {
    case ADVICE_GRAPH:
        return phrase_of("The GPU waits for the host's %s launches. Capture the step in a CUDA "
                         "graph%s.",
                         count_of(findings->plain_launches).text,
                         findings->picture->steps == STEPS_EQUAL ? "" : ", with fixed shapes");
    case ADVICE_HOST:
        return phrase_of("The GPU waits for the host. Look there for slow code, input or "
                         "synchronisation.");
    case ADVICE_TUNE:
        if (findings_share(findings, FINDING_WHOLE_GRAPH) > 0.5)
            return phrase_of("Try `l2chase tune`, which also works on whole graphs.");
        if (findings->keepable_ns < SMALL_GAIN * findings->whole_ns)
            return phrase_of(
                "There is little to win from the cache. `l2chase tune` can try for it.");
        return phrase_of("Try `l2chase tune`, which keeps buffers in L2%s.",
                         findings->launches > 1 ? ", or fuse kernels that share them" : "");
    case ADVICE_FUSE:
        return phrase_of("Fuse small kernels: those bound by launches take %s of %s.",
                         percent_of(findings_share(findings, FINDING_LAUNCH_BOUND)).text,
                         whole_of(findings));
    case ADVICE_SHRINK:
        return phrase_of("Nothing to win from the cache: %s of %s streams from DRAM. Move fewer "
                         "bytes, by smaller types, larger batches or fusing.",
                         percent_of(findings_share(findings, FINDING_STREAMS)).text,
                         whole_of(findings));
    case ADVICE_KERNELS:
        return phrase_of("Nothing to win from the cache. Look at the costliest kernels' own work.");
    case ADVICE_NONE:
        break;
    }
    return phrase_of("Too little was measured well for advice. Let the program run for longer, on "
                     "an idle GPU.");
}

static struct phrase saving_in_words(const struct findings *findings)
{
    double saving = findings->saving_ns / findings->whole_ns;
    double keepable = findings->keepable_ns / findings->whole_ns;
    if (isnan(saving))
        return phrase_of("What L2 could save was not measured.");
    struct phrase gap = {""};
    if (findings->unjudged_share >= FINDINGS_LEAST_GAIN)
        gap = phrase_of(" That leaves out the %s for which it was not measured.",
                        percent_of(findings->unjudged_share).text);
    if (saving == 0)
        return phrase_of("No kernel is faster warm or cold, beyond noise.%s", gap.text);
    struct phrase words = phrase_of("Estimate: any use of L2 could save at most %s of %s",
                                    percent_of(saving).text, whole_of(findings));
    if (has_step(findings))
        TEXT_APPEND(words.text, " (%s)", duration_of(findings->saving_ns).text);
    if (saving - keepable >= LEAST_SHARE)
        TEXT_APPEND(words.text, "; keeping the best %s there, %s",
                    units_size((double)findings->picture->info.cache_bytes[1]).text,
                    percent_of(keepable).text);
    return phrase_of("%s.%s", words.text, gap.text);
}

static struct phrase step_in_words(const struct findings *findings)
{
    const struct picture *picture = findings->picture;
    struct phrase words =
        phrase_of("No step repeats, so these are shares of a stretch of the run.");
    struct phrase rest = percent_of(findings->rest_share);
    if (!has_step(findings) && picture->steps != STEPS_NONE)
        words =
            phrase_of("The step has %s launches. Its own time and the idle share are not known%s.",
                      count_of(findings->launches).text,
                      isnan(picture->step.ns)
                          ? ""
                          : ", as its kernels' times add up to more than it was timed at");
    if (has_step(findings)) {
        words = phrase_of("%s takes %s and has %s launch%s.",
                          picture->steps == STEPS_EQUAL
                              ? "The step"
                              : "Steps vary, so all figures are averages. A step",
                          duration_of(picture->step.ns).text, count_of(findings->launches).text,
                          strcmp(count_of(findings->launches).text, "1") == 0 ? "" : "es");
        if (findings->unmeasured_launches > 0)
            phrase_add(&words, " ", "The timed ones leave %s of it unexplained.", rest.text);
        else if (!picture->has_overlap || findings->rest_share > 0)
            phrase_add(&words, " ", "The GPU is idle for %s%s of it.",
                       picture->has_overlap ? "at least " : "", rest.text);
    }
    if (findings->unmeasured_launches > 0)
        phrase_add(&words, " ", "%s of the launches were not timed.",
                   percent_of(findings->unmeasured_launches / findings->launches).text);
    if (picture->has_overlap)
        phrase_add(&words, " ",
                   "Kernels overlap but were timed alone, so their times may add up to more than "
                   "the step.");
    if (picture->other_share >= 0.05)
        phrase_add(&words, " ", "Other work, not shown, took %s of the run.",
                   percent_of(picture->other_share).text);
    return words;
}

static void put_line(FILE *stream, const char *name, const struct phrase cells[6], size_t width)
{
    struct phrase cut = cut_to(name, width - FIGURES_WIDTH);
    size_t length = strlen(cut.text);
    fprintf(stream, "%s%*s %5s %5s %7s %6s %6s %6s\n", cut.text,
            (int)(width - FIGURES_WIDTH - text_width(cut.text, length)), "", cells[0].text,
            cells[1].text, cells[2].text, cells[3].text, cells[4].text, cells[5].text);
}

static void put_kernels(FILE *stream, const struct findings *findings, size_t width)
{
    const struct merged_kernel *kernels = findings->kernels;
    size_t count = 0, longest = SUMMARY_LEAST_WIDTH - FIGURES_WIDTH;
    for (; count < findings->kernel_count && count < MOST_KERNELS &&
           kernels[count].time.ns >= LEAST_SHARE * findings->busy_ns;
         count++)
        longest = max_u64(longest, strlen(kernels[count].name.text));
    size_t table_width = min_u64(width, longest + FIGURES_WIDTH);
    bool is_long = count > 0 && kernels[0].time.ns >= 1e7;
    double unit = is_long ? 1e6 : 1e3;
    const struct phrase titles[] = {
        {"Share"}, {"Runs"}, phrase_of("Time %s", is_long ? "ms" : "us"),
        {"Cold"},  {"Warm"}, {"In L2"}};
    put_line(stream, "Kernel", titles, table_width);
    double others = 0;
    for (const struct merged_kernel *kernel = kernels; kernel < kernels + count; kernel++) {
        const struct phrase cells[] = {
            percent_of(kernel->share),
            count_of(kernel->per_step),
            figure_of(kernel->time.ns / unit),
            figure_of(kernel->cold.ns / unit),
            figure_of(kernel->warm.ns / unit),
            percent_of(1 - kernel->missed_bytes / kernel->touched_bytes)};
        put_line(stream, kernel->name.text, cells, table_width);
        fprintf(stream, "%*s", INDENT, "");
        text_wrap(stream, summary_of_kernel(findings, kernel).text, INDENT, width);
    }
    for (size_t i = count; i < findings->kernel_count; i++)
        others += fmax(0, kernels[i].share);
    if (count < findings->kernel_count)
        fprintf(stream, "%-*s %5s\n", (int)(table_width - FIGURES_WIDTH),
                phrase_of("%zu more", findings->kernel_count - count).text,
                percent_of(others > 0 ? others : NAN).text);
}

char *summary_of_findings(const struct findings *findings, size_t width)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    width = max_u64(width, SUMMARY_LEAST_WIDTH);
    if (stream) {
        text_wrap(stream, step_in_words(findings).text, 0, width);
        fputc('\n', stream);
        put_kernels(stream, findings, width);
        fputc('\n', stream);
        text_wrap(stream, saving_in_words(findings).text, 0, width);
        text_wrap(stream, summary_of_advice(findings).text, 0, width);
        fclose(stream);
    }
    if (!text)
        error_record(STATUS_FAILED, "out of host memory for the summary; free some");
    return text;
}

struct phrase summary_in_brief(const struct findings *findings)
{
    double waiting = 1 - findings->busy_ns / findings->picture->median_step_ns;
    if (findings->advice == ADVICE_GRAPH || findings->advice == ADVICE_HOST)
        waiting = findings->rest_share;
    else if (!(isnan(findings->saving_ns) && findings->busy_ns > 0 && waiting >= 0.5))
        return saving_in_words(findings);
    return phrase_of("The GPU waits for the host for %s of the %s, which no cache shortens.",
                     percent_of(waiting).text, has_step(findings) ? "step" : "time");
}

struct phrase summary_of_cost(const struct findings *findings, const struct merged_kernel *kernel,
                              const char *separator)
{
    struct phrase words = phrase_of("%s (%s)", cut_to(kernel->name.text, BRIEF_NAME).text,
                                    percent_of(kernel->share).text);
    if (kernel->finding != FINDING_UNMEASURED && kernel->finding != FINDING_UNCLEAR)
        TEXT_APPEND(words.text, ":%s%s", separator, summary_of_kernel(findings, kernel).text);
    return words;
}
