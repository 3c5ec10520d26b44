/* A recording's verdict in words. */
#include "compare.h"

#include "base/units.h"
#include "commands/compare/rules/estimate.h"

#include <math.h>
#include <string.h>

enum { MOST_CHECKS = 8, MOST_STRETCHES = 3 };

struct telling {
    const struct compared_run *compared;
    bool has_new_clock;
    struct phrase text;
    size_t told;
    bool is_split;
};

static bool is_news(const struct check *check)
{
    return check->outcome != OUTCOME_SAME && check->remark != REMARK_CLOCK;
}

static bool is_stretch(const struct check *check)
{
    return key_is_curve(&check->key);
}

static bool tell_the_same(const struct check *one, const struct check *other)
{
    struct check_key key = other->key;
    if (key.experiment == EXPERIMENT_SWEEP)
        key.mode = one->key.mode;
    bool in_other_unit =
        quantity_is_latency(key.quantity) && quantity_is_latency(one->key.quantity);
    if (!key_equal_but_quantity(&one->key, &key) ||
        (key.quantity != one->key.quantity && !in_other_unit))
        return false;
    return !is_stretch(one) ||
           ((one->difference_pct > 0) == (other->difference_pct > 0) &&
            one->from_bytes <= other->to_bytes && other->from_bytes <= one->to_bytes);
}

static bool says_more(const struct check *one, const struct check *other)
{
    double width = one->to_bytes / one->from_bytes,
           other_width = other->to_bytes / other->from_bytes;
    if (one->outcome != other->outcome)
        return one->outcome > other->outcome;
    return is_stretch(one) && width != other_width ? width > other_width : one < other;
}

/* Modes and units mostly repeat each other, so one check speaks for all that tell the same: the
 * worst, then the widest stretch, then the first. */
static bool is_told(const struct compared_run *compared, const struct check *check)
{
    for (size_t i = 0; is_news(check) && i < compared->check_count; i++) {
        const struct check *other = &compared->checks[i];
        if (is_news(other) && tell_the_same(check, other) && says_more(other, check))
            return false;
    }
    return is_news(check);
}

static void add_remark(struct phrase *reason, const struct check *check)
{
    static const char *const remarks[] = {[REMARK_NO_PLATEAU] = "a level on one side only",
                                          [REMARK_BUSY_HOST] = "busy host",
                                          [REMARK_LONE_POINT] = "one point only",
                                          [REMARK_EDGE] = "a moved edge could explain it",
                                          [REMARK_INCOMPLETE] = "some SMs were not measured"};
    if (check->remark == REMARK_UNCERTAIN)
        phrase_add(reason, " ", "(uncertain by %.1f%%)", check->margin_pct);
    else if (remarks[check->remark])
        phrase_add(reason, " ", "(%s)", remarks[check->remark]);
}

/* Whether the change is alike in cycles and in nanoseconds, or only one of them was compared. */
static bool holds_in_any_unit(const struct compared_run *compared, const struct check *check)
{
    bool has_other_unit = false;
    for (size_t i = 0; i < compared->check_count; i++) {
        const struct check *other = &compared->checks[i];
        if (!quantity_is_latency(other->key.quantity) || other->key.quantity == check->key.quantity)
            continue;
        has_other_unit = true;
        if (tell_the_same(check, other) &&
            fabs((100 + other->difference_pct) / (100 + check->difference_pct) - 1) < 0.02)
            return true;
    }
    return !has_other_unit;
}

static const char *quantity_word(const struct telling *telling, const struct check *check)
{
    enum quantity quantity = check->key.quantity;
    if (!quantity_is_latency(quantity))
        return quantity == QUANTITY_BYTES ? " capacity" : "";
    if (holds_in_any_unit(telling->compared, check))
        return " latency";
    return quantity == QUANTITY_NS ? " nanoseconds" : " cycles";
}

static struct phrase name_of(const struct telling *telling, const struct check *check)
{
    const struct check_key *key = &check->key;
    if (key->quantity == QUANTITY_NONE)
        return phrase_of("%s", experiments[key->experiment]->name);
    if (key->experiment != EXPERIMENT_SWEEP)
        return compare_figure_name(telling->compared, key);
    struct phrase name = phrase_of("%s", key->is_other_memory ? key->memory : "");
    if (strncmp(key->level, name.text, strlen(name.text)) == 0 && *key->level)
        return phrase_of("%s", key->level);
    if (*key->level)
        phrase_add(&name, " ", "%s", key->level);
    return name;
}

