#include "comparison.h"

#include "estimate.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *experiment_name(enum experiment experiment)
{
    static const char *const names[EXPERIMENT_COUNT] = {"sweep",     "map",     "load",     "hops",
                                                        "addresses", "handoff", "bandwidth"};
    return names[experiment];
}

struct topic topic_of(enum experiment experiment, enum quantity quantity)
{
    return (struct topic){"", "", "", "", experiment, .quantity = quantity};
}

bool topic_equal_but_quantity(const struct topic *one, const struct topic *other)
{
    return one->statistic == other->statistic && one->experiment == other->experiment &&
           one->rank == other->rank && one->ws_bytes == other->ws_bytes &&
           strcmp(one->level, other->level) == 0 && strcmp(one->mode, other->mode) == 0 &&
           strcmp(one->traffic, other->traffic) == 0 && strcmp(one->memory, other->memory) == 0;
}

bool topic_equal(const struct topic *one, const struct topic *other)
{
    return one->quantity == other->quantity && topic_equal_but_quantity(one, other);
}

struct check check_without_values(const struct topic *topic, enum outcome outcome,
                                  enum remark remark)
{
    return (struct check){*topic,          NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, outcome,
                          .remark = remark};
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
    for (size_t i = 0; i < party_count(comparison); i++)
        comparison->estimates[i] = estimate_clock_mhz(party(comparison, i), comparison->scratch);
    find_throttled(comparison);
    struct topic topic = topic_of(EXPERIMENT_SWEEP, QUANTITY_CLOCK);
    struct yardstick yardstick = comparison_yardstick(comparison, &topic, 0);
    return comparison_check_all(comparison, &topic, &yardstick);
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
    size_t parties = party_count(&comparison), room = parties;
    for (size_t i = 0; i < parties; i++)
        if (point_count(party(&comparison, i)) > room)
            room = point_count(party(&comparison, i));
    comparison.estimates = alloc_array(parties, sizeof *comparison.estimates);
    comparison.values = alloc_array(parties, sizeof *comparison.values);
    comparison.scratch = alloc_array(room, sizeof *comparison.scratch);
    comparison.is_throttled = alloc_array(parties, sizeof *comparison.is_throttled);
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
        if ((quantity_is_latency(compared->checks[i].topic.quantity) ||
             compared->checks[i].topic.experiment == EXPERIMENT_BANDWIDTH) &&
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
