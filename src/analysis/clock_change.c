#include "clock_change.h"

static const double STEADY_SHARE = 0.03;

static double rounding_of(double value)
{
    return (value == floor(value) ? 0.5 : 0.05) / value;
}

/* How far the rounding of its latencies in a file may have moved a point's clock, as a share. */
static double rounding_at(const struct curve_point *point)
{
    return rounding_of(point->latency_cycles) + rounding_of(point->latency_ns);
}

static double most_mhz(const struct curve_point *point)
{
    return clock_mhz_at(point) * (1 + rounding_at(point));
}

static double least_mhz(const struct curve_point *point)
{
    return clock_mhz_at(point) / (1 + rounding_at(point));
}

bool clock_differs(const struct curve_point *one, const struct curve_point *other)
{
    return least_mhz(one) > (1 + STEADY_SHARE) * most_mhz(other) ||
           least_mhz(other) > (1 + STEADY_SHARE) * most_mhz(one);
}

void clock_range_add(struct clock_range *range, const struct curve *curve)
{
    if (curve->count < 2 || isnan(clock_mhz_at(curve->points)))
        return;
    if (!range->slowest) {
        bool rises = clock_mhz_at(&curve->points[1]) > clock_mhz_at(curve->points);
        *range = (struct clock_range){&curve->points[rises], &curve->points[!rises], curve->points,
                                      curve->points};
    }
    for (const struct curve_point *point = curve->points; point < curve->points + curve->count;
         point++) {
        range->first = point->row < range->first->row ? point : range->first;
        range->last = point->row > range->last->row ? point : range->last;
    }
    for (size_t i = 1; i < curve->count; i++) {
        const struct curve_point *before = &curve->points[i - 1], *point = before + 1;
        const struct curve_point *faster = most_mhz(point) > most_mhz(before) ? point : before;
        const struct curve_point *slower = least_mhz(point) < least_mhz(before) ? point : before;
        if (most_mhz(faster) < most_mhz(range->slowest))
            range->slowest = faster;
        if (least_mhz(slower) > least_mhz(range->fastest))
            range->fastest = slower;
    }
}

bool clock_range_is_wide(struct clock_range range)
{
    return range.slowest && clock_mhz_at(range.slowest) < clock_mhz_at(range.fastest) &&
           clock_differs(range.slowest, range.fastest);
}

struct phrase clock_range_course(struct clock_range range)
{
    bool rises = range.slowest->row < range.fastest->row;
    const struct curve_point *earlier = rises ? range.slowest : range.fastest;
    const struct curve_point *later = rises ? range.fastest : range.slowest;
    struct phrase course = phrase_of("from");
    if (clock_differs(range.first, earlier))
        phrase_add(&course, " ", "%.0f to", clock_mhz_at(range.first));
    phrase_add(&course, " ", "%.0f to %.0f", clock_mhz_at(earlier), clock_mhz_at(later));
    if (clock_differs(range.last, later))
        phrase_add(&course, " ", "to %.0f", clock_mhz_at(range.last));
    return phrase_of("%s MHz", course.text);
}

/* Part of a load's time passes by the SM's clock, and the rest by those of L2 and DRAM. So its
 * cycles go with the clock to some power from 0 to 1. Where the clock changes, that power is the
 * one that continues the curve. If none does, the change fell on an edge, and the power stays. */
bool clock_restate(const struct curve *curve, struct curve_point *restated)
{
    const struct curve_point *first = curve->points, *last_change = first;
    double power = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        bool has_changed = i > 0 && clock_differs(point, last_change);
        last_change = has_changed ? point : last_change;
        restated[i] = *point;
        if (last_change == first)
            continue;
        double ratio = clock_mhz_at(first) / clock_mhz_at(point);
        if (has_changed && clock_differs(point, first)) {
            double fitting =
                log(restated[i - 1].latency_cycles / point->latency_cycles) / log(ratio);
            double possible = fmin(fmax(fitting, 0), 1);
            power = fabs((fitting - possible) * log(ratio)) < STEADY_SHARE ? possible : power;
        }
        restated[i].latency_cycles *= exp(power * log(ratio));
        restated[i].latency_ns = 1000 * restated[i].latency_cycles / clock_mhz_at(first);
    }
    return last_change != first;
}
