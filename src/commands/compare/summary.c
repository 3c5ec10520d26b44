/* The summary of `compare`, which fits a screen for two recordings and for a thousand. */
#include "compare.h"

#include "settings_diff.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum { MOST_TABLES = 3, MOST_NAMED = 20 };

struct outcome_tally {
    size_t of[OUTCOME_DIFFERENT + 1];
};

static struct outcome_tally tally_of(const struct recordings *recordings)
{
    struct outcome_tally tally = {0};
    for (size_t i = 0; i < recordings->count; i++)
        tally.of[recording_outcome(&recordings->list[i])]++;
    return tally;
}

static struct phrase model_of(const struct recording *recording)
{
    struct phrase model = {""};
    phrase_add(&model, "", "%s", *recording->device ? recording->device : "Unnamed device");
    if (!isnan(recording->sm_count))
        phrase_add(&model, ", ", "%.0f SMs", recording->sm_count);
    if (!isnan(recording->l2_bytes))
        phrase_add(&model, ", ", "%s of L2", units_size(recording->l2_bytes).text);
    return model;
}

static void say_differences(struct result *result, const struct recording *recording,
                            unsigned classes, const char *introduction)
{
    struct phrase list = traits_against_base(recording, classes);
    if (*list.text)
        result_say(result, "%s: %s.", introduction, list.text);
}

/* A file of several memories is several recordings, which share out those of their baseline. */
static bool is_compared(const struct recording *one, const struct recording_part *part,
                        const struct recording *other, const struct recordings *recordings)
{
    if (recording_counterpart(one, part, other))
        return true;
    for (size_t i = 0; part->is_other_memory && i < recordings->count; i++) {
        const struct recording *sibling = &recordings->list[i];
        if (sibling->file == other->file && sibling->base == one &&
            strcmp(sibling->uuid, other->uuid) == 0 && recording_counterpart(one, part, sibling))
            return true;
    }
    return false;
}

/* "map, load": what only `one` holds, so that "same" is not taken to cover it. */
static struct phrase held_alone(const struct recording *one, const struct recording *other,
                                const struct recordings *recordings)
{
    struct phrase list = {""}, memories = {""};
    unsigned listed = 0;
    bool compared_a_memory = false;
    for (size_t i = 0; i < one->part_count; i++) {
        const struct recording_part *part = &one->parts[i];
        if (is_compared(one, part, other, recordings))
            compared_a_memory |= part->is_other_memory;
        else if (part->is_other_memory)
            phrase_add(&memories, ", ", "%s memory", part->memory);
        else
            listed |= 1U << part->experiment;
    }
    for (size_t experiment = 0; experiment < experiment_count; experiment++)
        if (listed & 1U << experiment)
            phrase_add(&list, ", ", "%s", experiments[experiment]->name);
    if (*memories.text)
        phrase_add(&list, ", ", "%s", compared_a_memory ? memories.text : "other memories");
    return list;
}

static struct phrase not_compared(const struct recordings *recordings,
                                  const struct recording *recording)
{
    struct phrase of_base = held_alone(recording->base, recording, recordings);
    struct phrase of_new = held_alone(recording, recording->base, recordings);
    struct phrase list = {""};
    if (*of_base.text)
        phrase_add(&list, "; ", "%s (only in the baseline)", of_base.text);
    if (*of_new.text)
        phrase_add(&list, "; ", "%s (not in the baseline)", of_new.text);
    return list;
}

static void show_pair(struct result *result, const struct recordings *recordings,
                      const struct recording *recording, double tolerance_pct)
{
    result_heading(result, "%s", model_of(recording).text);
    result_verbatim(result, "base  %s\nnew   %s\n\n", recording_name(recording->base).text,
                    recording_name(recording).text);
    compare_table_pair(result, &recording->compared, tolerance_pct);
    enum outcome outcome = recording_outcome(recording);
    if (outcome == OUTCOME_SAME)
        result_say(result, "Verdict: same, at a tolerance of %g%%.", tolerance_pct);
    else
        result_say(result, "Verdict: %s: %s.", compare_outcome_word(outcome),
                   compare_reason(recording).text);
    struct phrase rest = not_compared(recordings, recording);
    if (*rest.text)
        result_say(result, "Not compared: %s.", rest.text);
    say_differences(result, recording, ROLE_MODEL, "The model differs");
    say_differences(result, recording, ROLE_SETTING, "Settings that affect latency differ");
    say_differences(result, recording, ROLE_CONTEXT | TRAIT_EXTENT, "Other differences");
}

static void name_one(struct result *result, const struct recordings *recordings,
                     const struct recording *recording)
{
    result_verbatim(result, "%s", recording_name(recording).text);
    result_verbatim(result, "    %s", compare_reason(recording).text);
    if (recording->defect)
        return;
    struct traits usual = traits_usual(recordings, recording->group);
    struct phrase unusual = recording->base
                                ? traits_against_base(recording, TRAIT_ANY)
                                : traits_differences(&recording->traits, &usual, TRAIT_ANY);
    if (*unusual.text)
        result_verbatim(result, "    has %s", unusual.text);
}

