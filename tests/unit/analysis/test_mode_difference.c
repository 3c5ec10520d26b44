#include "analysis/mode_difference.h"

#include "base/units.h"
#include "model_curve.h"
#include "near.h"
#include "scratch.h"

static struct model_curve base;
static struct model_curve other;
static struct differences differences;

static void compare(void)
{
    struct levels levels;
    assert_true(levels_find(&base.curve, &levels));
    mode_difference_find(&base.curve, &levels, &other.curve, &differences);
}

static void compare_sweeps(double l2_factor, double noise, unsigned short seed)
{
    base = (struct model_curve){.plateau = {{30, 200 * KIB, 1.5}, {300, 6 * MIB, 1.2}, {600, 0, 0}},
                                .seed = {1, seed, 2}};
    other = base;
    other.plateau[0].latency = other.plateau[1].latency = 300 * l2_factor;
    other.noise = noise;
    model_curve_sweep(&base, KIB, 64 * MIB, 8);
    model_curve_sweep(&other, KIB, 64 * MIB, 8);
    compare();
    assert_int_equal(differences.count, 3);
}

static void tells_cost_gain_and_no_difference(void **state)
{
    (void)state;
    compare_sweeps(0.95, 0.002, 1);
    assert_true(differences.at[0].is_l1 && !differences.at[1].is_l1);
    assert_int_equal(differences.at[0].verdict, VERDICT_COSTS);
    assert_near(differences.at[0].cycles, 255, 0.5);
    assert_int_equal(differences.at[1].verdict, VERDICT_GAINS);
    assert_near(differences.at[1].pct, -5, 0.2);
    assert_near(differences.at[1].ns, -7.5, 0.2);
    assert_int_equal(differences.at[2].verdict, VERDICT_SAME);
}

static void a_certain_difference_below_one_percent_is_none(void **state)
{
    (void)state;
    compare_sweeps(1.005, 0.001, 1);
    assert_true(differences.at[1].pct > differences.at[1].ci95_pct);
    assert_int_equal(differences.at[1].verdict, VERDICT_SAME);
}

static void the_interval_covers_the_truth_and_noise_is_never_no_difference(void **state)
{
    (void)state;
    unsigned covered = 0;
    for (unsigned short seed = 0; seed < 400; seed++) {
        compare_sweeps(1, 0.06, seed);
        const struct difference *l2 = &differences.at[1];
        assert_int_not_equal(l2->verdict, VERDICT_SAME);
        covered += l2->verdict == VERDICT_INCONCLUSIVE;
    }
    assert_in_range(covered, 365, 392);
}

static void a_shifted_edge_is_no_change_of_latency(void **state)
{
    (void)state;
    compare_sweeps(1, 0, 1);
    other.plateau[1].end_bytes *= 0.92;
    model_curve_sweep(&other, KIB, 64 * MIB, 8);
    compare();
    assert_int_equal(differences.at[1].verdict, VERDICT_SAME);
}

static void one_pair_is_judged_by_the_intervals_of_its_rows(void **state)
{
    (void)state;
    compare_sweeps(1, 0, 1);
    model_curve_sweep(&base, 4 * MIB, 4 * MIB, 1);
    model_curve_sweep(&other, 2 * MIB, 4 * MIB, 1);
    compare();
    assert_int_equal(differences.count, 1);
    assert_string_equal(differences.at[0].level, "4 MiB");
    assert_int_equal(differences.at[0].verdict, VERDICT_INCONCLUSIVE);

    base.points[0].ci95_pct = 0.3;
    other.points[1].ci95_pct = 0.4;
    compare();
    assert_near(differences.at[0].ci95_pct, 0.5, 1e-6);
    assert_int_equal(differences.at[0].verdict, VERDICT_SAME);
}

static void many_sizes_on_a_slope_are_compared_as_a_whole(void **state)
{
    (void)state;
    compare_sweeps(1, 0, 1);
    model_curve_sweep(&base, 210 * KIB, 290 * KIB, 32);
    model_curve_sweep(&other, 210 * KIB, 290 * KIB, 32);
    compare();
    assert_int_equal(differences.count, 1);
    assert_string_equal(differences.at[0].level, "all sizes");
    assert_int_equal(differences.at[0].pairs, base.curve.count);
}

static void different_sizes_or_units_give_no_pairs(void **state)
{
    (void)state;
    compare_sweeps(1, 0, 1);
    model_curve_sweep(&other, 1050, 64 * MIB, 8);
    compare();
    assert_int_equal(differences.count, 0);
    other.in_ns = true;
    model_curve_sweep(&other, KIB, 64 * MIB, 8);
    compare();
    assert_int_equal(differences.count, 0);
}

static void an_l1_that_only_the_other_mode_uses_is_not_blended_into_l2(void **state)
{
    (void)state;
    base = (struct model_curve){.plateau = {{280, 6 * MIB, 1.2}, {600, 0, 0}}};
    other =
        (struct model_curve){.plateau = {{75, 200 * KIB, 1.5}, {310, 6 * MIB, 1.2}, {630, 0, 0}}};
    model_curve_sweep(&base, KIB, 64 * MIB, 8);
    model_curve_sweep(&other, KIB, 64 * MIB, 8);
    base.curve.bypasses_l1 = true;
    compare();
    assert_int_equal(differences.count, 3);
    assert_true(differences.at[0].is_l1);
    assert_near(differences.at[0].cycles, -205, 0.01);
    assert_string_equal(differences.at[1].level, "L2");
    assert_near(differences.at[1].cycles, 30, 0.01);
    assert_near(differences.at[2].cycles, 30, 0.01);
}

static void sizes_at_which_the_other_mode_has_left_a_level_are_not_of_it(void **state)
{
    (void)state;
    base = (struct model_curve){.plateau = {{390, 12 * MIB, 1.2}, {690, 0, 0}}};
    other = (struct model_curve){.plateau = {{280, 6 * MIB, 1.2}, {680, 0, 0}}};
    model_curve_sweep(&base, KIB, 64 * MIB, 8);
    model_curve_sweep(&other, KIB, 64 * MIB, 8);
    base.curve.bypasses_l1 = other.curve.bypasses_l1 = true;
    compare();
    assert_int_equal(differences.count, 2);
    assert_near(differences.at[0].cycles, -110, 0.01);
    assert_near(differences.at[1].cycles, -10, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_cost_gain_and_no_difference),
        cmocka_unit_test(a_certain_difference_below_one_percent_is_none),
        cmocka_unit_test(the_interval_covers_the_truth_and_noise_is_never_no_difference),
        cmocka_unit_test(a_shifted_edge_is_no_change_of_latency),
        cmocka_unit_test(an_l1_that_only_the_other_mode_uses_is_not_blended_into_l2),
        cmocka_unit_test(sizes_at_which_the_other_mode_has_left_a_level_are_not_of_it),
        cmocka_unit_test(one_pair_is_judged_by_the_intervals_of_its_rows),
        cmocka_unit_test(many_sizes_on_a_slope_are_compared_as_a_whole),
        cmocka_unit_test(different_sizes_or_units_give_no_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