static struct phrase words_for(const struct telling *telling, const struct check *check)
{
    struct phrase words = name_of(telling, check);
    enum quantity quantity = check->key.quantity;
    if (check->remark == REMARK_NOT_MEASURED) {
        bool is_there = quantity == QUANTITY_NONE
                            ? compared_has(telling->compared, check->key.experiment)
                            : !isnan(check->value);
        phrase_add(&words, " ", "not measured%s", is_there ? " in the baseline" : "");
    } else if (quantity == QUANTITY_CLOCK) {
        words = phrase_of("clock %+.1f%% (%.0f MHz, not %.0f)", check->difference_pct, check->value,
                          check->reference);
        if (check->difference_pct < 0 &&
            clock_range_is_wide(estimate_clock_range(telling->compared)))
            phrase_add(&words, " ", "during part of the run");
    } else if (quantity == QUANTITY_SMS || quantity == QUANTITY_PARTITIONS) {
        words = phrase_of("%s %g (not %g)", words.text, check->value, check->reference);
    } else {
        phrase_add(&words, "", "%s %+.1f%%", quantity_word(telling, check) + !*words.text,
                   check->difference_pct);
    }
    if (is_stretch(check))
        phrase_add(&words, " ", "from %s to %s", units_size(check->from_bytes).text,
                   units_size(check->to_bytes).text);
    if (!isnan(check->sm) && check->remark != REMARK_INCOMPLETE)
        phrase_add(&words, " ", "(SM %.0f)", check->sm);
    add_remark(&words, check);
    return words;
}

/* Tells the stretches of curves, or all the other checks. Differences come before doubts. */
static void tell(struct telling *telling, bool of_stretches, size_t most)
{
    const struct compared_run *compared = telling->compared;
    struct phrase list = {""};
    size_t count = 0;
    for (enum outcome outcome = OUTCOME_DIFFERENT; outcome > OUTCOME_SAME; outcome--)
        for (size_t i = 0; i < compared->check_count; i++) {
            const struct check *check = &compared->checks[i];
            if (check->outcome != outcome || is_stretch(check) != of_stretches ||
                !is_told(compared, check))
                continue;
            if (count++ < most)
                phrase_add(&list, ", ", "%s", words_for(telling, check).text);
            telling->is_split |= check->remark == REMARK_SPLIT;
        }
    if (count > most)
        phrase_add(&list, " ", "and %zu more", count - most);
    if (count > 0)
        phrase_add(&telling->text, "; ", "%s", list.text);
    telling->told += count;
}

static bool has_unit(const struct compared_run *compared, enum quantity unit)
{
    for (size_t i = 0; i < compared->curve_count; i++) {
        const struct profile *profile = &compared->curves[i].profile;
        if (profile->count > 0 && !isnan(profile->points->latency[unit]))
            return true;
    }
    for (size_t i = 0; i < compared->figure_count; i++)
        if (compared->figures[i].key.quantity == unit &&
            !isnan(compared->figures[i].estimate.value))
            return true;
    return false;
}

static const char *why_no_latency(const struct recording *recording)
{
    const struct compared_run *own = &recording->compared;
    if (!recording->base)
        return "no other recording has its model, settings, modes, sizes and unit of latency";
    const struct compared_run *base = &recording->base->compared;
    if (!(own->experiments & base->experiments))
        return "no latency was compared, as the two are of different experiments";
    if (has_unit(own, QUANTITY_CYCLES) != has_unit(base, QUANTITY_CYCLES) &&
        has_unit(own, QUANTITY_NS) != has_unit(base, QUANTITY_NS))
        return "no latency was compared, as one has only cycles and the other only nanoseconds";
    return "no latency was compared, as the two have no mode or sizes in common";
}

struct phrase compare_reason(const struct recording *recording)
{
    const struct compared_run *compared = &recording->compared;
    if (recording->defect)
        return phrase_of("%s", recording->defect);
    struct telling telling = {compared,
                              .has_new_clock = compared->check_count > 0 &&
                                               compared->checks->key.quantity == QUANTITY_CLOCK &&
                                               is_news(compared->checks)};
    tell(&telling, false, MOST_CHECKS);
    tell(&telling, true, MOST_STRETCHES);
    if (telling.is_split && recording_outcome(recording) != OUTCOME_DIFFERENT)
        phrase_add(&telling.text, "; ", "too few agree to call it an outlier");
    if (!compare_saw_latency(compared))
        phrase_add(&telling.text, "; ", "%s", why_no_latency(recording));
    else if (telling.told == 1 && telling.has_new_clock)
        phrase_add(&telling.text, "; ", "the levels changed no more than the clock explains");
    if (recording->throttle && telling.told > 0)
        phrase_add(&telling.text, "; ", "the clock was held down (cause: %s)", recording->throttle);
    return telling.text;
}
