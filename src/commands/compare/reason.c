/* A recording's verdict in words. */
#include "compare.h"

#include <math.h>
#include <string.h>

const char *compare_outcome_word(enum outcome outcome)
{
    static const char *const words[] = {"same", "inconclusive", "different"};
    return words[outcome];
}

static bool is_news(const struct check *check)
{
    return check->outcome != OUTCOME_SAME && check->remark != REMARK_CLOCK;
}

/* Modes and units mostly repeat each other, so the first of the worst speaks for them all. */
static bool speaks_for_its_level(const struct compared_run *compared, const struct check *check)
{
    for (size_t i = 0; i < compared->check_count; i++) {
        const struct check *other = &compared->checks[i];
        if (is_news(other) && strcmp(other->level, check->level) == 0 &&
            (other->quantity == QUANTITY_CAPACITY) == (check->quantity == QUANTITY_CAPACITY) &&
            (other->outcome > check->outcome ||
             (other->outcome == check->outcome && other < check)))
            return false;
    }
    return true;
}

static void add_remark(struct phrase *reason, const struct check *check)
{
    if (check->remark == REMARK_UNCERTAIN)
        phrase_add(reason, " ", "(uncertain by %.1f%%)", check->margin_pct);
    else if (check->remark == REMARK_NO_PLATEAU)
        phrase_add(reason, " ", "(a level on one side only)");
    else if (check->remark == REMARK_BUSY_HOST)
        phrase_add(reason, " ", "(busy host)");
    else if (check->remark == REMARK_LONE_POINT)
        phrase_add(reason, " ", "(one point only)");
}

/* The unit matters only where the clock has changed too. */
static const char *quantity_word(enum quantity quantity, bool has_new_clock)
{
    if (quantity == QUANTITY_CAPACITY)
        return "capacity";
    if (!has_new_clock)
        return "latency";
    return quantity == QUANTITY_NS ? "nanoseconds" : "cycles";
}

static void add_check(struct phrase *reason, const struct check *check, bool has_new_clock)
{
    if (check->remark == REMARK_NOT_MEASURED)
        phrase_add(reason, ", ", "%s not measured%s", check->level,
                   isnan(check->value) ? "" : " in the baseline");
    else if (check->quantity == QUANTITY_CLOCK)
        phrase_add(reason, ", ", "clock %+.1f%% (%.0f MHz, not %.0f)", check->difference_pct,
                   check->value, check->reference);
    else
        phrase_add(reason, ", ", "%s %s %+.1f%%", check->level,
                   quantity_word(check->quantity, has_new_clock), check->difference_pct);
    add_remark(reason, check);
}

static const char *why_unchecked(const struct recording *recording)
{
    size_t level_count = 0;
    for (size_t i = 0; i < recording->compared.curve_count; i++)
        level_count += recording->compared.curves[i].levels.count;
    if (level_count == 0)
        return "its curve shows no level";
    return recording->base ? "no mode, level or unit in common with the baseline"
                           : "no other recording has its model, settings and modes";
}

struct phrase compare_reason(const struct recording *recording)
{
    struct phrase reason = {""};
    const struct compared_run *compared = &recording->compared;
    bool has_new_clock = compared->check_count > 0 &&
                         compared->checks[0].quantity == QUANTITY_CLOCK &&
                         is_news(&compared->checks[0]);
    size_t told = 0;
    bool is_split = false;
    for (size_t i = 0; i < compared->check_count; i++) {
        if (!is_news(&compared->checks[i]) || !speaks_for_its_level(compared, &compared->checks[i]))
            continue;
        add_check(&reason, &compared->checks[i], has_new_clock);
        is_split |= compared->checks[i].remark == REMARK_SPLIT;
        told++;
    }
    if (is_split && recording_outcome(recording) != OUTCOME_DIFFERENT)
        phrase_add(&reason, "; ", "too few agree to call it an outlier");
    if (told == 1 && compared->check_count > 1 && has_new_clock)
        phrase_add(&reason, "; ", "the levels changed no more than the clock explains");
    if (told == 0 && recording_outcome(recording) != OUTCOME_SAME)
        phrase_add(&reason, "", "%s",
                   recording->defect ? recording->defect : why_unchecked(recording));
    return reason;
}
