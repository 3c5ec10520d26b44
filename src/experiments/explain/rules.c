#include "rules.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

#define KEPT_SHARE 0.7
#define GONE_SHARE 0.25
#define CONTROL_SHARE 0.1 /* of its lines, by which a control may be off */
#define WHOLE_SHARE 0.95
#define STRAY_SHARE                                                                                \
    0.02 /* a flush that leaves a few percent more already slows the next kernel                   \
          */

static const struct verdict_text unclear = {""};

enum says { SAYS_NO, SAYS_YES, SAYS_NEITHER };

static enum says says(const struct evidence *evidence)
{
    bool wants_kept = evidence->role == CASE_KEPT;
    if (evidence->share >= KEPT_SHARE)
        return wants_kept ? SAYS_YES : SAYS_NO;
    if (evidence->share <= GONE_SHARE)
        return wants_kept ? SAYS_NO : SAYS_YES;
    return SAYS_NEITHER;
}

static size_t count_saying(const struct evidence *const *cases, size_t count, enum says what)
{
    size_t saying = 0;
    for (size_t i = 0; i < count; i++)
        saying += says(cases[i]) == what;
    return saying;
}

static struct verdict_text word(const char *text)
{
    struct verdict_text verdict = unclear;
    TEXT_APPEND(verdict.text, "%s", text ? text : "");
    return verdict;
}

#define RULE(name)                                                                                 \
    struct verdict_text name(const struct evidence *const *cases, size_t count,                    \
                             __attribute__((unused)) const char *const *words)

RULE(rule_yes_no)
{
    size_t yes = count_saying(cases, count, SAYS_YES);
    if (count_saying(cases, count, SAYS_NEITHER) > 0)
        return unclear;
    return word(words[yes == count ? 0 : yes == 0 ? 1 : 2]);
}

RULE(rule_always)
{
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isnan(cases[i]->share))
            return unclear;
        least = fmin(least, cases[i]->share);
    }
    return least >= 0.98 ? word(words[0]) : least <= 0.9 ? word(words[1]) : unclear;
}

RULE(rule_every)
{
    return count == 1 && !isnan(cases[0]->share) ? word(words[cases[0]->share < 1]) : unclear;
}

RULE(rule_list)
{
    struct verdict_text verdict = unclear;
    for (size_t i = 0; i < count; i++) {
        if (isnan(cases[i]->share))
            return unclear;
        if (says(cases[i]) != SAYS_NO)
            TEXT_APPEND(verdict.text, "%s%s%s", *verdict.text ? " / " : "", cases[i]->label,
                        says(cases[i]) == SAYS_YES ? "" : " (in part)");
    }
    if (count_saying(cases, count, SAYS_NEITHER) == count)
        return unclear;
    return *verdict.text ? verdict : word(words[0]);
}

static bool is_part(const struct evidence *evidence)
{
    return evidence->share >= GONE_SHARE + 0.1 && evidence->share < KEPT_SHARE;
}

RULE(rule_degree)
{
    enum says said = count == 1 ? says(cases[0]) : SAYS_NEITHER;
    return said != SAYS_NEITHER              ? word(words[said == SAYS_NO])
           : count == 1 && is_part(cases[0]) ? word(words[2])
                                             : unclear;
}

/* A counts as winning even if only a part of the lines were kept, since a read may not reach all
 * the lines that are cached already. */
RULE(rule_order)
{
    if (count != 2)
        return unclear;
    for (size_t i = 0; i < count; i++)
        if (says(cases[i]) == SAYS_NEITHER && !is_part(cases[i]))
            return unclear;
    bool a_wins_first = says(cases[0]) != SAYS_NO;
    bool a_wins_last = says(cases[1]) != SAYS_NO;
    return word(words[a_wins_first == a_wins_last ? !a_wins_first : 2 + a_wins_first]);
}

RULE(rule_shares)
{
    double lead = count == 2 ? cases[0]->share - cases[1]->share : NAN;
    return lead > 0.2         ? word(words[0])
           : lead < -0.2      ? word(words[1])
           : fabs(lead) < 0.1 ? word(words[2])
                              : unclear;
}

static struct verdict_text judge_change(const struct evidence *const *cases, double ratio,
                                        double least_pct, const char *const *words)
{
    double change_pct = 100 * (ratio - 1);
    double ci95_pct = stats_combine(cases[0]->ci95_pct, cases[1]->ci95_pct);
    if (fabs(change_pct) + ci95_pct <= least_pct)
        return word(words[2]);
    return fabs(change_pct) - ci95_pct > least_pct ? word(words[change_pct > 0]) : unclear;
}

RULE(rule_latency)
{
    return count == 2
               ? judge_change(cases, cases[1]->latency_cycles / cases[0]->latency_cycles, 1, words)
               : unclear;
}

RULE(rule_time)
{
    return count == 2 ? judge_change(cases, cases[1]->value / cases[0]->value, 5, words) : unclear;
}

