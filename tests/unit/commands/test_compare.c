#include "commands/compare/rules/checks.h"

#include "scratch.h"

#include <math.h>

enum { STEPS = 4, POINTS = 16 * STEPS, TOLERANCE_PCT = 5 };

/* Three levels, from 4 KiB to 256 MiB, with slopes of half a doubling. */
struct shape {
    double l2_cycles, l2_doublings;
    double noise; /* every second point is this much slower */
    bool is_cpu;
    size_t noisy_count;
};

static const struct shape usual = {.l2_cycles = 200, .l2_doublings = 10.1};

struct run {
    struct curve_point points[POINTS];
    struct compared_curve read;
    struct compared_run compared;
};

static double climbed(double doublings, double edge)
{
    return fmin(fmax(0.5 + 2 * (doublings - edge), 0), 1);
}

static void draw(struct run *run, struct shape shape)
{
    for (size_t i = 0; i < POINTS; i++) {
        double doublings = (double)i / STEPS;
        double cycles = 30 + (shape.l2_cycles - 30) * climbed(doublings, 5.1) +
                        (600 - shape.l2_cycles) * climbed(doublings, shape.l2_doublings);
        cycles *= 1 + shape.noise * (double)(i % 2);
        run->points[i] = (struct curve_point){4096 * exp2(doublings), cycles, cycles / 2, NAN, i};
    }
    run->read = (struct compared_curve){.noisy_count = shape.noisy_count};
    run->read.curve = (struct curve){run->points,
                                     POINTS,
                                     "ca",
                                     "",
                                     .is_cpu = shape.is_cpu,
                                     .shows_capacity = true,
                                     .reported_bytes = {NAN, NAN, NAN}};
}

static struct compared_run *read_levels(struct run *run)
{
    run->compared = (struct compared_run){.experiments = 1U << EXPERIMENT_SWEEP};
    assert_true(levels_find(&run->read.curve, &run->read.levels) &&
                compared_add_curve(&run->compared, run->read));
    return &run->compared;
}

static enum outcome outcome_of(struct run *base, struct run *other, bool is_other_model)
{
    assert_true(compare_pair(read_levels(base), read_levels(other), TOLERANCE_PCT, is_other_model));
    enum outcome outcome = compare_outcome(&other->compared);
    compared_free(&other->compared);
    compared_free(&base->compared);
    return outcome;
}

static enum outcome outcome_between(struct shape one, struct shape other, bool is_other_model)
{
    struct run runs[2];
    draw(&runs[0], one);
    draw(&runs[1], other);
    return outcome_of(&runs[0], &runs[1], is_other_model);
}

static void no_single_point_makes_a_difference(void **state)
{
    (void)state;
    static const double factors[] = {0.3, 0.6, 0.8, 0.93, 1.08, 1.25, 1.6, 5};
    for (size_t at = 0; at < POINTS; at++) {
        for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) {
            struct run runs[2];
            draw(&runs[0], usual);
            draw(&runs[1], usual);
            runs[1].points[at].latency_cycles *= factors[i];
            runs[1].points[at].latency_ns *= factors[i];
            assert_int_not_equal(outcome_of(&runs[0], &runs[1], false), OUTCOME_DIFFERENT);
        }
    }
}

/* Beside a slope, a change in latency cannot be told from a moved edge. */
static void any_two_neighbours_on_a_plateau_make_a_difference(void **state)
{
    (void)state;
    static const double factors[] = {0.3, 0.8, 0.93, 1.07, 1.25, 5};
    size_t tried = 0;
    for (size_t at = 0; at + 1 < POINTS; at++)
        for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) {
            struct run runs[2];
            draw(&runs[0], usual);
            draw(&runs[1], usual);
            struct curve_point *points = runs[1].points;
            if (points[at > 0 ? at - 1 : 0].latency_cycles !=
                points[at + 2 < POINTS ? at + 2 : at].latency_cycles)
                continue;
            for (size_t changed = at; changed < at + 2; changed++) {
                points[changed].latency_cycles *= factors[i];
                points[changed].latency_ns *= factors[i];
            }
            assert_int_equal(outcome_of(&runs[0], &runs[1], false), OUTCOME_DIFFERENT);
            assert_int_equal(outcome_of(&runs[1], &runs[0], false), OUTCOME_DIFFERENT);
            tried++;
        }
    assert_in_range(tried, 300, 6 * POINTS);
}

static void an_edge_counts_only_beyond_the_grid(void **state)
{
    (void)state;
    struct shape moved = usual;
    moved.l2_doublings += log2(1.1);
    assert_int_equal(outcome_between(usual, moved, false), OUTCOME_SAME);
    moved.l2_doublings = usual.l2_doublings + log2(1.17);
    assert_int_equal(outcome_between(usual, moved, false), OUTCOME_INCONCLUSIVE);
    assert_int_equal(outcome_between(usual, moved, true), OUTCOME_DIFFERENT);
    moved.l2_doublings = usual.l2_doublings + log2(1.4);
    assert_int_equal(outcome_between(usual, moved, false), OUTCOME_DIFFERENT);
}

static void a_busy_host_excuses_much_but_not_everything(void **state)
{
    (void)state;
    struct shape quiet = usual;
    quiet.is_cpu = true;
    struct shape slower = quiet;
    slower.l2_cycles *= 1.25;
    assert_int_equal(outcome_between(quiet, slower, false), OUTCOME_DIFFERENT);
    slower.noisy_count = POINTS / 2;
    assert_int_equal(outcome_between(quiet, slower, false), OUTCOME_INCONCLUSIVE);
    assert_int_equal(outcome_between(slower, quiet, false), OUTCOME_INCONCLUSIVE);
    slower.l2_cycles = 1.6 * quiet.l2_cycles;
    assert_int_equal(outcome_between(quiet, slower, false), OUTCOME_DIFFERENT);
}

static void heavy_noise_is_inconclusive_except_in_a_copy(void **state)
{
    (void)state;
    struct shape noisy = usual;
    noisy.noise = 0.09;
    struct shape other = noisy;
    assert_int_equal(outcome_between(noisy, other, false), OUTCOME_SAME);
    other.l2_cycles *= 1.01;
    assert_int_equal(outcome_between(noisy, other, false), OUTCOME_INCONCLUSIVE);
}

static void a_curve_with_no_point_left_is_inconclusive(void **state)
{
    (void)state;
    struct run runs[2];
    draw(&runs[0], usual);
    draw(&runs[1], usual);
    runs[1].read.curve.count = 0;
    assert_int_equal(outcome_of(&runs[0], &runs[1], false), OUTCOME_INCONCLUSIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_single_point_makes_a_difference),
        cmocka_unit_test(any_two_neighbours_on_a_plateau_make_a_difference),
        cmocka_unit_test(an_edge_counts_only_beyond_the_grid),
        cmocka_unit_test(a_busy_host_excuses_much_but_not_everything),
        cmocka_unit_test(heavy_noise_is_inconclusive_except_in_a_copy),
        cmocka_unit_test(a_curve_with_no_point_left_is_inconclusive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
