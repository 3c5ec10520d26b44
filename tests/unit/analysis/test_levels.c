/* Plateaus and edges, on seeded curves of random sizes, latencies, grids and noise. */
#include "base/units.h"
#include "model_curve.h"
#include "near.h"
#include "scratch.h"

#include <string.h>

enum { SEEDS = 400 };

static struct model_curve model;

static double between(double low, double high)
{
    return model_curve_between(&model, low, high);
}

static void start(unsigned seed)
{
    model = (struct model_curve){.seed = {7, (unsigned short)(seed * 40503), (unsigned short)seed}};
}

static const char *make_gpu(bool is_partitioned)
{
    double l2 = between(180, 320);
    double l2_bytes = between(2 * MIB, 64 * MIB);
    model.plateau[0] =
        (struct model_plateau){between(20, 110), between(16 * KIB, 250 * KIB), between(1.1, 1.6)};
    model.plateau[1] = (struct model_plateau){l2, l2_bytes, between(1.1, 1.3)};
    model.plateau[2] = (struct model_plateau){.latency = l2 * between(1.7, 2.2)};
    if (!is_partitioned)
        return "L1 L2 DRAM";
    model.plateau[2].end_bytes = l2_bytes * between(2.05, 2.3);
    model.plateau[2].ramp = between(1.1, 1.25);
    model.plateau[3].latency = model.plateau[2].latency * between(1.27, 1.45);
    return "L1 L2 L2-mixed DRAM";
}

static const char *make_cpu(void)
{
    model.in_ns = true;
    model.plateau[0] =
        (struct model_plateau){between(0.9, 1.6), between(32 * KIB, 64 * KIB), between(1.1, 1.6)};
    model.plateau[1] =
        (struct model_plateau){between(3.5, 5), between(400 * KIB, MIB), between(1.3, 2)};
    model.plateau[2] =
        (struct model_plateau){between(12, 25), between(8 * MIB, 32 * MIB), between(1.3, 2)};
    model.plateau[3].latency = between(70, 130);
    return "L1 L2 L3 DRAM";
}

static void sweep(double steps)
{
    model_curve_sweep(&model, between(KIB, 2 * KIB), 1024 * MIB, steps);
}

static bool is_near(double value, double truth, double factor)
{
    return value <= truth * factor && value >= truth / factor;
}

/* Whether names, latencies and half-way sizes are right, each within its factor. */
static bool is_found(const char *names, double latency_factor, double size_factor)
{
    struct levels levels;
    bool is_right = strcmp(model_curve_names(&model, &levels), names) == 0;
    for (size_t i = 0; is_right && i < levels.count; i++) {
        const struct model_plateau *truth = &model.plateau[i];
        const struct level *level = &levels.level[i];
        is_right =
            is_near(level_latency(level), truth->latency, latency_factor) &&
            (truth->end_bytes > 0
                 ? is_near(level->halfway_bytes, truth->end_bytes * sqrt(truth->ramp), size_factor)
                 : isnan(level->halfway_bytes) && isnan(level->fits_bytes));
    }
    return is_right;
}

static void finds_gpu_levels_on_any_grid(void **state)
{
    (void)state;
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        bool is_partitioned = seed % 2;
        const char *names = make_gpu(is_partitioned);
        model.noise = between(0.001, 0.01);
        double steps = between(is_partitioned ? 4 : 1, 20);
        sweep(steps);
        wrong += !is_found(names, 1.03, fmax(1.03, exp2(0.5 / steps)));
    }
    assert_int_equal(wrong, 0);
}

static void finds_levels_on_uneven_grids_with_repeats(void **state)
{
    (void)state;
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        const char *names = make_gpu(seed % 2);
        model.noise = 0.01;
        model_curve_sweep(&model, KIB, KIB, 1);
        double size = KIB;
        while (size < 1024 * MIB) {
            for (int repeats = (int)between(1, 4); repeats > 0; repeats--)
                model_curve_add(&model, size);
            size *= between(1.01, 1.2);
        }
        wrong += !is_found(names, 1.03, 1.1);
    }
    assert_int_equal(wrong, 0);
}

/* A short plateau can lose most of its few points to outliers, so some curves must go wrong. */
static void withstands_noise_and_outliers(void **state)
{
    (void)state;
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        const char *names = make_gpu(seed % 2);
        model.noise = between(0.01, 0.03);
        model.outliers = 0.03;
        sweep(between(8, 16));
        wrong += !is_found(names, 1.05, 1.15);
    }
    assert_in_range(wrong, 0, SEEDS / 50);
}

static void finds_the_levels_of_a_noisy_cpu(void **state)
{
    (void)state;
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        const char *names = make_cpu();
        model.noise = between(0.01, 0.1);
        model.outliers = 0.1;
        model.tilt = between(0.001, 0.01);
        sweep(between(4, 12));
        wrong += !is_found(names, 1.3, 1.5);
    }
    assert_in_range(wrong, 0, SEEDS / 50);
}

