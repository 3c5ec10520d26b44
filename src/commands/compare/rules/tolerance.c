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
                         const struct yardstick *yardstick)
{
    struct estimate reference = yardstick->estimate;
    bool above = own.value > reference.value;
    double own_part = above ? own.value - own.low : own.high - own.value;
    double other_part = above ? reference.high - reference.value : reference.value - reference.low;
    double grid_part = (own_part + other_part) / (yardstick->is_other_model ? 2 : 1);
    double both = quantity == QUANTITY_CAPACITY ? grid_part : stats_combine(own_part, other_part);
    return 100 * both / reference.value;
}

static double limit_pct(enum quantity quantity, struct estimate own,
                        const struct yardstick *yardstick)
{
    double grid_pct = 0;
    if (quantity == QUANTITY_CAPACITY)
        grid_pct = fmin(width_pct(own) + width_pct(yardstick->estimate), most_grid_allowance_pct);
    return fmax(yardstick->scatter.limit_pct, yardstick->tolerance_pct + grid_pct);
}

static enum remark doubt_within_limit(const struct check *check, const struct fleet_limits *scatter)
{
    if (check->topic.quantity == QUANTITY_CAPACITY) /* edges cluster at the measured sizes */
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
    bool is_edge = check->topic.quantity == QUANTITY_CAPACITY || check->remark == REMARK_NO_PLATEAU;
    return factor_of(check) < (is_edge ? BUSY_CAPACITY_FACTOR : BUSY_LATENCY_FACTOR);
}

static enum remark doubt_beyond_limit(const struct check *check, struct estimate own,
                                      const struct yardstick *yardstick)
{
    struct estimate reference = yardstick->estimate;
    if (factor_of(check) <= fmax(own.edge_factor, reference.edge_factor))
        return REMARK_LONE_POINT;
    if ((own.is_busy_host || reference.is_busy_host) && could_be_other_work(check))
        return REMARK_BUSY_HOST;
    bool certain = fabs(check->difference_pct) - check->margin_pct > yardstick->tolerance_pct;
    return certain ? REMARK_NONE : REMARK_UNCERTAIN;
}

bool judge_applies(struct estimate own, const struct yardstick *yardstick)
{
    struct estimate reference = yardstick->estimate;
    if (isnan(own.value))
        return own.remark == REMARK_NOT_MEASURED && !isnan(reference.value);
    return isnan(reference.value) ? reference.remark == REMARK_NOT_MEASURED : !yardstick->is_lone;
}

static void judge(struct check *check, struct estimate own, const struct yardstick *yardstick)
{
    struct estimate reference = yardstick->estimate;
    check->value = own.value;
    check->reference = reference.value;
    check->difference_pct = 100 * (own.value / reference.value - 1);
    check->margin_pct = margin_pct(check->topic.quantity, own, yardstick);
    check->limit_pct = limit_pct(check->topic.quantity, own, yardstick);
    check->remark = own.remark > reference.remark ? own.remark : reference.remark;
    check->outcome = OUTCOME_INCONCLUSIVE;
    if (isnan(check->difference_pct)) {
        check->remark = REMARK_NOT_MEASURED;
        return;
    }
    bool within = fabs(check->difference_pct) <= check->limit_pct;
    enum remark doubt = within ? doubt_within_limit(check, &yardstick->scatter)
                               : doubt_beyond_limit(check, own, yardstick);
    if (doubt != REMARK_NONE)
        check->remark = doubt;
    else
        check->outcome = within ? OUTCOME_SAME : OUTCOME_DIFFERENT;
}

/* A value from incomplete rows is a lower bound: it can show an excess, but nothing else. */
static void heed_incomplete_rows(struct check *check, struct estimate own,
                                 struct estimate reference)
{
    struct estimate smaller = own.value < reference.value ? own : reference;
    if (check->remark == REMARK_NOT_MEASURED ||
        (own.remark != REMARK_INCOMPLETE && reference.remark != REMARK_INCOMPLETE))
        return;
    if (check->outcome != OUTCOME_DIFFERENT || smaller.remark == REMARK_INCOMPLETE)
        check->outcome = OUTCOME_INCONCLUSIVE;
    check->remark = REMARK_INCOMPLETE;
}

/* Against a baseline the larger value is always judged against the smaller, so that it does not
 * matter which of the two is the base. The percentages are then restated as shares of the base. */
void judge_check(struct check *check, struct estimate own, const struct yardstick *yardstick)
{
    struct estimate reference = yardstick->estimate;
    if (yardstick->is_baseline && own.value < reference.value) {
        struct yardstick turned = *yardstick;
        turned.estimate = own;
        judge(check, reference, &turned);
        check->value = own.value;
        check->reference = reference.value;
        check->difference_pct = 100 * (own.value / reference.value - 1);
        check->margin_pct *= own.value / reference.value;
        check->limit_pct /= 1 + check->limit_pct / 100;
    } else {
        judge(check, own, yardstick);
    }
    heed_incomplete_rows(check, own, reference);
    check->is_one_sided = own.remark == REMARK_NO_PLATEAU || reference.remark == REMARK_NO_PLATEAU;
}

/* L1 runs on the SM's clock and keeps its cycles. L2 and DRAM have clocks of their own, so a
 * healthy one lies anywhere between keeping its cycles and keeping its nanoseconds. */
static double unexplained_pct(const struct check *latency, const struct check *clock)
{
    double clock_ratio = clock->value / clock->reference;
    double if_cycles_kept = latency->topic.quantity == QUANTITY_CYCLES ? 1 : 1 / clock_ratio;
    double if_ns_kept =
        if_cycles_kept * (strcmp(latency->topic.level, "L1") == 0 ? 1 : clock_ratio);
    double ratio = latency->value / latency->reference;
    double nearest =
        fmin(fmax(ratio, fmin(if_cycles_kept, if_ns_kept)), fmax(if_cycles_kept, if_ns_kept));
    return 100 * (fmax(ratio / nearest, nearest / ratio) - 1);
}

void judge_clock_effect(struct check *latency, const struct check *clock,
                        const struct yardstick *yardstick)
{
    if (latency->outcome == OUTCOME_SAME || latency->remark == REMARK_INCOMPLETE ||
        isnan(latency->difference_pct))
        return;
    bool is_split = latency->remark == REMARK_SPLIT;
    if (is_split ? clock->remark != REMARK_SPLIT
                 : fabs(latency->difference_pct) <= latency->limit_pct)
        return;
    if (unexplained_pct(latency, clock) > yardstick->scatter.limit_pct)
        return;
    latency->remark = REMARK_CLOCK;
    if (clock->outcome < latency->outcome)
        latency->outcome = clock->outcome;
}
