/* The findings of a report in sentences. A clause whose figure has no value is left out. */
#include "figures.h"

#include "base/units.h"
#include "commands/explain/explain.h"

#include <string.h>

#define NUMBER(reading) (reading_number(reading).text)
#define SIZE(bytes) (units_size(bytes).text)

static double value_of(const struct headlines *headlines, const char *key)
{
    return figures_get(&headlines->figures, "%s", key).value;
}

/* Turns the last ", " of a list into " and ". */
static struct phrase with_and(struct phrase list)
{
    const char *last = strrchr(list.text, ',');
    return last ? phrase_of("%.*s and%s", (int)(last - list.text), list.text, last + 1) : list;
}

static bool is_main(const struct headlines *headlines, const struct headline_level *level)
{
    return level->section == &headlines->page->section[1];
}

static struct phrase of_latency(const struct headlines *headlines)
{
    struct phrase list = {""};
    for (size_t i = 0; i < headlines->level_count; i++) {
        const struct headline_level *level = &headlines->levels[i];
        struct reading cycles = figures_get(&headlines->figures, "%s_latency_cycles", level->key);
        bool in_ns = isnan(cycles.value);
        struct reading latency =
            in_ns ? figures_get(&headlines->figures, "%s_latency_ns", level->key) : cycles;
        const char *unit = *list.text ? "" : in_ns ? " ns" : " cycles";
        if (is_main(headlines, level) && !level->is_mixed)
            phrase_add(&list, ", ", "%s%s from %s", NUMBER(latency), unit, level->name);
    }
    return *list.text ? phrase_of("A load takes %s.", with_and(list).text) : list;
}

static struct phrase of_capacity(const struct headlines *headlines)
{
    struct phrase list = {""};
    for (size_t i = 0; i < headlines->level_count; i++) {
        const struct headline_level *level = &headlines->levels[i];
        struct reading fits = figures_get(&headlines->figures, "%s_fits_bytes", level->key);
        if (!is_main(headlines, level) || level->is_mixed || isnan(fits.value))
            continue;
        phrase_add(&list, ", ", "in %s up to %s", level->name, reading_size(fits).text);
        if (!isnan(level->reported_bytes))
            TEXT_APPEND(list.text, " (of %s reported)", SIZE(level->reported_bytes));
    }
    return *list.text ? phrase_of("One thread's data stays %s.", with_and(list).text) : list;
}

/* Below a hundredth of the latency, a gain is of no use even if it is real. */
static struct phrase of_bypass(const struct headlines *headlines)
{
    struct phrase gains = {""}, words = {""};
    size_t misses = 0, no_cheaper = 0;
    for (size_t i = 0; i < headlines->level_count; i++) {
        const struct headline_level *level = &headlines->levels[i];
        if (!is_main(headlines, level) || strcmp(level->name, "L1") == 0)
            continue;
        struct reading cost = figures_get(&headlines->figures, "%s_bypass_cost_cycles", level->key);
        double least =
            figures_get(&headlines->figures, "%s_latency_cycles", level->key).value / 100;
        misses++;
        no_cheaper += cost.low >= -least;
        if (cost.high < 0 && cost.value < -least)
            phrase_add(&gains, ", ", "%.0f cycles in %s", -cost.value, level->name);
    }
    struct reading of_a_hit = figures_get(&headlines->figures, "l1_bypass_cost_cycles");
    if (of_a_hit.low > 0)
        words = phrase_of("adds %s cycles to a load that would have hit it", NUMBER(of_a_hit));
    if (*gains.text)
        phrase_add(&words, ", and ", "saves %s", with_and(gains).text);
    else if (misses > 0 && no_cheaper == misses)
        phrase_add(&words, ", and ", "makes no miss cheaper");
    return *words.text ? phrase_of("Bypassing L1 (-dlcm=cg) %s.", words.text) : words;
}

static struct phrase of_traffic(const struct headlines *headlines)
{
    double gb_s = value_of(headlines, "dram_read_gb_s");
    struct reading busy = figures_get(&headlines->figures, "dram_read_latency_cycles");
    double idle = value_of(headlines, "dram_latency_cycles");
    if (isnan(gb_s + busy.value))
        return (struct phrase){""};
    return phrase_of(
        "While the other SMs read DRAM as fast as they can, at %.0f GB/s, a load from it takes "
        "%s cycles%s.",
        gb_s, NUMBER(busy),
        isnan(idle) ? "" : phrase_of(", %.1f times as long", busy.value / idle).text);
}

/* The experiments that bring a sentence of their own, from the last up. */
static struct phrase of_experiments(const struct headlines *headlines)
{
    struct phrase words = {""};
    for (size_t i = headlines->page->count; i-- > 1;) {
        const struct experiment *experiment = headlines->page->section[i].experiment;
        struct phrase own =
            experiment->headline ? experiment->headline(&headlines->figures) : (struct phrase){""};
        if (*own.text)
            phrase_add(&words, " ", "%s", own.text);
    }
    return words;
}

