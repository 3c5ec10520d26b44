/* Levels are a reading of a curve, and can mislead. Where they may have, the curves decide. */
#include "comparison.h"

#include <string.h>

static bool is_of_set(const struct check *check, const struct curve_set *set)
{
    const struct check_key *key = &check->key;
    return key->experiment == EXPERIMENT_SWEEP && key->quantity != QUANTITY_CLOCK &&
           strcmp(key->mode, set->key.mode) == 0 && strcmp(key->memory, set->key.memory) == 0;
}

/* A short plateau beside an edge is found or missed as the edge moves a little, and the levels
 * after it then change their names. */
static void doubt_level_differences(struct compared_run *compared, const struct curve_set *set)
{
    for (size_t i = 0; i < compared->check_count; i++) {
        struct check *check = &compared->checks[i];
        if (check->outcome == OUTCOME_DIFFERENT && check->remark != REMARK_CLOCK &&
            is_of_set(check, set)) {
            check->outcome = OUTCOME_INCONCLUSIVE;
            check->remark = REMARK_EDGE;
        }
    }
}

/* Levels are found in a curve that only rises. A bump in the middle of L2 would be reported as the
 * end of L2, beside the true account that the curves give. */
static void drop_level_differences(struct compared_run *compared, const struct curve_set *set)
{
    size_t kept = 0;
    for (size_t i = 0; i < compared->check_count; i++) {
        const struct check *check = &compared->checks[i];
        if (check->outcome == OUTCOME_SAME || key_is_curve(&check->key) || !is_of_set(check, set))
            compared->checks[kept++] = *check;
    }
    compared->check_count = kept;
}

void reconcile_levels(const struct comparison *comparison, const struct curve_set *set,
                      size_t member)
{
    struct compared_run *compared = comparison->members[member];
    bool curves_differ = false, levels_are_unlike = false;
    for (size_t i = 0; i < compared->check_count; i++) {
        const struct check *check = &compared->checks[i];
        if (!is_of_set(check, set))
            continue;
        curves_differ |= key_is_curve(&check->key) && check->outcome == OUTCOME_DIFFERENT;
        levels_are_unlike |= check->is_one_sided;
    }
    bool falls = set->curves[member]->profile.falls ||
                 (comparison->base && set->curves[comparison->count]->profile.falls);
    if (curves_differ && falls)
        drop_level_differences(compared, set);
    else if (!curves_differ && levels_are_unlike)
        doubt_level_differences(compared, set);
}
