#include "checks.h"

#include "tolerance.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct comparison {
    const struct compared_run *base; /* NULL in a fleet */
    struct compared_run *const *members;
    size_t count;
    double tolerance_pct;
    bool is_other_model;
    struct estimate *estimates; /* one per party */
    double *values, *scratch;
};

/* The members, then the baseline. */
static size_t party_count(const struct comparison *comparison)
{
    return comparison->count + (comparison->base != NULL);
}

static const struct compared_run *party(const struct comparison *comparison, size_t index)
{
    return index < comparison->count ? comparison->members[index] : comparison->base;
}

/* A load with no flag caches in L1 as `ca` does, and other tools' curves name no mode. */
static bool is_default_load(const char *mode)
{
    return !*mode || strcmp(mode, "plain") == 0 || strcmp(mode, "ca") == 0;
}

static const struct compared_curve *curve_for(const struct compared_run *compared, const char *mode)
{
    const struct compared_curve *alike = NULL;
    for (size_t i = 0; i < compared->curve_count; i++) {
        const char *own_mode = compared->curves[i].curve.mode;
        if (strcmp(own_mode, mode) == 0)
            return &compared->curves[i];
        if (is_default_load(own_mode) && is_default_load(mode))
            alike = &compared->curves[i];
    }
    return alike;
}

/* The middle of the fleet. Its value is NAN where no member knows its own. */
static struct yardstick fleet_yardstick(const struct comparison *comparison)
{
    struct yardstick yardstick = {.estimate.value = NAN,
                                  .tolerance_pct = comparison->tolerance_pct};
    size_t known = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        struct estimate own = comparison->estimates[i];
        comparison->values[known] = own.value;
        comparison->scratch[known] = (own.high - own.low) / 2;
        known += isnan(own.value) ? 0 : 1;
    }
    if (known == 0)
        return yardstick;
    double half_width = stats_median(comparison->scratch, known);
    yardstick.scatter = fleet_outliers_find(comparison->values, known, comparison->tolerance_pct,
                                            comparison->scratch);
    double centre = yardstick.scatter.centre;
    yardstick.estimate =
        (struct estimate){centre, centre - half_width, centre + half_width, .remark = REMARK_NONE};
    yardstick.is_lone = known == 1;
    return yardstick;
}

static struct yardstick base_yardstick(const struct comparison *comparison)
{
    struct estimate base = comparison->estimates[comparison->count];
    return (struct yardstick){
        .estimate = base,
        .scatter = {base.value, comparison->tolerance_pct, -INFINITY, INFINITY},
        .tolerance_pct = comparison->tolerance_pct,
        .is_other_model = comparison->is_other_model};
}

static bool append_check(struct compared_run *compared, struct check check)
{
    struct check *checks =
        resize_array(compared->checks, compared->check_count + 1, sizeof *checks);
    if (!checks)
        return false;
    checks[compared->check_count++] = check;
    compared->checks = checks;
    return true;
}

static bool check_members(const struct comparison *comparison, struct check check)
{
    struct yardstick yardstick =
        comparison->base ? base_yardstick(comparison) : fleet_yardstick(comparison);
    for (size_t i = 0; i < comparison->count; i++) {
        struct estimate own = comparison->estimates[i];
        if (!judge_applies(own, &yardstick))
            continue;
        judge_check(&check, own, &yardstick);
        struct compared_run *member = comparison->members[i];
        if (check.quantity <= QUANTITY_NS && !comparison->is_other_model &&
            member->check_count > 0 && member->checks[0].quantity == QUANTITY_CLOCK)
            judge_clock_effect(&check, &member->checks[0]);
        if (!append_check(member, check))
            return false;
    }
    return true;
}

static bool check_clock(const struct comparison *comparison)
{
    for (size_t i = 0; i < party_count(comparison); i++)
        comparison->estimates[i] = estimate_clock_mhz(party(comparison, i), comparison->scratch);
    return check_members(comparison, (struct check){"", "", .quantity = QUANTITY_CLOCK});
}

static bool check_level(const struct comparison *comparison, const struct level_span *span)
{
    for (enum quantity quantity = 0; quantity <= QUANTITY_CAPACITY; quantity++) {
        for (size_t i = 0; i < party_count(comparison); i++)
            comparison->estimates[i] = estimate_level(curve_for(party(comparison, i), span->mode),
                                                      span, quantity, comparison->scratch);
        if (!check_members(comparison,
                           (struct check){span->mode, span->name, .quantity = quantity}))
            return false;
    }
    return true;
}

/* Finds the sizes that the typical plateau of this name covers; of two, those that both cover.
 * False if fewer than half of the parties that measured the mode have the level. */
