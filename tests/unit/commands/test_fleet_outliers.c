#include "commands/compare/rules/fleet_outliers.h"

#include "scratch.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 1000, FLEETS = 2000, TOLERANCE_PCT = 5 };

static double values[MOST];
static unsigned short generator[3];

static void draw_fleet(size_t count, double deviation)
{
    for (size_t i = 0; i < count; i++) {
        double radius = sqrt(-2 * log(1 - erand48(generator)));
        values[i] = 300 * (1 + deviation * radius * cos(2 * M_PI * erand48(generator)));
    }
}

static struct fleet_limits scatter_of(const double *given, size_t count)
{
    static double sorted[MOST];
    static double scratch[MOST];
    memcpy(sorted, given, count * sizeof *given);
    return fleet_outliers_find(
        sorted, count, (struct fleet_rules){TOLERANCE_PCT, .alarm_chance = 0.0005}, scratch);
}

#define SCATTER_OF(...)                                                                            \
    scatter_of((double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double))

static bool is_outlier(struct fleet_limits scatter, double value)
{
    return 100 * fabs(value / scatter.centre - 1) > scatter.limit_pct;
}

static bool is_doubted(struct fleet_limits scatter, double value)
{
    return value < scatter.doubt_below || value > scatter.doubt_above;
}

struct trial {
    int found, false_alarms; /* in fleets */
};

/* The first `slow` members of each fleet are 15% slower than their own scatter made them. */
static struct trial try_fleets(size_t count, double deviation, size_t slow)
{
    struct trial trial = {0};
    memset(generator, 7, sizeof generator);
    for (int fleet = 0; fleet < FLEETS; fleet++) {
        draw_fleet(count, deviation);
        for (size_t i = 0; i < slow; i++)
            values[i] *= 1.15;
        struct fleet_limits scatter = scatter_of(values, count);
        bool any_false = false;
        for (size_t i = slow; i < count; i++)
            any_false |= is_outlier(scatter, values[i]);
        trial.found += slow > 0 && is_outlier(scatter, values[0]);
        trial.false_alarms += any_false;
    }
    print_message("%zu members, %.0f%% scatter, %zu slow: found in %d, false alarms in %d of %d\n",
                  count, 100 * deviation, slow, trial.found, trial.false_alarms, FLEETS);
    return trial;
}

static void one_slow_member_of_200_is_picked(void **state)
{
    (void)state;
    struct trial trial = try_fleets(200, 0.02, 1);
    assert_in_range(trial.found, FLEETS * 97 / 100, FLEETS);
    assert_in_range(trial.false_alarms, 0, FLEETS / 250);
}

static void healthy_fleets_of_any_size_raise_no_alarm(void **state)
{
    (void)state;
    static const size_t counts[] = {3, 4, 8, 32, 1000};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        assert_in_range(try_fleets(counts[i], 0.02, 0).false_alarms, 0, FLEETS / 200);
}

/* A sweep has four levels, and any one in doubt makes it inconclusive. */
static void small_healthy_fleets_are_seldom_in_doubt(void **state)
{
    (void)state;
    memset(generator, 7, sizeof generator);
    for (size_t count = 3; count <= 8; count++) {
        int doubted = 0;
        for (int fleet = 0; fleet < FLEETS; fleet++) {
            draw_fleet(count, 0.02);
            struct fleet_limits scatter = scatter_of(values, count);
            bool any = false;
            for (size_t i = 0; i < count; i++)
                any |= is_doubted(scatter, values[i]);
            doubted += any;
        }
        assert_in_range(4 * doubted, 0, FLEETS / 20);
    }
}

static void wide_scatter_widens_the_limit(void **state)
{
    (void)state;
    assert_in_range(try_fleets(200, 0.06, 0).false_alarms, 0, FLEETS / 200);
}

static void one_node_of_eight_gpus_shows_its_slow_one(void **state)
{
    (void)state;
    assert_in_range(try_fleets(8, 0.02, 1).found, FLEETS * 90 / 100, FLEETS);
}

static void many_slow_members_do_not_hide_each_other(void **state)
{
    (void)state;
    assert_in_range(try_fleets(200, 0.02, 40).found, FLEETS * 90 / 100, FLEETS);
}

static void a_tight_fleet_still_allows_the_tolerance(void **state)
{
    (void)state;
    struct fleet_limits scatter = SCATTER_OF(32, 32, 32, 32, 32, 32, 32, 34.6);
    assert_true(scatter.centre == 32 && scatter.limit_pct == TOLERANCE_PCT);
}

static void two_that_disagree_are_both_doubted(void **state)
{
    (void)state;
    struct fleet_limits apart = SCATTER_OF(283, 400);
    assert_false(is_outlier(apart, 283) || is_outlier(apart, 400));
    assert_true(is_doubted(apart, 283) && is_doubted(apart, 400));
    struct fleet_limits close = SCATTER_OF(283, 291);
    assert_false(is_doubted(close, 283) || is_doubted(close, 291));
}

static void two_of_three_convict_only_a_clear_case(void **state)
{
    (void)state;
    assert_true(is_outlier(SCATTER_OF(279, 283, 330), 330));
    struct fleet_limits unclear = SCATTER_OF(279, 283, 302);
    assert_false(is_outlier(unclear, 302) || is_doubted(unclear, 279));
    assert_true(is_doubted(unclear, 302));
    assert_false(is_doubted(SCATTER_OF(279, 283, 291), 291));
}

static void sick_devices_that_all_differ_do_not_pass_as_scatter(void **state)
{
    (void)state;
    struct fleet_limits wide = SCATTER_OF(283, 420, 600);
    assert_true(is_doubted(wide, 283) && is_doubted(wide, 600));
}

static void a_fleet_split_in_halves_is_doubted(void **state)
{
    (void)state;
    memset(generator, 7, sizeof generator);
    draw_fleet(200, 0.02);
    for (size_t i = 0; i < 100; i++)
        values[i] *= 1.2;
    struct fleet_limits scatter = scatter_of(values, 200);
    assert_true(is_doubted(scatter, 360) || is_doubted(scatter, 300));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slow_member_of_200_is_picked),
        cmocka_unit_test(healthy_fleets_of_any_size_raise_no_alarm),
        cmocka_unit_test(small_healthy_fleets_are_seldom_in_doubt),
        cmocka_unit_test(wide_scatter_widens_the_limit),
        cmocka_unit_test(one_node_of_eight_gpus_shows_its_slow_one),
        cmocka_unit_test(many_slow_members_do_not_hide_each_other),
        cmocka_unit_test(a_tight_fleet_still_allows_the_tolerance),
        cmocka_unit_test(two_that_disagree_are_both_doubted),
        cmocka_unit_test(two_of_three_convict_only_a_clear_case),
        cmocka_unit_test(sick_devices_that_all_differ_do_not_pass_as_scatter),
        cmocka_unit_test(a_fleet_split_in_halves_is_doubted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
