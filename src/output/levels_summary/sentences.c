/* The verdict in words. */
#include "findings.h"

#include <string.h>

struct phrase difference_text(const struct difference *difference)
{
    int decimals = fabs(difference->pct) < 99.95 ? 1 : 0;
    double pct = fabs(difference->pct) < 0.05 ? 0 : difference->pct;
    if (isnan(difference->ci95_pct))
        return phrase_of("%+.*f%%", decimals, pct);
    /* Rounded up, so that no interval reads as narrower than it is. */
    return phrase_of("%+.*f ±%.*f%%", decimals, pct, decimals,
                     decimals ? ceil(10 * difference->ci95_pct) / 10 : ceil(difference->ci95_pct));
}

static size_t count_of(const struct differences *differences, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < differences->count; i++)
        count += differences->at[i].verdict == verdict;
    return count;
}

static const char *list_separator(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 < count ? ", " : " and ";
}

static const char *clause_separator(size_t listed_before, size_t count, size_t total)
{
    return listed_before == 0 ? "" : listed_before + count < total ? "," : ", and";
}

static void put_place(struct phrase *words, const struct difference *difference, bool is_first,
                      bool has_table)
{
    bool has_amount = difference->verdict == VERDICT_COSTS || difference->verdict == VERDICT_GAINS;
    bool has_cycles = !isnan(difference->cycles);
    double amount = fabs(has_cycles ? difference->cycles : difference->ns);
    if (has_amount)
        TEXT_APPEND(words->text, "%.*f %s ", amount < 10 ? 1 : 0, amount,
                    has_cycles ? "cycles" : "ns");
    TEXT_APPEND(words->text, "%s%s",
                !has_amount && !is_first ? ""
                : difference->is_level   ? "in "
                                         : "at ",
                difference->level);
    if (!has_table)
        TEXT_APPEND(words->text, " (%s)", difference_text(difference).text);
}

static void put_clauses(struct phrase *words, const struct differences *differences, bool has_table)
{
    static const char *const verbs[] = {"costs", "gains", "makes no difference", "is inconclusive"};
    size_t listed_before = 0;
    for (enum verdict verdict = VERDICT_COSTS; verdict <= VERDICT_INCONCLUSIVE; verdict++) {
        size_t count = count_of(differences, verdict);
        if (count > 0)
            TEXT_APPEND(words->text, "%s %s ",
                        clause_separator(listed_before, count, differences->count), verbs[verdict]);
        listed_before += count;
        for (size_t i = 0, listed = 0; i < differences->count; i++) {
            if (differences->at[i].verdict != verdict)
                continue;
            TEXT_APPEND(words->text, "%s", list_separator(listed, count));
            put_place(words, &differences->at[i], listed++ == 0, has_table);
        }
    }
}

/* Counts only where both modes miss L1. At a size whose level is unknown, cg may be slower merely
 * because ca hits in L1, so a cost there is not counted. */
static const char *bypass_answer(const struct differences *differences)
{
    size_t misses[VERDICT_INCONCLUSIVE + 1] = {0};
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *at = &differences->at[i];
        misses[at->verdict] += !at->is_l1 && (at->is_level || at->verdict != VERDICT_COSTS);
    }
    size_t not_cheaper = misses[VERDICT_COSTS] + misses[VERDICT_SAME];
    if (misses[VERDICT_GAINS] > 0)
        return not_cheaper + misses[VERDICT_INCONCLUSIVE] > 0
                   ? ": bypassing L1 makes some misses cheaper"
                   : ": bypassing L1 makes a miss cheaper";
    if (misses[VERDICT_INCONCLUSIVE] > 0)
        return not_cheaper > 0 ? ": bypassing L1 makes no miss cheaper where this run can tell"
                               : ": this run cannot tell if bypassing L1 makes a miss cheaper";
    return not_cheaper > 0 ? ": bypassing L1 does not make a miss cheaper" : "";
}

void levels_summary_say_verdict(struct result *result, const struct setup *setup, size_t other)
{
    struct differences differences = setup_differences(setup, other);
    if (differences.count == 0)
        return;
    const char *base = setup->curve[0]->curve.mode;
    const char *mode = setup->curve[other]->curve.mode;
    struct phrase words =
        phrase_of("Against %s, %s", *base ? base : "the rows without a mode", mode);
    put_clauses(&words, &differences, setup_is_side_by_side(setup));
    bool asks_bypass =
        strcmp(mode, "cg") == 0 && (strcmp(base, "ca") == 0 || strcmp(base, "plain") == 0);
    result_say(result, "%s%s.", words.text, asks_bypass ? bypass_answer(&differences) : "");
}
