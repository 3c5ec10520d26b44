#include "comparison.h"

#include "estimate.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct check_key check_key_of(size_t experiment, enum quantity quantity)
{
    return (struct check_key){
        "", "", "", "", "", "", .experiment = experiment, .quantity = quantity};
}

bool key_is_curve(const struct check_key *key)
{
    return strcmp(key->statistic, STATISTIC_CURVE) == 0;
}

bool key_equal_but_quantity(const struct check_key *one, const struct check_key *other)
{
    return one->experiment == other->experiment && one->ws_bytes == other->ws_bytes &&
           strcmp(one->statistic, other->statistic) == 0 && strcmp(one->level, other->level) == 0 &&
           strcmp(one->mode, other->mode) == 0 && strcmp(one->traffic, other->traffic) == 0 &&
           strcmp(one->memory, other->memory) == 0;
}

bool key_equal(const struct check_key *one, const struct check_key *other)
{
    return one->quantity == other->quantity && key_equal_but_quantity(one, other);
}

struct check check_without_values(const struct check_key *key, enum outcome outcome,
                                  enum remark remark)
{
    return (struct check){*key, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, outcome, .remark = remark};
}

static void find_throttled(const struct comparison *comparison)
{
    size_t known = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        comparison->values[known] = comparison->estimates[i].value;
        known += isnan(comparison->values[known]) ? 0 : 1;
    }
    double least = fleet_least_full_clock(comparison->values, known, comparison->tolerance_pct);
    for (size_t i = 0; i < comparison->count; i++)
        comparison->is_throttled[i] = comparison->estimates[i].value < least;
}

static bool check_clock(const struct comparison *comparison)
{
    for (size_t i = 0; i < recording_count(comparison); i++)
        comparison->estimates[i] =
            estimate_clock_mhz(recording_at(comparison, i), comparison->scratch);
    find_throttled(comparison);
    struct check_key key = check_key_of(EXPERIMENT_SWEEP, QUANTITY_CLOCK);
    struct reference reference = comparison_reference(comparison, &key, 0);
    return comparison_check_all(comparison, &key, &reference);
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
    size_t recordings = recording_count(&comparison), room = recordings;
    for (size_t i = 0; i < recordings; i++)
        if (point_count(recording_at(&comparison, i)) > room)
            room = point_count(recording_at(&comparison, i));
    comparison.estimates = alloc_array(recordings, sizeof *comparison.estimates);
    comparison.values = alloc_array(recordings, sizeof *comparison.values);
    comparison.scratch = alloc_array(room, sizeof *comparison.scratch);
    comparison.is_throttled = alloc_array(recordings, sizeof *comparison.is_throttled);
    bool ok = comparison.is_throttled && comparison.estimates && comparison.values &&
              comparison.scratch && check_clock(&comparison) && check_sweeps(&comparison) &&
              check_figures(&comparison);
    free(comparison.is_throttled);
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
    return count < 2 ||
           compare((struct comparison){NULL, members, count, .tolerance_pct = tolerance_pct});
}

bool compare_saw_latency(const struct compared_run *compared)
{
    for (size_t i = 0; i < compared->check_count; i++)
        if ((quantity_is_latency(compared->checks[i].key.quantity) ||
             (compared->checks[i].key.quantity == QUANTITY_BANDWIDTH &&
              experiments[compared->checks[i].key.experiment]->has_rows_without_time)) &&
            compared->checks[i].remark != REMARK_NOT_MEASURED)
            return true;
    return false;
}

enum outcome compare_outcome(const struct compared_run *compared)
{
    enum outcome worst = compare_saw_latency(compared) ? OUTCOME_SAME : OUTCOME_INCONCLUSIVE;
    for (size_t i = 0; i < compared->check_count; i++)
        if (compared->checks[i].outcome > worst)
            worst = compared->checks[i].outcome;
    return worst;
}