static struct phrase of_tail(const struct headlines *headlines)
{
    struct reading cycles = figures_get(&headlines->figures, "dram_p99_cycles");
    return isnan(cycles.value)
               ? (struct phrase){""}
               : phrase_of("On an idle GPU, one load from DRAM in a hundred takes more "
                           "than %s cycles.",
                           NUMBER(cycles));
}

static struct phrase of_sms(const struct headlines *headlines)
{
    struct phrase words = {""}, sms = {""};
    struct reading fastest = figures_get(&headlines->figures, "l2_fastest_sm_cycles");
    struct reading slowest = figures_get(&headlines->figures, "l2_slowest_sm_cycles");
    double partitions = value_of(headlines, "l2_partition_count");
    if (!isnan(fastest.value + slowest.value))
        words = phrase_of("L2 takes %s to %s cycles, depending on the SM.", NUMBER(fastest),
                          NUMBER(slowest));
    const struct figures *figures = &headlines->figures;
    for (size_t i = 0; i < figures->count; i++)
        if (figures->list[i].key && figures->list[i].quantity == QUANTITY_SMS)
            phrase_add(&sms, ", ", "%.0f", figures->list[i].reading.value);
    if (partitions > 1)
        phrase_add(&words, " ", "L2 has %.0f partitions, with %s SMs.", partitions,
                   with_and(sms).text);
    return words;
}

static struct phrase of_memories(const struct headlines *headlines)
{
    static const char *const memories[][2] = {{"shared", "shared memory"},
                                              {"constant", "the constant cache"},
                                              {"texture_l1", "a texture in L1"},
                                              {"cluster", "another block of a cluster"},
                                              {"host", "host memory"}};
    struct phrase list = {""};
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        struct reading latency =
            figures_get(&headlines->figures, "%s_latency_cycles", memories[i][0]);
        const char *unit = *list.text ? "" : " cycles";
        if (!isnan(latency.value))
            phrase_add(&list, ", ", "%s%s from %s", NUMBER(latency), unit, memories[i][1]);
    }
    return *list.text ? phrase_of("A load takes %s.", with_and(list).text) : list;
}

static struct phrase of_lines(const struct headlines *headlines)
{
    double line = value_of(headlines, "l2_line_bytes");
    double sector = value_of(headlines, "l2_sector_bytes");
    double fetch = value_of(headlines, "l2_fetch_bytes");
    struct phrase list = {""};
    if (!isnan(line))
        phrase_add(&list, ", ", "a line has %s", SIZE(line));
    if (!isnan(sector))
        phrase_add(&list, ", ", "a sector has %s", SIZE(sector));
    if (!isnan(fetch))
        phrase_add(&list, ", ", "a miss fetches %s", SIZE(fetch));
    struct phrase words = *list.text ? phrase_of("In L2 %s.", with_and(list).text) : list;
    /* Not by writing, which leaves lines that the next kernel has to write back. */
    const struct answer *flush = headlines_answer(headlines, "flush", "size-written");
    if (flush && flush->verdict)
        phrase_add(&words, " ", "For a cold and clean L2, first read %s of other data.",
                   flush->verdict);
    return words;
}

static struct phrase of_set_aside(const struct headlines *headlines)
{
    struct reading slowdown = figures_get(&headlines->figures, "set_aside_slows_writes_pct");
    double bytes = value_of(headlines, "set_aside_largest_bytes");
    if (!(slowdown.low > 5) || isnan(bytes))
        return (struct phrase){""};
    return phrase_of("Setting %s of L2 aside for persistence makes a large write take %.0f%% "
                     "longer, even with nothing pinned.",
                     SIZE(bytes), slowdown.value);
}

static struct phrase of_documentation(const struct headlines *headlines)
{
    struct phrase topics = {""};
    size_t count = 0;
    for (size_t i = 0; i < headlines->answer_count; i++) {
        const struct answer *answer = &headlines->answers[i];
        if (strcmp(answer->standing, EXPLAIN_CONTRADICTS) != 0)
            continue;
        count++;
        if (!strstr(topics.text, answer->topic))
            phrase_add(&topics, " ", "%s", answer->topic);
    }
    return count == 0 ? (struct phrase){""}
                      : phrase_of("Of %zu experiments on caching, %zu came out otherwise than CUDA "
                                  "documents (l2chase explain %s).",
                                  headlines->answer_count, count, topics.text);
}

void sentences_add(struct headlines *headlines)
{
    static struct phrase (*const findings[])(const struct headlines *) = {
        of_latency, of_capacity, of_bypass, of_traffic,   of_experiments,  of_tail,
        of_sms,     of_memories, of_lines,  of_set_aside, of_documentation};
    for (size_t i = 0; i < COUNT_OF(findings); i++) {
        struct phrase words = findings[i](headlines);
        if (*words.text)
            result_say(&headlines->words, "%s", words.text);
    }
}
