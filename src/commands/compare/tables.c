/* The tables of `compare` for people: one line for each level, and for each other figure. */
#include "compare.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum table_kind { TABLE_LEVELS, TABLE_OTHER_MEMORIES, TABLE_FIGURES, TABLE_KINDS };

/* The checks of one level or one figure. */
struct line {
    const struct check *first; /* a latency in cycles, where there is one */
    const struct check *capacity;
    enum outcome outcome;
    bool follows_clock;
};

/* The tables of one recording against its baseline, or of one group of a fleet. */
struct tables {
    struct result *result;
    const struct compared_run *compared;
    const struct recordings *fleet; /* NULL against a baseline */
    size_t group;
    double tolerance_pct;
};

static bool is_in(enum table_kind kind, const struct topic *topic)
{
    if (topic->experiment != EXPERIMENT_SWEEP)
        return kind == TABLE_FIGURES && topic->quantity != QUANTITY_NONE;
    return quantity_is_latency(topic->quantity) && topic->statistic != STATISTIC_CURVE &&
           kind == (topic->is_other_memory ? TABLE_OTHER_MEMORIES : TABLE_LEVELS);
}

/* Gathers the checks of the table's next line from `*next` on, and moves on. False after the last.
 */
static bool next_line(const struct compared_run *compared, enum table_kind kind, size_t *next,
                      struct line *line)
{
    static const struct check blank = {
        .value = NAN, .reference = NAN, .difference_pct = NAN, .limit_pct = NAN};
    const struct check *checks = compared->checks;
    while (*next < compared->check_count && !is_in(kind, &checks[*next].topic))
        ++*next;
    if (*next == compared->check_count)
        return false;
    *line = (struct line){.first = &checks[*next], .capacity = &blank};
    for (; *next < compared->check_count &&
           topic_equal_but_quantity(&checks[*next].topic, &line->first->topic);
         ++*next) {
        const struct check *check = &checks[*next];
        if (check->topic.quantity == QUANTITY_CAPACITY)
            line->capacity = check;
        if (check->remark == REMARK_CLOCK)
            line->follows_clock = true;
        else if (check->outcome > line->outcome)
            line->outcome = check->outcome;
    }
    return true;
}

static struct phrase number_cell(const struct check *check, double number)
{
    if (!quantity_is_latency(check->topic.quantity))
        return phrase_of(isnan(number) ? "-" : "%.0f", number);
    return phrase_of(isnan(number) ? "-" : "%.*f", number < 10 ? 2 : 1, number);
}

static struct phrase percent_cell(double percent, bool is_signed)
{
    return phrase_of(isnan(percent) ? "-"
                     : is_signed    ? "%+.1f%%"
                                    : "%.1f%%",
                     fabs(percent) < 0.05 ? 0 : percent);
}

static struct size_text size_cell(double bytes)
{
    return isnan(bytes) ? (struct size_text){"-"} : units_size(bytes);
}

static const char *unit_of(const struct check *check)
{
    enum quantity quantity = check->topic.quantity;
    return quantity == QUANTITY_CYCLES      ? "cycles"
           : quantity == QUANTITY_NS        ? "ns"
           : quantity == QUANTITY_BANDWIDTH ? "GB/s"
                                            : "";
}

struct line_name {
    struct phrase first, second;
};

static struct line_name name_of(const struct tables *tables, enum table_kind kind,
                                const struct check *check)
{
    const struct topic *topic = &check->topic;
    if (kind == TABLE_FIGURES)
        return (struct line_name){compare_figure_name(tables->compared, topic),
                                  phrase_of("%s", unit_of(check))};
    return (struct line_name){phrase_of("%s", kind == TABLE_LEVELS ? topic->mode : topic->memory),
                              phrase_of("%s", topic->level)};
}

static struct phrase extremes_cells(const struct tables *tables, const struct topic *topic)
{
    double lowest_pct = NAN, highest_pct = NAN;
    for (size_t i = 0; i < tables->fleet->count; i++) {
        const struct recording *member = &tables->fleet->list[i];
        for (size_t at = 0; member->group == tables->group && at < member->compared.check_count;
             at++) {
            const struct check *check = &member->compared.checks[at];
            if (!topic_equal(&check->topic, topic))
                continue;
            lowest_pct = fmin(lowest_pct, check->difference_pct);
            highest_pct = fmax(highest_pct, check->difference_pct);
        }
    }
    return phrase_of("%7s %7s", percent_cell(lowest_pct, true).text,
                     percent_cell(highest_pct, true).text);
}

static struct phrase group_cells(const struct tables *tables, const struct line *line,
                                 bool has_capacity)
{
    const struct check *first = line->first;
    struct phrase cells = phrase_of("%7s %s %7s", number_cell(first, first->reference).text,
                                    extremes_cells(tables, &first->topic).text,
                                    percent_cell(first->limit_pct, false).text);
    if (has_capacity)
        phrase_add(&cells, "  ", "%9s %7s", size_cell(line->capacity->reference).text,
                   percent_cell(line->capacity->limit_pct, false).text);
    return cells;
}