static void name_all(struct result *result, const struct recordings *recordings,
                     enum outcome outcome, const char *title)
{
    size_t total = tally_of(recordings).of[outcome];
    if (total > 0)
        result_heading(result, "%s", title);
    size_t named = 0;
    for (size_t i = 0; i < recordings->count && named < MOST_NAMED; i++) {
        if (recording_outcome(&recordings->list[i]) != outcome)
            continue;
        name_one(result, recordings, &recordings->list[i]);
        named++;
    }
    if (named < total)
        result_verbatim(result, "and %zu more; the rows (-o FILE) name them all", total - named);
}

static void say_tally(struct result *result, const struct recordings *recordings,
                      const char *different, double tolerance_pct)
{
    struct outcome_tally tally = tally_of(recordings);
    result_say(result, "%zu same, %zu %s, %zu inconclusive, at a tolerance of %g%%.",
               tally.of[OUTCOME_SAME], tally.of[OUTCOME_DIFFERENT], different,
               tally.of[OUTCOME_INCONCLUSIVE], tolerance_pct);
}

static void say_not_compared(struct result *result, const struct recordings *recordings)
{
    struct phrase first = {""};
    size_t count = 0;
    for (const struct recording *one = recordings->list; one < recordings->list + recordings->count;
         one++)
        if (one->base && *not_compared(recordings, one).text && count++ == 0)
            first =
                phrase_of("%s: %s", recording_name(one).text, not_compared(recordings, one).text);
    if (count > 0)
        result_say(result, "Compared only in part: %zu, such as %s.", count, first.text);
}

void compare_summarise_pairs(struct result *result, const struct recordings *recordings,
                             double tolerance_pct)
{
    bool in_full = recordings->count <= MOST_TABLES;
    for (size_t i = 0; i < recordings->count; i++)
        in_full &= recordings->list[i].base != NULL;
    for (size_t i = 0; in_full && i < recordings->count; i++)
        show_pair(result, recordings, &recordings->list[i], tolerance_pct);
    if (in_full)
        return;
    name_all(result, recordings, OUTCOME_DIFFERENT, "Different from the baseline");
    name_all(result, recordings, OUTCOME_INCONCLUSIVE, "Inconclusive");
    say_not_compared(result, recordings);
    say_tally(result, recordings, "different", tolerance_pct);
}

/* Names an earlier group of the same model, if there is one, and the settings that differ. */
static void say_settings(struct result *result, const struct recordings *recordings,
                         const struct recording *member)
{
    for (const struct recording *other = recordings->list; other < member; other++) {
        if (!other->group || !traits_match(&other->traits, &member->traits, ROLE_MODEL))
            continue;
        struct phrase list = traits_differences(&member->traits, &other->traits, ROLE_SETTING);
        result_say(result, "Kept apart from group %zu by its settings: %s.", other->group,
                   *list.text ? list.text : "one of them does not record them all");
        return;
    }
}

/* ECC that was switched off is worth knowing of, even in a device that measures the same. */
static void say_memory_states(struct result *result, const struct recordings *recordings,
                              size_t group)
{
    struct traits usual = traits_memory_state(traits_usual(recordings, group));
    struct phrase first = {""};
    size_t count = 0;
    for (const struct recording *one = recordings->list; one < recordings->list + recordings->count;
         one++) {
        if (one->group != group)
            continue;
        struct phrase unusual = traits_differences(&one->traits, &usual, TRAIT_ANY);
        if (*unusual.text && count++ == 0)
            first = phrase_of("%s, which has %s", recording_name(one).text, unusual.text);
    }
    if (count > 0)
        result_say(result, "An unusual memory clock or ECC state: %zu, such as %s.", count,
                   first.text);
}

static void show_group(struct result *result, const struct recordings *recordings, size_t group)
{
    const struct recording *first = NULL;
    size_t size = 0;
    for (size_t i = recordings->count; i-- > 0;) {
        if (recordings->list[i].group != group)
            continue;
        first = &recordings->list[i];
        size++;
    }
    if (!first)
        return;
    result_heading(result, "Group %zu: %s (%zu recording%s)", group, model_of(first).text, size,
                   size == 1 ? "" : "s");
    say_settings(result, recordings, first);
    compare_table_group(result, recordings, group);
    say_memory_states(result, recordings, group);
}

void compare_summarise_fleet(struct result *result, const struct recordings *recordings,
                             size_t group_count, double tolerance_pct)
{
    for (size_t group = 1; group <= group_count && group <= MOST_NAMED; group++)
        show_group(result, recordings, group);
    if (group_count > MOST_NAMED)
        result_say(result, "The rows (-o FILE) have %zu more groups.", group_count - MOST_NAMED);
    name_all(result, recordings, OUTCOME_DIFFERENT, "Outliers");
    name_all(result, recordings, OUTCOME_INCONCLUSIVE, "Inconclusive");
    bool is_one = tally_of(recordings).of[OUTCOME_DIFFERENT] == 1;
    say_tally(result, recordings, is_one ? "outlier" : "outliers", tolerance_pct);
}