RULE(rule_size)
{
    return count == 1 && cases[0]->value >= 0 ? word(units_size(cases[0]->value).text) : unclear;
}

/* The first case asks for one byte, and so finds the step if there is one. */
RULE(rule_rounding)
{
    double step = cases[0]->value;
    bool exact = true;
    bool up = step > 0;
    for (size_t i = 0; i < count; i++) {
        exact &= cases[i]->value == cases[i]->offset_bytes;
        up &= cases[i]->value == ceil(cases[i]->offset_bytes / step) * step;
    }
    struct verdict_text verdict = word(exact ? words[0] : "");
    if (up && !exact)
        TEXT_APPEND(verdict.text, "up to a multiple of %s", units_size(step).text);
    return verdict;
}

RULE(rule_run)
{
    size_t whole = 0;
    while (whole < count && cases[whole]->share >= WHOLE_SHARE)
        whole++;
    if (whole == count || !(cases[whole]->share <= KEPT_SHARE))
        return unclear;
    return word(whole ? units_size(cases[whole - 1]->value).text : words[0]);
}

/* Between neighbouring ratios, a staircase rises by much more than the ratio does or not at all,
 * while a straight line rises by about as much. */
RULE(rule_steps)
{
    size_t flats = 0;
    size_t slopes = 0;
    double jumps[RULE_MAX_CASES];
    size_t jump_count = 0;
    for (size_t i = 1; i < count; i++) {
        double rise = cases[i]->share - cases[i - 1]->share;
        double slope = rise / (cases[i]->hit_ratio - cases[i - 1]->hit_ratio);
        flats += fabs(slope) < 0.4;
        slopes += slope >= 0.4 && slope <= 1.6;
        if (slope > 1.6)
            jumps[jump_count++] = rise;
    }
    if (slopes > 0 && 10 * slopes >= 9 * (count - 1))
        return word(words[0]);
    struct verdict_text verdict = unclear;
    double steps = (double)jump_count + round(cases[0]->share / stats_median(jumps, jump_count));
    if (jump_count > 0 && 10 * (flats + jump_count) >= 9 * (count - 1) &&
        cases[count - 1]->share >= KEPT_SHARE)
        TEXT_APPEND(verdict.text, "in steps of 1/%.0f", steps);
    return verdict;
}

RULE(rule_first)
{
    size_t first = count;
    while (first > 0 &&
           fabs(cases[first - 1]->share - (cases[first - 1]->role == CASE_KEPT)) <= STRAY_SHARE)
        first--;
    if (first == count)
        return says(cases[count - 1]) == SAYS_NO ? word(words[0]) : unclear;
    return word(cases[first]->label);
}

/* Up to 5% slower counts as chance, and up to 25% as "a little". */
RULE(rule_slows)
{
    struct verdict_text verdict = word(words[0]);
    size_t slowed = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double worst = 1;
        for (; end < count && strcmp(cases[end]->label, cases[first]->label) == 0; end++) {
            if (!(cases[end]->value > 0))
                return unclear;
            worst = fmax(worst, cases[end]->value / cases[first]->value);
        }
        if (worst > 1.05)
            TEXT_APPEND(verdict.text, "%s %s%s", slowed++ ? " /" : "", cases[first]->label,
                        worst > 1.25 ? "" : " (a little)");
    }
    return slowed ? verdict : word(words[1]);
}

RULE(rule_ranking)
{
    const struct evidence *sorted[RULE_MAX_CASES] = {cases[0]};
    for (size_t i = 0; i < count; i++) {
        if (!(cases[i]->value > 0))
            return unclear;
        size_t at = i;
        for (; at > 0 && sorted[at - 1]->value > 1.2 * cases[i]->value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = cases[i];
    }
    struct verdict_text verdict = word(sorted[0]->label);
    for (size_t i = 1; i < count; i++)
        TEXT_APPEND(verdict.text, " %s %s",
                    sorted[i]->value > 1.2 * sorted[i - 1]->value ? "<" : "~", sorted[i]->label);
    return verdict;
}

struct verdict_text evidence_verdict(const struct evidence *evidence, size_t count, rule_fn *rule,
                                     const char *const *words)
{
    const struct evidence *cases[RULE_MAX_CASES];
    size_t case_count = 0;
    bool sound = true;
    for (const struct evidence *item = evidence; item < evidence + count; item++) {
        bool is_control = item->role == CONTROL_KEPT || item->role == CONTROL_GONE;
        bool is_case = item->role == CASE_KEPT || item->role == CASE_GONE;
        sound &= !((is_control || is_case) && item->disturbed) &&
                 (!is_control || fabs(item->share - (item->role == CONTROL_KEPT)) <= CONTROL_SHARE);
        if (is_case && case_count < RULE_MAX_CASES)
            cases[case_count++] = item;
    }
    struct verdict_text verdict =
        sound && case_count > 0 ? rule(cases, case_count, words) : unclear;
    return *verdict.text ? verdict : word(INCONCLUSIVE);
}
