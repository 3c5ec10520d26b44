/* A curve whose clock changed while it was measured. A point's clock is its cycles over its
 * nanoseconds, so a curve with only one of the two has none. Pure. */
#pragma once

#include "base/text.h"
#include "curve.h"

/* The slowest and the fastest clock that two neighbouring points both had. */
struct clock_range {
    const struct curve_point *slowest, *fastest; /* NULL in a range of no points */
    const struct curve_point *first, *last;      /* by their rows */
};

static inline double clock_mhz_at(const struct curve_point *point)
{
    return 1000 * point->latency_cycles / point->latency_ns;
}

/* By more than a steady clock wavers, and than the rounding of the two latencies explains. */
bool clock_differs(const struct curve_point *one, const struct curve_point *other);

void clock_range_add(struct clock_range *range, const struct curve *curve);
bool clock_range_is_wide(struct clock_range range);
/* Of a wide range, in the order of the rows: "from 1980 to 1000 to 1980 MHz". */
struct phrase clock_range_course(struct clock_range range);

/* Writes the points as they would be at the clock of the first. That keeps the curve's shape and
 * takes out the steps that the clock made, but the latencies are estimates. False if no point
 * needed it. */
bool clock_restate(const struct curve *curve, struct curve_point *restated);
