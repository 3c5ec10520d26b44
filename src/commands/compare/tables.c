/* The tables of `compare` for people: one line for each level, and for each other figure. */
#include "compare.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum table_kind { TABLE_LEVELS, TABLE_OTHER_MEMORIES, TABLE_FIGURES, TABLE_KINDS };

/* The checks of one level or one figure. */
struct table_line {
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

static bool is_in(enum table_kind kind, const struct check_key *key)
{
    if (key->experiment != EXPERIMENT_SWEEP)
        return kind == TABLE_FIGURES && key->quantity != QUANTITY_NONE;
    return quantity_is_latency(key->quantity) && !key_is_curve(key) &&
           kind == (key->is_other_memory ? TABLE_OTHER_MEMORIES : TABLE_LEVELS);
}

/* Gathers the checks of the table's next line from `*next` on, and moves on. False after the last.
 */
static bool next_line(const struct compared_run *compared, enum table_kind kind, size_t *next,
                      struct table_line *line)
{
    static const struct check blank = {
        .value = NAN, .reference = NAN, .difference_pct = NAN, .limit_pct = NAN};
    const struct check *checks = compared->checks;
    while (*next < compared->check_count && !is_in(kind, &checks[*next].key))
        ++*next;
    if (*next == compared->check_count)
        return false;
    *line = (struct table_line){.first = &checks[*next], .capacity = &blank};
    for (; *next < compared->check_count &&
           key_equal_but_quantity(&checks[*next].key, &line->first->key);
         ++*next) {
        const struct check *check = &checks[*next];
        if (check->key.quantity == QUANTITY_BYTES)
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
    if (!quantity_is_latency(check->key.quantity))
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
    enum quantity quantity = check->key.quantity;
    return quantity_is_latency(quantity) || quantity == QUANTITY_BANDWIDTH
               ? quantity_infos[quantity].unit
               : "";
}

struct line_name {
    struct phrase first, second;
};

static struct line_name name_of(const struct tables *tables, enum table_kind kind,
                                const struct check *check)
{
    const struct check_key *key = &check->key;
    if (kind == TABLE_FIGURES)
        return (struct line_name){compare_figure_name(tables->compared, key),
                                  phrase_of("%s", unit_of(check))};
    return (struct line_name){phrase_of("%s", kind == TABLE_LEVELS ? key->mode : key->memory),
                              phrase_of("%s", key->level)};
}

static struct phrase extremes_cells(const struct tables *tables, const struct check_key *key)
{
    double lowest_pct = NAN, highest_pct = NAN;
    for (size_t i = 0; i < tables->fleet->count; i++) {
        const struct recording *member = &tables->fleet->list[i];
        for (size_t at = 0; member->group == tables->group && at < member->compared.check_count;
             at++) {
            const struct check *check = &member->compared.checks[at];
            if (!key_equal(&check->key, key))
                continue;
            lowest_pct = fmin(lowest_pct, check->difference_pct);
            highest_pct = fmax(highest_pct, check->difference_pct);
        }
    }
    return phrase_of("%7s %7s", percent_cell(lowest_pct, true).text,
                     percent_cell(highest_pct, true).text);
}

static struct phrase group_cells(const struct tables *tables, const struct table_line *line,
                                 bool has_capacity)
{
    const struct check *first = line->first;
    struct phrase cells = phrase_of("%7s %s %7s", number_cell(first, first->reference).text,
                                    extremes_cells(tables, &first->key).text,
                                    percent_cell(first->limit_pct, false).text);
    if (has_capacity)
        phrase_add(&cells, "  ", "%9s %7s", size_cell(line->capacity->reference).text,
                   percent_cell(line->capacity->limit_pct, false).text);
    return cells;
}

/* Where a figure may differ by more than the tolerance and does, the verdict says by how much. */
static struct phrase verdict_cell(const struct tables *tables, const struct table_line *line)
{
    if (line->outcome != OUTCOME_SAME)
        return phrase_of("%s", compare_outcome_word(line->outcome));
    if (line->follows_clock)
        return phrase_of("clock only");
    return phrase_of(
        fabs(line->first->difference_pct) > tables->tolerance_pct ? "same, limit %.0f%%" : "same",
        line->first->limit_pct);
}

static struct phrase pair_cells(const struct tables *tables, const struct table_line *line,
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
    struct table_line line;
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
        struct table_line line;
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

/* A healthy member with the most checks, of those with the fullest mix of experiments that has one
 * which is not yet shown. NULL if there is none. */
static const struct recording *next_sample(const struct recordings *recordings, size_t group,
                                           unsigned shown)
{
    const struct recording *best = NULL;
    for (size_t i = 0; i < recordings->count; i++) {
        const struct recording *member = &recordings->list[i];
        unsigned mix = member->compared.experiments;
        if (member->group == group && (mix & ~shown) != 0 &&
            (!best || mix > best->compared.experiments ||
             (mix == best->compared.experiments && is_better_sample(member, best))))
            best = member;
    }
    return best;
}

/* Every member's checks hold the group's medians and limits, so a few members give all lines. */
void compare_table_group(struct result *result, const struct recordings *recordings, size_t group)
{
    unsigned shown = 0;
    for (const struct recording *sample; (sample = next_sample(recordings, group, shown));) {
        if (shown)
            result_verbatim(result, "\n");
        show_tables(&(struct tables){result, &sample->compared, recordings, .group = group});
        shown |= sample->compared.experiments;
    }
}
