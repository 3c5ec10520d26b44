#include "analysis/stopping.h"

#include "near.h"

enum { FEWEST = 8, MOST_DISTURBED = 6 };

static struct sampling_state sampling;

/* Adds values that swing about 100 until the rule stops it. */
static enum stop sample(double swing, double floor_pct, double each_ns, double precision_pct)
{
    sampling = (struct sampling_state){.floor_pct = floor_pct, .fewest_values = FEWEST};
    enum stop stop;
    while ((stop = stopping_rule(&sampling, precision_pct, MOST_DISTURBED)) == STOP_NOT_YET) {
        stats_add(&sampling.values, 100 + (sampling.clean_tries++ % 2 ? swing : -swing));
        sampling.spent_ns += each_ns;
        assert_true(sampling.clean_tries < 100000);
    }
    return stop;
}

static void a_few_equal_values_are_not_believed(void **state)
{
    (void)state;
    assert_int_equal(sample(0, 0, 1e9, 1), STOP_PRECISE);
    assert_int_equal(sampling.values.count, FEWEST);
}

static void it_stops_as_soon_as_the_interval_is_narrow_enough(void **state)
{
    (void)state;
    assert_int_equal(sample(5, 0, 1, 1), STOP_PRECISE);
    assert_in_range(sampling.values.count, 99, 101); /* (1.98 * 5 / 1) squared, and one */
    assert_int_equal(sample(5, 0, 1, 0.5), STOP_PRECISE);
    assert_in_range(sampling.values.count, 387, 389);
}

static void the_floor_widens_the_interval(void **state)
{
    (void)state;
    assert_int_equal(sample(2, 0.6, 1, 1), STOP_PRECISE);
    assert_near(stats_ci95_pct(&sampling.values), 0.79, 0.01);
    assert_near(stopping_ci95_pct(&sampling), 0.99, 0.01);
}

static void a_precision_below_the_floor_is_soon_given_up(void **state)
{
    (void)state;
    assert_int_equal(sample(0.01, 0.2, 1, 0.1), STOP_BOUND);
    assert_int_equal(sampling.values.count, FEWEST);
}

static void noise_meets_a_bound_of_tries_or_of_time(void **state)
{
    (void)state;
    assert_int_equal(sample(90, 0, 0, 1), STOP_BOUND);
    size_t tries = sampling.clean_tries;
    assert_int_equal(sample(90, 0, 0, 0.5), STOP_BOUND);
    assert_int_equal(sampling.clean_tries, 4 * tries);
    assert_int_equal(sample(90, 0, 1e6, 1), STOP_BOUND);
    assert_true(sampling.clean_tries < tries && sampling.spent_ns <= 1e8);
    assert_int_equal(sample(90, 0, 1e6, 1e-9), STOP_BOUND);
    assert_true(sampling.spent_ns <= 1e10);
}

static void clean_tries_earn_further_retries(void **state)
{
    (void)state;
    sampling =
        (struct sampling_state){.fewest_values = FEWEST, .disturbed_tries = MOST_DISTURBED - 1};
    assert_int_equal(stopping_rule(&sampling, 1, MOST_DISTURBED), STOP_NOT_YET);
    sampling.disturbed_tries++;
    assert_int_equal(stopping_rule(&sampling, 1, MOST_DISTURBED), STOP_DISTURBED);
    sampling.clean_tries = 4;
    assert_int_equal(stopping_rule(&sampling, 1, MOST_DISTURBED), STOP_NOT_YET);
}

static void precise_values_among_many_disturbed_tries_are_not_trusted(void **state)
{
    (void)state;
    sample(0, 0, 1, 1);
    sampling.disturbed_tries = MOST_DISTURBED + FEWEST;
    assert_int_equal(stopping_rule(&sampling, 1, MOST_DISTURBED), STOP_DISTURBED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_equal_values_are_not_believed),
        cmocka_unit_test(it_stops_as_soon_as_the_interval_is_narrow_enough),
        cmocka_unit_test(the_floor_widens_the_interval),
        cmocka_unit_test(a_precision_below_the_floor_is_soon_given_up),
        cmocka_unit_test(noise_meets_a_bound_of_tries_or_of_time),
        cmocka_unit_test(clean_tries_earn_further_retries),
        cmocka_unit_test(precise_values_among_many_disturbed_tries_are_not_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