static void invents_no_level_from_wobble(void **state)
{
    (void)state;
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        const char *names = make_gpu(seed % 2);
        sweep(between(8, 20));
        double period = between(0.3, 2);
        double height = between(0.01, 0.04);
        for (struct curve_point *at = model.points; at < model.points + model.curve.count; at++)
            if (at->ws_bytes > model.plateau[1].end_bytes)
                at->latency_cycles *= 1 + height * sin(2 * M_PI * log2(at->ws_bytes) / period);
        wrong += !is_found(names, 1.05, 1.1);
    }
    assert_int_equal(wrong, 0);
}

/* With random replacement, hits fade as capacity over size, and no plateau is ever quite flat. */
static void invents_no_level_from_a_slow_approach(void **state)
{
    (void)state;
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        const char *names = seed % 2 ? make_gpu(false) : make_cpu();
        model.plateau[0].end_bytes = between(16 * KIB, 48 * KIB);
        model.fades = true;
        model.noise = between(0.001, 0.02);
        sweep(between(3, 16));
        wrong += !is_found(names, 1.25, 2);
    }
    assert_in_range(wrong, 0, SEEDS / 50);
}

static void invents_no_level_from_one_outlier_on_a_coarse_grid(void **state)
{
    (void)state;
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        const char *names = make_gpu(false);
        sweep(between(2, 4));
        for (size_t i = 0; i < model.curve.count; i++) {
            struct curve_point kept = model.points[i];
            model.points[i].latency_cycles *= between(0.3, 3);
            struct levels levels;
            wrong += strcmp(model_curve_names(&model, &levels), names) != 0;
            model.points[i] = kept;
        }
    }
    /* Of some 20,000 curves: an outlier that lands level with its neighbour looks like a plateau.
     */
    assert_in_range(wrong, 0, 20);
}

static void finds_no_level_on_a_slope_or_in_three_sizes(void **state)
{
    (void)state;
    struct levels levels;
    start(1);
    model.plateau[0] = (struct model_plateau){200, MIB, 8};
    model.plateau[1].latency = 900;
    model_curve_sweep(&model, MIB, 8 * MIB, 8);
    assert_string_equal(model_curve_names(&model, &levels), "");
    model_curve_sweep(&model, KIB, 4 * KIB, 1);
    assert_string_equal(model_curve_names(&model, &levels), "");
}

/* Halves the gap around `size`, as a sweep of the default range does. False if it is narrow. */
static bool refine_at(double size)
{
    for (const struct curve_point *at = model.points; at + 1 < model.points + model.curve.count;
         at++)
        if (at->ws_bytes <= size && size < at[1].ws_bytes && at[1].ws_bytes > 1.03 * at->ws_bytes) {
            model_curve_add(&model, sqrt(at->ws_bytes * at[1].ws_bytes));
            return true;
        }
    return false;
}

static void refine(struct levels *levels)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        assert_true(levels_find(&model.curve, levels));
        for (size_t i = 0; i < levels->count; i++) {
            has_grown |= refine_at(levels->level[i].fits_bytes);
            has_grown |= refine_at(levels->level[i].halfway_bytes);
        }
    }
}

static void points_added_at_edges_sharpen_them_and_move_no_level(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        start(seed);
        const char *names = make_gpu(seed % 2);
        model.noise = 0.003;
        sweep(8);
        struct levels before;
        struct levels after;
        assert_true(levels_find(&model.curve, &before));
        size_t count = model.curve.count;
        refine(&after);
        assert_true(is_found(names, 1.01, 1.015));
        assert_in_range(model.curve.count - count, 1, 20);
        for (size_t i = 0; i + 1 < after.count; i++) {
            assert_true(
                is_near(after.level[i].latency_cycles, before.level[i].latency_cycles, 1.01));
            assert_true(is_near(after.level[i].fits_bytes, model.plateau[i].end_bytes, 1.04));
        }
    }
}

static void places_no_edge_in_a_wide_gap(void **state)
{
    (void)state;
    start(1);
    make_gpu(false);
    model_curve_sweep(&model, 2 * KIB, 8 * KIB, 2);
    for (int i = 0; i < 4; i++)
        model_curve_add(&model, (double)MIB * exp2(i / 4.0));
    struct levels levels;
    assert_string_equal(model_curve_names(&model, &levels), "L1 L2");
    assert_true(isnan(levels.level[0].fits_bytes) && isnan(levels.level[0].halfway_bytes));
    assert_near(levels.level[1].latency_ns, model.plateau[1].latency / 2, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_gpu_levels_on_any_grid),
        cmocka_unit_test(finds_levels_on_uneven_grids_with_repeats),
        cmocka_unit_test(withstands_noise_and_outliers),
        cmocka_unit_test(finds_the_levels_of_a_noisy_cpu),
        cmocka_unit_test(invents_no_level_from_wobble),
        cmocka_unit_test(invents_no_level_from_a_slow_approach),
        cmocka_unit_test(invents_no_level_from_one_outlier_on_a_coarse_grid),
        cmocka_unit_test(finds_no_level_on_a_slope_or_in_three_sizes),
        cmocka_unit_test(points_added_at_edges_sharpen_them_and_move_no_level),
        cmocka_unit_test(places_no_edge_in_a_wide_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
