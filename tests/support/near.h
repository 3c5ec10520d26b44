/* Compares doubles. cmocka's assert_float_equal rounds to float, and lets a NAN pass. */
#pragma once

#include "scratch.h"

#include <math.h>

#define assert_near(value, expected, tolerance)                                                    \
    near_check(value, expected, tolerance, #value, __FILE__, __LINE__)

static inline void near_check(double value, double expected, double tolerance, const char *text,
                              const char *file, int line)
{
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%s is %.9g, not %.9g within %g\n", text, value, expected, tolerance);
    _fail(file, line);
}
