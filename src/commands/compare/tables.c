/* The tables of `compare` for people: one line for each mode and level. */
#include "compare.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

struct level_line {
    const struct check *latency; /* in cycles where there are any */
    const struct check *capacity;
    enum outcome outcome;
    bool follows_clock;
};

static bool same_level(const struct check *one, const struct check *other)
{
    return strcmp(one->mode, other->mode) == 0 && strcmp(one->level, other->level) == 0;
}

/* Gathers the checks of the level at `*next`, and moves on. False after the last. */
static bool next_line(const struct compared_run *compared, size_t *next, struct level_line *line)
{
    static const struct check blank = {
        .value = NAN, .reference = NAN, .difference_pct = NAN, .limit_pct = NAN};
    while (*next < compared->check_count && compared->checks[*next].quantity > QUANTITY_NS)
        ++*next;
    if (*next == compared->check_count)
        return false;
    *line = (struct level_line){.latency = &compared->checks[*next], .capacity = &blank};
    for (; *next < compared->check_count && same_level(&compared->checks[*next], line->latency);
         ++*next) {
        const struct check *check = &compared->checks[*next];
        if (check->quantity == QUANTITY_CAPACITY)
            line->capacity = check;
        if (check->remark == REMARK_CLOCK)
            line->follows_clock = true;
        else if (check->outcome > line->outcome)
            line->outcome = check->outcome;
    }
    return true;
}

static struct phrase latency_cell(double latency)
{
    return phrase_of(isnan(latency) ? "-" : "%.*f", latency < 10 ? 2 : 1, latency);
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

struct name_widths {
    int mode, level;
};

static void widen(int *width, const char *text)
{
    if ((int)strlen(text) > *width)
        *width = (int)strlen(text);
}

/* Writes the two lines above a table, if there is to be one. */
static struct name_widths start_table(struct result *result, const struct compared_run *compared,
                                      int latency_width, const char *headings)
{
    struct name_widths widths = {(int)strlen("mode"), (int)strlen("level")};
    struct level_line line;
    if (!next_line(compared, &(size_t){0}, &line))
        return widths;
    for (size_t i = 0; i < compared->check_count; i++) {
        widen(&widths.mode, compared->checks[i].mode);
        widen(&widths.level, compared->checks[i].level);
    }
    result_verbatim(result, "%*s %-*s%s", widths.mode + widths.level + 2, "", latency_width,
                    line.latency->quantity == QUANTITY_CYCLES ? "latency (cycles)" : "latency (ns)",
                    "capacity (half-way)");
    result_verbatim(result, "%-*s %-*s %s", widths.mode, "mode", widths.level, "level", headings);
    return widths;
}

void compare_table_pair(struct result *result, const struct compared_run *compared)
{
    struct name_widths widths = start_table(
        result, compared, 28, "   base     new  change       base       new  change  verdict");
    struct level_line line;
    for (size_t next = 0; next_line(compared, &next, &line);)
        result_verbatim(
            result, "%-*s %-*s %7s %7s %7s  %9s %9s %7s  %s", widths.mode, line.latency->mode,
            widths.level, line.latency->level, latency_cell(line.latency->reference).text,
            latency_cell(line.latency->value).text,
            percent_cell(line.latency->difference_pct, true).text,
            size_cell(line.capacity->reference).text, size_cell(line.capacity->value).text,
            percent_cell(line.capacity->difference_pct, true).text,
            line.follows_clock && line.outcome == OUTCOME_SAME
                ? "clock only"
                : compare_outcome_word(line.outcome));
}

struct extremes {
    double lowest_pct, highest_pct;
};

static struct extremes extremes_of(const struct recordings *recordings, size_t group,
                                   const struct check *like)
{
    struct extremes extremes = {NAN, NAN};
    for (size_t i = 0; i < recordings->count; i++) {
        const struct compared_run *compared = &recordings->list[i].compared;
        for (size_t at = 0; recordings->list[i].group == group && at < compared->check_count;
             at++) {
            const struct check *check = &compared->checks[at];
            if (check->quantity != like->quantity || !same_level(check, like))
                continue;
            extremes.lowest_pct = fmin(extremes.lowest_pct, check->difference_pct);
            extremes.highest_pct = fmax(extremes.highest_pct, check->difference_pct);
        }
    }
    return extremes;
}

/* Its checks hold the group's medians and limits. */
static const struct compared_run *most_checked(const struct recordings *recordings, size_t group)
{
    static const struct compared_run unchecked;
    const struct compared_run *most = &unchecked;
    for (size_t i = 0; i < recordings->count; i++)
        if (recordings->list[i].group == group &&
            recordings->list[i].compared.check_count > most->check_count)
            most = &recordings->list[i].compared;
    return most;
}

void compare_table_group(struct result *result, const struct recordings *recordings, size_t group)
{
    const struct compared_run *compared = most_checked(recordings, group);
    struct name_widths widths =
        start_table(result, compared, 35, " median  lowest highest   limit     median   limit");
    struct level_line line;
    for (size_t next = 0; next_line(compared, &next, &line);) {
        struct extremes extremes = extremes_of(recordings, group, line.latency);
        result_verbatim(result, "%-*s %-*s %7s %7s %7s %7s  %9s %7s", widths.mode,
                        line.latency->mode, widths.level, line.latency->level,
                        latency_cell(line.latency->reference).text,
                        percent_cell(extremes.lowest_pct, true).text,
                        percent_cell(extremes.highest_pct, true).text,
                        percent_cell(line.latency->limit_pct, false).text,
                        size_cell(line.capacity->reference).text,
                        percent_cell(line.capacity->limit_pct, false).text);
    }
}
