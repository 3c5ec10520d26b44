#include "tolerance.h"

#include "base/stats.h"

#include <math.h>
#include <string.h>

/* The spacing of the sizes widens the limit for capacities, but by no more than this. Otherwise a
 * coarse sweep would call any two edges the same. */
static const double most_grid_allowance_pct = 10;

static double width_pct(struct estimate estimate)
{
    return 100 * (estimate.high - estimate.low) / estimate.value;
}

/* How much of the difference the two estimates' bounds could account for. Noise adds in squares.
 * The bounds of two edges add in full, so that the choice of sizes never raises an alarm between
 * devices of one model. Different models are expected to differ, and get half: the mean error. */
static double margin_pct(enum quantity quantity, struct estimate own,
                         const struct reference *reference)
{
    struct estimate expected = reference->estimate;
    bool above = own.value > expected.value;
    double own_part = above ? own.value - own.low : own.high - own.value;
    double other_part = above ? expected.high - expected.value : expected.value - expected.low;
    double grid_part = (own_part + other_part) / (reference->is_other_model ? 2 : 1);
    double both = quantity == QUANTITY_BYTES ? grid_part : stats_combine(own_part, other_part);
    return 100 * both / expected.value;
}

static double limit_pct(enum quantity quantity, struct estimate own,
                        const struct reference *reference)
{
    double grid_pct = 0;
    if (quantity == QUANTITY_BYTES)
        grid_pct = fmin(width_pct(own) + width_pct(reference->estimate), most_grid_allowance_pct);
    return fmax(reference->scatter.limit_pct, reference->tolerance_pct + grid_pct);
}

static enum remark doubt_within_limit(const struct check *check, const struct fleet_limits *scatter)
{
    if (check->key.quantity == QUANTITY_BYTES) /* edges cluster at the measured sizes */
        return REMARK_NONE;
    if (check->margin_pct > check->limit_pct && check->value != check->reference)
        return REMARK_UNCERTAIN;
    bool doubted = check->value < scatter->doubt_below || check->value > scatter->doubt_above;
    return doubted ? REMARK_SPLIT : REMARK_NONE;
}

static double factor_of(const struct check *check)
{
    return fmax(check->value / check->reference, check->reference / check->value);
}

/* A level on one side only comes from an edge that has moved. */
static bool could_be_other_work(const struct check *check)
{
    bool is_edge = check->key.quantity == QUANTITY_BYTES || check->remark == REMARK_NO_PLATEAU;
    return factor_of(check) < (is_edge ? BUSY_CAPACITY_FACTOR : BUSY_LATENCY_FACTOR);
}

static enum remark doubt_beyond_limit(const struct check *check, struct estimate own,
                                      const struct reference *reference)
{
    struct estimate expected = reference->estimate;
    if (factor_of(check) <= fmax(own.edge_factor, expected.edge_factor))
        return REMARK_LONE_POINT;
    if ((own.is_busy_host || expected.is_busy_host) && could_be_other_work(check))
        return REMARK_BUSY_HOST;
    bool certain = fabs(check->difference_pct) - check->margin_pct > reference->tolerance_pct;
    return certain ? REMARK_NONE : REMARK_UNCERTAIN;
}

bool judge_applies(struct estimate own, const struct reference *reference)
{
    struct estimate expected = reference->estimate;
    if (isnan(own.value))
        return own.remark == REMARK_NOT_MEASURED && !isnan(expected.value);
    return isnan(expected.value) ? expected.remark == REMARK_NOT_MEASURED : !reference->is_lone;
}

static void judge(struct check *check, struct estimate own, const struct reference *reference)
{
    struct estimate expected = reference->estimate;
    check->value = own.value;
    check->reference = expected.value;
    check->difference_pct = 100 * (own.value / expected.value - 1);
    check->margin_pct = margin_pct(check->key.quantity, own, reference);
    check->limit_pct = limit_pct(check->key.quantity, own, reference);
    check->remark = own.remark > expected.remark ? own.remark : expected.remark;
    check->outcome = OUTCOME_INCONCLUSIVE;
    if (isnan(check->difference_pct)) {
        check->remark = REMARK_NOT_MEASURED;
        return;
    }
    bool within = fabs(check->difference_pct) <= check->limit_pct;
    enum remark doubt = within ? doubt_within_limit(check, &reference->scatter)
                               : doubt_beyond_limit(check, own, reference);
    if (doubt != REMARK_NONE)
        check->remark = doubt;
    else
        check->outcome = within ? OUTCOME_SAME : OUTCOME_DIFFERENT;
}

/* A value from incomplete rows is a lower bound: it can show an excess, but nothing else. */
static void heed_incomplete_rows(struct check *check, struct estimate own, struct estimate expected)
{
    struct estimate smaller = own.value < expected.value ? own : expected;
    if (check->remark == REMARK_NOT_MEASURED ||
        (own.remark != REMARK_INCOMPLETE && expected.remark != REMARK_INCOMPLETE))
        return;
    if (check->outcome != OUTCOME_DIFFERENT || smaller.remark == REMARK_INCOMPLETE)
        check->outcome = OUTCOME_INCONCLUSIVE;
    check->remark = REMARK_INCOMPLETE;
}

/* Against a baseline the larger value is always judged against the smaller, so that it does not
 * matter which of the two is the base. The percentages are then restated as shares of the base. */
void judge_check(struct check *check, struct estimate own, const struct reference *reference)
{
    struct estimate expected = reference->estimate;
    if (reference->is_baseline && own.value < expected.value) {
        struct reference turned = *reference;
        turned.estimate = own;
        judge(check, expected, &turned);
        check->value = own.value;
        check->reference = expected.value;
        check->difference_pct = 100 * (own.value / expected.value - 1);
        check->margin_pct *= own.value / expected.value;
        check->limit_pct /= 1 + check->limit_pct / 100;
    } else {
        judge(check, own, reference);
    }
    heed_incomplete_rows(check, own, expected);
    check->is_one_sided = own.remark == REMARK_NO_PLATEAU || expected.remark == REMARK_NO_PLATEAU;
}

/* L1 runs on the SM's clock and keeps its cycles. L2 and DRAM have clocks of their own, so a
 * healthy one lies anywhere between keeping its cycles and keeping its nanoseconds. */
static double unexplained_pct(const struct check *latency, const struct check *clock)
{
    double clock_ratio = clock->value / clock->reference;
    double if_cycles_kept = latency->key.quantity == QUANTITY_CYCLES ? 1 : 1 / clock_ratio;
    double if_ns_kept = if_cycles_kept * (strcmp(latency->key.level, "L1") == 0 ? 1 : clock_ratio);
    double ratio = latency->value / latency->reference;
    double nearest =
        fmin(fmax(ratio, fmin(if_cycles_kept, if_ns_kept)), fmax(if_cycles_kept, if_ns_kept));
    return 100 * (fmax(ratio / nearest, nearest / ratio) - 1);
}

void judge_clock_effect(struct check *latency, const struct check *clock,
                        const struct reference *reference)
{
    if (latency->outcome == OUTCOME_SAME || latency->remark == REMARK_INCOMPLETE ||
        isnan(latency->difference_pct))
        return;
    bool is_split = latency->remark == REMARK_SPLIT;
    if (is_split ? clock->remark != REMARK_SPLIT
                 : fabs(latency->difference_pct) <= latency->limit_pct)
        return;
    if (unexplained_pct(latency, clock) > reference->scatter.limit_pct)
        return;
    latency->remark = REMARK_CLOCK;
    if (clock->outcome < latency->outcome)
        latency->outcome = clock->outcome;
}
