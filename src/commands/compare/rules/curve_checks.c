/* Builds the curve that a set is held against, size by size, and checks each member against it. */
#include "comparison.h"

#include "estimate.h"
#include "stretches.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "base/stats.h"

#include <stddef.h>
#include <stdlib.h>

/* A default sweep places an edge within 3%, on each of the two sides. This much is added to the
 * limit for capacities, so that a moved edge is left to the check of its capacity. */
static const double edge_allowance_pct = 6;

struct reference_builder {
    const struct comparison *comparison;
    const struct curve_set *set;
    double *sizes; /* every size that any curve has */
    size_t size_count;
    struct profile_reading *readings; /* scratch, one per member */
    struct reference_curve reference;
};

static bool list_sizes(struct reference_builder *builder)
{
    const struct compared_curve **curves = builder->set->curves;
    size_t recordings = recording_count(builder->comparison), count = 0;
    for (size_t i = 0; i < recordings; i++)
        count += curves[i] ? curves[i]->profile.count : 0;
    double *sizes = builder->sizes = alloc_array(count, sizeof *sizes);
    if (!sizes)
        return false;
    for (size_t i = 0, filled = 0; i < recordings; i++)
        for (size_t at = 0; curves[i] && at < curves[i]->profile.count; at++)
            sizes[filled++] = curves[i]->profile.points[at].size;
    stats_sort(sizes, count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || sizes[i] >= sizes[builder->size_count - 1] + PROFILE_SAME_SIZE)
            sizes[builder->size_count++] = sizes[i];
    return true;
}

/* Makes `middle` the median of the readings in every respect but the latency itself. */
static void find_middle(const struct profile_reading *readings, size_t count, double *scratch,
                        struct profile_reading *middle)
{
    static const size_t numbers[] = {offsetof(struct profile_reading, ci95),
                                     offsetof(struct profile_reading, likely.low),
                                     offsetof(struct profile_reading, likely.high),
                                     offsetof(struct profile_reading, possible.low),
                                     offsetof(struct profile_reading, possible.high)};
    for (size_t field = 0; field < COUNT_OF(numbers); field++) {
        for (size_t i = 0; i < count; i++)
            scratch[i] = *(const double *)((const char *)&readings[i] + numbers[field]);
        *(double *)((char *)middle + numbers[field]) = stats_median(scratch, count);
    }
    size_t measured = 0, open_below = 0, open_above = 0;
    for (size_t i = 0; i < count; i++) {
        measured += readings[i].is_measured;
        open_below += readings[i].is_open_below;
        open_above += readings[i].is_open_above;
    }
    middle->is_measured = 2 * measured > count;
    middle->is_open_below = 2 * open_below >= count;
    middle->is_open_above = 2 * open_above >= count;
}

static struct reference_point fleet_point(const struct reference_builder *builder, double size)
{
    const struct comparison *comparison = builder->comparison;
    const struct reference_curve *reference = &builder->reference;
    struct reference_point point = {size, .reading.latency = NAN};
    size_t known = 0, measured = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        if (!builder->set->curves[i])
            continue;
        struct profile_reading own = profile_read(&builder->set->curves[i]->profile,
                                                  reference->key.quantity, size, reference->slack);
        measured += isnan(own.latency) ? 0 : 1;
        if (isnan(own.latency) || comparison->is_throttled[i])
            continue;
        comparison->values[known] = exp(own.latency);
        builder->readings[known++] = own;
    }
    if (known == 0 || measured < 2)
        return point;
    find_middle(builder->readings, known, comparison->scratch, &point.reading);
    struct fleet_rules rules =
        comparison_rules(comparison, &reference->key, builder->set->allowance_pct);
    /* A plateau has dozens of sizes, and at some of them noise widens any gap. */
    rules.margin_pct = 100 * stats_combine(point.reading.ci95, point.reading.ci95);
    point.limits = fleet_outliers_find(comparison->values, known, rules, comparison->scratch);
    point.reading.latency = log(point.limits.centre);
    return point;
}

static struct reference_point base_point(const struct reference_builder *builder, double size)
{
    const struct reference_curve *reference = &builder->reference;
    const struct profile *profile = &builder->set->curves[builder->comparison->count]->profile;
    struct profile_reading reading =
        profile_read(profile, reference->key.quantity, size, reference->slack);
    return (struct reference_point){
        size, reading, {exp(reading.latency), reference->tolerance_pct, .doubt_above = INFINITY}};
}

static bool check_in_unit(struct reference_builder *builder, enum quantity unit)
{
    const struct comparison *comparison = builder->comparison;
    struct reference_curve *reference = &builder->reference;
    reference->key.quantity = unit;
    reference->count = 0;
    for (size_t i = 0; i < builder->size_count; i++) {
        struct reference_point point = comparison->base ? base_point(builder, builder->sizes[i])
                                                        : fleet_point(builder, builder->sizes[i]);
        if (!isnan(point.reading.latency))
            reference->points[reference->count++] = point;
    }
    for (size_t i = 0; i < comparison->count; i++)
        if (builder->set->curves[i] &&
            !stretches_check(reference, builder->set->curves[i], comparison_clock(comparison, i),
                             comparison->members[i]))
            return false;
    return true;
}

static struct reference_curve describe(const struct comparison *comparison,
                                       const struct curve_set *set, double edge_limit_pct)
{
    struct reference_curve reference = {
        .key = set->key,
        .tolerance_pct = comparison->tolerance_pct + set->allowance_pct,
        .is_baseline = comparison->base != NULL,
        .has_long_slopes = true,
        .is_busy_host = comparison->base && estimate_is_busy_host(set->curves[comparison->count])};
    reference.key.statistic = STATISTIC_CURVE;
    for (size_t i = 0; i < recording_count(comparison); i++) {
        reference.is_cpu |= set->curves[i] && set->curves[i]->curve.is_cpu;
        reference.has_long_slopes &= !set->curves[i] || set->curves[i]->profile.has_long_slopes;
    }
    reference.slack.near = log1p((edge_limit_pct + edge_allowance_pct) / 100);
    reference.slack.far =
        fmax(reference.slack.near, reference.is_cpu ? log(BUSY_CAPACITY_FACTOR) : 0);
    return reference;
}

bool check_curves(const struct comparison *comparison, const struct curve_set *set,
                  double edge_limit_pct)
{
    struct reference_builder builder = {comparison, set,
                                        .reference = describe(comparison, set, edge_limit_pct)};
    bool ok = list_sizes(&builder);
    builder.readings = alloc_array(comparison->count, sizeof *builder.readings);
    builder.reference.points = alloc_array(builder.size_count, sizeof *builder.reference.points);
    ok = ok && builder.readings && builder.reference.points &&
         check_in_unit(&builder, QUANTITY_CYCLES) && check_in_unit(&builder, QUANTITY_NS);
    free(builder.reference.points);
    free(builder.readings);
    free(builder.sizes);
    return ok;
}
