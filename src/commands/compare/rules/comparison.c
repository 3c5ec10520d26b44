#include "comparison.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <math.h>

/* A default sweep has about ten independent quantities. The rest of a report has some dozens
 * more, which get a smaller chance each, so that a report raises few more alarms than its sweep. */
struct fleet_rules comparison_rules(const struct comparison *comparison,
                                    const struct check_key *key, double allowance_pct)
{
    bool is_main_sweep = key->experiment == EXPERIMENT_SWEEP && !key->is_other_memory;
    return (struct fleet_rules){comparison->tolerance_pct, allowance_pct,
                                .alarm_chance = is_main_sweep ? 0.0005 : 0.0001};
}

/* Its value is NAN where no member knows its own. */
static struct reference fleet_reference(const struct comparison *comparison,
                                        struct fleet_rules rules)
{
    struct reference reference = {.estimate.value = NAN,
                                  .tolerance_pct = rules.tolerance_pct + rules.allowance_pct};
    size_t known = 0, measured = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        struct estimate own = comparison->estimates[i];
        comparison->values[known] = own.value;
        comparison->scratch[known] = (own.high - own.low) / 2;
        measured += isnan(own.value) ? 0 : 1;
        known += isnan(own.value) || comparison->is_throttled[i] ? 0 : 1;
    }
    if (known == 0)
        return reference;
    double half_width = stats_median(comparison->scratch, known);
    reference.scatter = fleet_outliers_find(comparison->values, known, rules, comparison->scratch);
    double centre = reference.scatter.centre;
    reference.estimate =
        (struct estimate){centre, centre - half_width, centre + half_width, .remark = REMARK_NONE};
    reference.is_lone = measured == 1;
    return reference;
}

struct reference comparison_reference(const struct comparison *comparison,
                                      const struct check_key *key, double allowance_pct)
{
    if (!comparison->base)
        return fleet_reference(comparison, comparison_rules(comparison, key, allowance_pct));
    double tolerance_pct = comparison->tolerance_pct + allowance_pct;
    struct estimate base = comparison->estimates[comparison->count];
    return (struct reference){.estimate = base,
                              .scatter = {base.value, tolerance_pct, .doubt_above = INFINITY},
                              .tolerance_pct = tolerance_pct,
                              .is_baseline = true,
                              .is_other_model = comparison->is_other_model};
}

bool check_append(struct compared_run *compared, struct check check)
{
    if (compared->check_count == compared->check_room) {
        size_t room = compared->check_room + compared->check_room / 2 + 16;
        struct check *checks = resize_array(compared->checks, room, sizeof *checks);
        if (!checks)
            return false;
        compared->checks = checks;
        compared->check_room = room;
    }
    compared->checks[compared->check_count++] = check;
    return true;
}

const struct check *comparison_clock(const struct comparison *comparison, size_t member)
{
    const struct compared_run *compared = comparison->members[member];
    bool has_clock = compared->check_count > 0 && compared->checks->key.quantity == QUANTITY_CLOCK;
    return has_clock && !comparison->is_other_model ? compared->checks : NULL;
}

bool comparison_check(const struct comparison *comparison, size_t member,
                      const struct check_key *key, const struct reference *reference)
{
    struct estimate own = comparison->estimates[member];
    if (!judge_applies(own, reference))
        return true;
    struct check check = check_without_values(key, OUTCOME_INCONCLUSIVE, REMARK_NONE);
    judge_check(&check, own, reference);
    if (key->names_sm)
        check.sm = isnan(own.value) ? NAN : own.sm;
    const struct check *clock = comparison_clock(comparison, member);
    if (clock && quantity_is_latency(key->quantity))
        judge_clock_effect(&check, clock, reference);
    return check_append(comparison->members[member], check);
}

bool comparison_check_all(const struct comparison *comparison, const struct check_key *key,
                          const struct reference *reference)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (!comparison_check(comparison, i, key, reference))
            return false;
    return true;
}
