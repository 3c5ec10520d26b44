#include "base/stats.h"

#include "base/error.h"
#include "near.h"

#include <stdlib.h>

static struct stats textbook_values(double offset)
{
    static const double values[] = {2, 4, 4, 4, 5, 5, 7, 9};
    struct stats stats = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        stats_add(&stats, offset + values[i]);
    return stats;
}

static void gives_the_mean_and_its_interval(void **state)
{
    (void)state;
    struct stats stats = textbook_values(0);
    assert_near(stats.mean, 5, 1e-12);
    assert_near(stats_deviation(&stats), sqrt(32.0 / 7), 1e-12);
    assert_near(stats_ci95(&stats), 1.7875, 0.001);
    assert_near(stats_ci95_pct(&stats), 35.75, 0.02);
    stats = textbook_values(-10);
    assert_near(stats_ci95_pct(&stats), 35.75, 0.02);
}

static void a_large_offset_costs_no_precision(void **state)
{
    (void)state;
    struct stats stats = textbook_values(1e12);
    assert_near(stats_deviation(&stats), sqrt(32.0 / 7), 1e-3);
}

static void one_value_has_no_interval(void **state)
{
    (void)state;
    struct stats stats = {0};
    for (int count = 0; count < 2; count++) {
        assert_true(isnan(stats_deviation(&stats)) && isnan(stats_ci95_pct(&stats)));
        stats_add(&stats, 3);
    }
    assert_near(stats_ci95(&stats), 0, 0);
}

/* Integrates Student's density, so that no table is checked against a copy of itself. */
static double share_within(double t, double degrees)
{
    enum { SLICES = 2000 };
    double scale = exp(lgamma((degrees + 1) / 2) - lgamma(degrees / 2)) / sqrt(degrees * M_PI);
    double share = 0;
    for (int i = 0; i < SLICES; i++)
        share += pow(1 + pow((i + 0.5) * t / SLICES, 2) / degrees, -(degrees + 1) / 2);
    return 2 * scale * share * t / SLICES;
}

static void students_t_encloses_95_percent(void **state)
{
    (void)state;
    for (size_t degrees = 1; degrees < 5000; degrees += 1 + degrees / 16)
        assert_near(share_within(stats_t95(degrees), (double)degrees), 0.95, 1e-4);
}

static void quantiles_interpolate(void **state)
{
    (void)state;
    double values[] = {40, -10, 30, 20};
    assert_near(stats_median(values, 4), 25, 0);
    assert_near(stats_median(values, 3), 20, 0);
    assert_near(stats_quantile(values, 4, 0), -10, 0);
    assert_near(stats_quantile(values, 4, 0.25), 12.5, 1e-12);
    assert_near(stats_quantile(values, 4, 1), 40, 0);
    assert_near(stats_quantile(values, 1, 0.9), -10, 0);
    assert_true(isnan(stats_median(NULL, 0)));
}

static void the_median_of_many_is_that_of_the_sorted_values(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (size_t trial = 0; trial < 3000; trial++) {
        double values[600], sorted[600];
        size_t count = 1 + trial / 5;
        for (size_t i = 0; i < count; i++) {
            double shapes[] = {erand48(seed), floor(3 * erand48(seed)), (double)(i % 2), (double)i,
                               -fabs((double)i - (double)count / 2)};
            values[i] = sorted[i] = shapes[trial % COUNT_OF(shapes)];
        }
        assert_near(stats_median_of_many(values, count), stats_median(sorted, count), 0);
        stats_sort(values, count);
        assert_memory_equal(values, sorted, count * sizeof *values);
    }
    assert_true(isnan(stats_median_of_many(NULL, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_mean_and_its_interval),
        cmocka_unit_test(a_large_offset_costs_no_precision),
        cmocka_unit_test(one_value_has_no_interval),
        cmocka_unit_test(students_t_encloses_95_percent),
        cmocka_unit_test(quantiles_interpolate),
        cmocka_unit_test(the_median_of_many_is_that_of_the_sorted_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
