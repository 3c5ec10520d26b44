#include "experiments/under_traffic/knee.h"

#include "near.h"

enum { POINTS = 20 };

static double bandwidths[POINTS], latencies[POINTS];

/* A queue with a capacity of 100. Its power peaks at exactly half of that. */
static int fill_as_a_queue(void **state)
{
    (void)state;
    for (size_t i = 0; i < POINTS; i++) {
        bandwidths[i] = 5 * (double)i;
        latencies[i] = 600 / (1 - bandwidths[i] / 100);
    }
    return 0;
}

static void a_queue_has_its_knee_at_half_its_capacity(void **state)
{
    (void)state;
    assert_int_equal(knee_find(bandwidths, latencies, POINTS), 10);
}

static void a_curve_that_ends_before_it_bends_has_none(void **state)
{
    (void)state;
    for (size_t count = 0; count <= 12; count++) /* the last has 1% less power than the best */
        assert_int_equal(knee_find(bandwidths, latencies, count), count);
}

static void unknown_points_are_passed_over(void **state)
{
    (void)state;
    bandwidths[0] = latencies[9] = bandwidths[10] = latencies[POINTS - 1] = NAN;
    assert_int_equal(knee_find(bandwidths, latencies, POINTS), 11);
    for (size_t i = 12; i < POINTS; i++)
        latencies[i] = NAN;
    assert_int_equal(knee_find(bandwidths, latencies, POINTS), POINTS);
    assert_int_equal(knee_find(bandwidths + 12, latencies + 12, 8), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_queue_has_its_knee_at_half_its_capacity, fill_as_a_queue),
        cmocka_unit_test_setup(a_curve_that_ends_before_it_bends_has_none, fill_as_a_queue),
        cmocka_unit_test_setup(unknown_points_are_passed_over, fill_as_a_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