static bool find_span(const struct comparison *comparison, struct level_span *span)
{
    size_t with_mode = 0;
    size_t with_level = 0;
    size_t lead = 0; /* of the commonest next level, by Boyer and Moore's vote */
    for (size_t i = 0; i < party_count(comparison); i++) {
        const struct compared_curve *read = curve_for(party(comparison, i), span->mode);
        const struct level *level = read ? estimate_find_level(&read->levels, span->name) : NULL;
        with_mode += read != NULL;
        if (!level)
            continue;
        comparison->values[with_level] = read->curve.points[level->first].ws_bytes;
        comparison->scratch[with_level++] = read->curve.points[level->last].ws_bytes;
        const char *next_name = estimate_next_name(&read->levels, level);
        span->next_name = lead == 0 ? next_name : span->next_name;
        lead = strcmp(next_name, span->next_name) == 0 ? lead + 1 : lead - 1;
    }
    if (with_level == 0 || 2 * with_level < with_mode)
        return false;
    span->next_name = lead > 0 ? span->next_name : "";
    stats_sort(comparison->values, with_level);
    stats_sort(comparison->scratch, with_level);
    span->from_bytes = comparison->values[with_level / 2];
    span->to_bytes = comparison->scratch[(with_level - 1) / 2];
    return true;
}

static bool is_listed(const struct level_span *spans, size_t count, const char *mode,
                      const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(spans[i].name, name) == 0 && strcmp(spans[i].mode, mode) == 0)
            return true;
    return false;
}

struct span_list {
    struct level_span *spans;
    size_t count;
};

static bool list_levels(struct span_list *list, const char *mode, const struct levels *levels)
{
    for (size_t i = 0; i < levels->count; i++) {
        const char *name = levels->level[i].name;
        if (is_listed(list->spans, list->count, mode, name))
            continue;
        struct level_span *spans = resize_array(list->spans, list->count + 1, sizeof *spans);
        if (!spans)
            return false;
        spans[list->count++] = (struct level_span){.mode = mode, .name = name, .next_name = ""};
        list->spans = spans;
    }
    return true;
}

/* The levels that any party has, in the modes of `subject`. */
static bool list_modes(const struct comparison *comparison, const struct compared_run *compared,
                       struct span_list *list)
{
    for (size_t i = 0; i < compared->curve_count; i++) {
        const char *mode = compared->curves[i].curve.mode;
        const struct compared_curve *other =
            comparison->base ? curve_for(comparison->members[0], mode) : NULL;
        if (!list_levels(list, mode, &compared->curves[i].levels) ||
            (other && !list_levels(list, mode, &other->levels)))
            return false;
    }
    return true;
}

static bool check_levels(const struct comparison *comparison)
{
    struct span_list list = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < comparison->count; i++)
        ok = list_modes(comparison, comparison->base ? comparison->base : comparison->members[i],
                        &list);
    for (size_t i = 0; ok && i < list.count; i++)
        ok = !find_span(comparison, &list.spans[i]) || check_level(comparison, &list.spans[i]);
    free(list.spans);
    return ok;
}

static size_t point_count(const struct compared_run *compared)
{
    size_t count = 0;
    for (size_t i = 0; i < compared->curve_count; i++)
        count += compared->curves[i].curve.count;
    return count;
}

static bool compare(struct comparison comparison)
{
    size_t room = party_count(&comparison);
    for (size_t i = 0; i < party_count(&comparison); i++)
        if (point_count(party(&comparison, i)) > room)
            room = point_count(party(&comparison, i));
    comparison.estimates = alloc_array(party_count(&comparison), sizeof *comparison.estimates);
    comparison.values = alloc_array(party_count(&comparison), sizeof *comparison.values);
    comparison.scratch = alloc_array(room, sizeof *comparison.scratch);
    bool ok = comparison.estimates && comparison.values && comparison.scratch &&
              check_clock(&comparison) && check_levels(&comparison);
    free(comparison.estimates);
    free(comparison.values);
    free(comparison.scratch);
    return ok;
}

bool compare_pair(const struct compared_run *base, struct compared_run *other, double tolerance_pct,
                  bool is_other_model)
{
    return compare((struct comparison){base, &other, 1, .tolerance_pct = tolerance_pct,
                                       .is_other_model = is_other_model});
}

bool compare_fleet(struct compared_run *const *members, size_t count, double tolerance_pct)
{
    return compare((struct comparison){NULL, members, count, .tolerance_pct = tolerance_pct});
}

enum outcome compare_outcome(const struct compared_run *compared)
{
    enum outcome worst = OUTCOME_SAME;
    bool has_level = false;
    for (size_t i = 0; i < compared->check_count; i++) {
        has_level |= compared->checks[i].quantity != QUANTITY_CLOCK;
        if (compared->checks[i].outcome > worst)
            worst = compared->checks[i].outcome;
    }
    return has_level || worst == OUTCOME_DIFFERENT ? worst : OUTCOME_INCONCLUSIVE;
}
