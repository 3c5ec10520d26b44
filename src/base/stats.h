/* Means, intervals and quantiles. */
#pragma once

#include <stddef.h>

/* A running mean and variance. A zeroed one is empty. */
struct stats {
    size_t count;
    double mean;
    double squares; /* the sum of squared deviations */
};

void stats_add(struct stats *stats, double value);
double stats_deviation(const struct stats *stats); /* NAN below two values */
/* The half-width of the mean's 95% interval, in the values' unit and in percent of the mean. */
double stats_ci95(const struct stats *stats);
double stats_ci95_pct(const struct stats *stats);
/* Adds two independent errors in quadrature. The C library's hypot would need a newer glibc. */
double stats_combine(double a, double b);
/* The two-sided 95% point of Student's t. */
double stats_t95(size_t degrees);

void stats_sort(double *values, size_t count);
/* Interpolates; `share` runs from 0 to 1. NAN for no values. */
double stats_quantile(const double *sorted, size_t count, double share);
double stats_median(double *values, size_t count); /* sorts them */
/* The same median, sooner for thousands of values. It leaves them in no particular order. */
double stats_median_of_many(double *values, size_t count);