/* Where a figure may differ by more than the tolerance and does, the verdict says by how much. */
static struct phrase verdict_cell(const struct tables *tables, const struct line *line)
{
    if (line->outcome != OUTCOME_SAME)
        return phrase_of("%s", compare_outcome_word(line->outcome));
    if (line->follows_clock)
        return phrase_of("clock only");
    return phrase_of(
        fabs(line->first->difference_pct) > tables->tolerance_pct ? "same, limit %.0f%%" : "same",
        line->first->limit_pct);
}

static struct phrase pair_cells(const struct tables *tables, const struct line *line,
                                bool has_capacity)
{
    const struct check *first = line->first, *capacity = line->capacity;
    struct phrase cells = phrase_of("%7s %7s %7s", number_cell(first, first->reference).text,
                                    number_cell(first, first->value).text,
                                    percent_cell(first->difference_pct, true).text);
    if (has_capacity)
        phrase_add(&cells, "  ", "%9s %9s %7s", size_cell(capacity->reference).text,
                   size_cell(capacity->value).text,
                   percent_cell(capacity->difference_pct, true).text);
    phrase_add(&cells, "  ", "%s", verdict_cell(tables, line).text);
    return cells;
}

static const char *headings_of(const struct tables *tables, bool has_capacity)
{
    if (tables->fleet)
        return has_capacity ? " median  lowest highest   limit     median   limit"
                            : " median  lowest highest   limit";
    return has_capacity ? "   base     new  change       base       new  change  verdict"
                        : "   base     new  change  verdict";
}

static void widen(int *width, const char *text)
{
    if ((int)strlen(text) > *width)
        *width = (int)strlen(text);
}

static void show_table(const struct tables *tables, enum table_kind kind, bool follows_another)
{
    static const char *const titles[TABLE_KINDS][2] = {
        {"mode", "level"}, {"memory", "level"}, {"figure", "unit"}};
    int widths[2] = {(int)strlen(titles[kind][0]), (int)strlen(titles[kind][1])};
    bool has_capacity = kind != TABLE_FIGURES;
    struct line line;
    const char *unit = "";
    for (size_t next = 0; next_line(tables->compared, kind, &next, &line);) {
        struct line_name name = name_of(tables, kind, line.first);
        widen(&widths[0], name.first.text);
        widen(&widths[1], name.second.text);
        unit = *unit ? unit : unit_of(line.first);
    }
    if (follows_another)
        result_verbatim(tables->result, "\n");
    if (has_capacity)
        result_verbatim(tables->result, "%*s %-*s%s", widths[0] + widths[1] + 2, "",
                        tables->fleet ? 35 : 28, phrase_of("latency (%s)", unit).text,
                        "capacity (half-way)");
    result_verbatim(tables->result, "%-*s %-*s %s", widths[0], titles[kind][0], widths[1],
                    titles[kind][1], headings_of(tables, has_capacity));
    for (size_t next = 0; next_line(tables->compared, kind, &next, &line);) {
        struct line_name name = name_of(tables, kind, line.first);
        result_verbatim(tables->result, "%-*s %-*s %s", widths[0], name.first.text, widths[1],
                        name.second.text,
                        (tables->fleet ? group_cells(tables, &line, has_capacity)
                                       : pair_cells(tables, &line, has_capacity))
                            .text);
    }
}

static void show_tables(const struct tables *tables)
{
    bool has_shown_one = false;
    for (enum table_kind kind = 0; kind < TABLE_KINDS; kind++) {
        struct line line;
        if (!next_line(tables->compared, kind, &(size_t){0}, &line))
            continue;
        show_table(tables, kind, has_shown_one);
        has_shown_one = true;
    }
}

void compare_table_pair(struct result *result, const struct compared_run *compared,
                        double tolerance_pct)
{
    show_tables(&(struct tables){result, compared, .tolerance_pct = tolerance_pct});
}

static bool is_better_sample(const struct recording *one, const struct recording *other)
{
    bool is_same = recording_outcome(one) == OUTCOME_SAME;
    if (is_same != (recording_outcome(other) == OUTCOME_SAME))
        return is_same;
    return one->compared.check_count > other->compared.check_count;
}

/* Every member's checks hold the group's medians and limits. The lines are taken from a healthy
 * member with the most checks, for each mix of experiments that the group has. */
void compare_table_group(struct result *result, const struct recordings *recordings, size_t group)
{
    const struct recording *samples[1 << EXPERIMENT_COUNT] = {NULL};
    for (size_t i = 0; i < recordings->count; i++) {
        const struct recording *member = &recordings->list[i];
        const struct recording **sample = &samples[member->compared.experiments];
        if (member->group == group && (!*sample || is_better_sample(member, *sample)))
            *sample = member;
    }
    unsigned shown = 0;
    for (unsigned mix = COUNT_OF(samples); mix-- > 0;) {
        if (!samples[mix] || (mix & ~shown) == 0)
            continue;
        if (shown)
            result_verbatim(result, "\n");
        show_tables(&(struct tables){result, &samples[mix]->compared, recordings, .group = group});
        shown |= mix;
    }
}
