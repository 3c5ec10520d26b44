/* Curves as other tools publish them: one size per doubling, sloping plateaus, narrow ranges. Each
 * test draws hundreds of seeded curves of one kind. */
#include "base/units.h"
#include "model_curve.h"
#include "scratch.h"

#include <string.h>

enum { SEEDS = 1000 };

static struct model_curve model;
static struct levels levels;
static const struct level *const level = levels.level;

static double between(double low, double high)
{
    return model_curve_between(&model, low, high);
}

static struct model_plateau plateau(double latency, double end_bytes, double ramp)
{
    return (struct model_plateau){.latency = latency, .end_bytes = end_bytes, .ramp = ramp};
}

static double doubled(double bytes, double least, double most)
{
    return bytes * exp2(floor(between(least + 10, most + 11)) - 10);
}

static bool is_named(const char *names)
{
    return strcmp(model_curve_names(&model, &levels), names) == 0;
}

static bool is_near(double value, double truth, double factor)
{
    return value <= truth * factor && value >= truth / factor;
}

/* L1, then an L2 that ends `least` to `most` doublings later, then DRAM. */
static void make_cpu(double least, double most)
{
    model.in_ns = true;
    model.noise = between(0.001, 0.015);
    model.plateau[0] = plateau(between(0.8, 3), doubled(32 * KIB, 0, 1), between(1.2, 2));
    model.plateau[1] = plateau(model.plateau[0].latency * between(4, 8),
                               doubled(model.plateau[0].end_bytes, least, most), between(1.3, 2));
    model.plateau[2] = plateau(between(90, 300), 0, 0);
}

static void make_gpu(void)
{
    model.noise = between(0.0005, 0.005);
    model.plateau[0] = plateau(between(25, 100), between(32 * KIB, 250 * KIB), between(1.001, 1.5));
    model.plateau[1] = plateau(between(180, 320), between(4 * MIB, 40 * MIB), between(1.1, 1.3));
    model.plateau[2] = plateau(model.plateau[1].latency * between(1.8, 2.4), 0, 0);
}

static void print_curve(unsigned seed)
{
    print_message("seed %u, KiB:latency", seed);
    for (size_t i = 0; i < model.curve.count; i++)
        print_message(" %.0f:%.4g", model.points[i].ws_bytes / KIB,
                      curve_latency(&model.points[i]));
    for (const struct level *at = level; at < level + levels.count; at++)
        print_message("\n  %s %.4g fits %.0f half-way %.0f", at->name, level_latency(at),
                      at->fits_bytes / KIB, at->halfway_bytes / KIB);
    print_message("\n");
}

static unsigned count_wrong(bool (*is_right)(void))
{
    unsigned wrong = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        model = (struct model_curve){
            .seed = {11, (unsigned short)(seed * 40503), (unsigned short)seed}};
        if (!is_right() && wrong++ < 3)
            print_curve(seed);
    }
    return wrong;
}

static bool has_both_caches(void)
{
    const struct model_plateau *truth = model.plateau;
    model_curve_sweep(&model, 4 * KIB, 128 * MIB, 1);
    return is_named("L1 L2 DRAM") && level[0].fits_bytes == truth[0].end_bytes &&
           level[0].halfway_bytes > truth[0].end_bytes &&
           level[0].halfway_bytes < 2 * truth[0].end_bytes &&
           level[1].fits_bytes == truth[1].end_bytes &&
           level[1].latency_ns < 1.05 * truth[1].latency &&
           level[1].latency_ns > 0.95 * model_curve_latency(&model, 2 * truth[0].end_bytes) &&
           is_near(level[2].latency_ns, truth[2].latency, 1.05);
}

static bool reads_a_sloping_plateau(void)
{
    make_cpu(3, 5);
    model.slope = between(0.02, 0.15);
    return has_both_caches();
}

static bool reads_a_plateau_of_two_sizes(void)
{
    make_cpu(2, 2);
    model.slope = between(0.02, 0.4);
    return has_both_caches();
}

static void finds_sloping_and_short_plateaus(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(reads_a_sloping_plateau), 0);
    assert_int_equal(count_wrong(reads_a_plateau_of_two_sizes), 0);
}

static bool reads_past_a_translation_step(void)
{
    make_cpu(5, 6);
    model_curve_sweep(&model, 4 * KIB, 256 * MIB, floor(between(1, 5)));
    double step_bytes = model.plateau[1].end_bytes / between(2.1, 8);
    double factor = between(1.1, 1.35);
    for (struct curve_point *at = model.points; at < model.points + model.curve.count; at++)
        at->latency_ns *= at->ws_bytes > step_bytes ? factor : 1;
    return is_named("L1 L2 DRAM") && is_near(level[1].fits_bytes, model.plateau[1].end_bytes, 1.01);
}

static void does_not_end_a_cache_at_a_translation_step(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(reads_past_a_translation_step), 0);
}

/* From L1, latency climbs through a cache that has no plateau at all. */
static bool gives_no_edge_past_a_hidden_level(void)
{
    make_cpu(3, 5);
    model.plateau[1].latency = between(40, 60);
    model.slope = between(0.7, 1);
    model_curve_sweep(&model, 4 * KIB, 128 * MIB, floor(between(1, 4)));
    for (struct curve_point *at = model.points; at < model.points + model.curve.count; at++)
        if (at->ws_bytes > model.plateau[0].end_bytes)
            at->latency_ns = fmax(at->latency_ns, 1.7 * model.plateau[0].latency);
    assert_true(levels_find(&model.curve, &levels));
    return level->fits_bytes == model.plateau[0].end_bytes &&
           (isnan(level->halfway_bytes) ? level->edge_doubt == EDGE_LONG_CLIMB
                                        : level->halfway_bytes <= 4 * level->fits_bytes);
}

/* Any rising curve at all, made of random steps and slopes. */
static bool agrees_with_the_curve(void)
{
    make_cpu(3, 5);
    model_curve_sweep(&model, 4 * KIB, 256 * MIB, 1);
    const struct curve_point *points = model.points;
    for (size_t i = 3; i < model.curve.count; i++)
        model.points[i].latency_ns = points[i - 1].latency_ns * exp(between(0.01, 1.5));
    assert_true(levels_find(&model.curve, &levels));
    for (const struct level *at = level; at < level + levels.count; at++)
        for (const struct curve_point *point = points; point < points + model.curve.count;
             point++) {
            double slowdown = point->latency_ns / at->latency_ns;
            if ((slowdown > 1.5 && point->ws_bytes <= at->fits_bytes) ||
                (slowdown > 2 && point->ws_bytes < at->halfway_bytes / 2) ||
                at->halfway_bytes < at->fits_bytes)
                return false;
        }
    return true;
}

static void gives_no_capacity_that_the_curve_contradicts(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(gives_no_edge_past_a_hidden_level), 0);
    assert_int_equal(count_wrong(agrees_with_the_curve), 0);
}

static void report_two_caches(void)
{
    model.curve.reported_bytes[0] = model.plateau[0].end_bytes;
    model.curve.reported_bytes[1] = model.plateau[1].end_bytes;
}

/* The range ends with the first size or two past the cache. */
static bool names_a_system_cache(void)
{
    make_cpu(3, 4);
    model.plateau[0].latency = between(0.8, 1.5);
    model.plateau[1].latency = between(4, 8);
    model.plateau[2] = plateau(between(20, 45), doubled(8 * MIB, 0, 3), between(1.5, 3));
    model.plateau[3].latency = between(110, 200);
    model_curve_sweep(&model, 4 * KIB, doubled(model.plateau[2].end_bytes, 1, 2), 1);
    report_two_caches();
    return strncmp(model_curve_names(&model, &levels), "L1 L2 L3", 8) == 0 &&
           isnan(level[2].reported_bytes) && level[2].fits_bytes == model.plateau[2].end_bytes;
}

static bool names_dram_that_translation_slows(void)
{
    make_cpu(3, 5);
    model_curve_sweep(&model, 4 * KIB, 256 * MIB, 1);
    report_two_caches();
    model.points[model.curve.count - 2].latency_ns *= between(1.01, 1.25);
    model.points[model.curve.count - 1].latency_ns *= between(1.25, 1.8);
    return is_named("L1 L2 DRAM");
}

static bool names_a_third_cache_of_a_gpu(void)
{
    make_gpu();
    model.plateau[1].end_bytes = between(2 * MIB, 8 * MIB);
    model.plateau[2] = plateau(model.plateau[2].latency, between(32 * MIB, 256 * MIB), 1.3);
    model.plateau[3].latency = model.plateau[2].latency * between(1.5, 2);
    model_curve_sweep(&model, KIB, 2 * GIB, between(1, 8));
    model.curve.reported_bytes[1] = model.plateau[1].end_bytes;
    return is_named("L1 L2 L3 DRAM");
}

static void names_a_cache_that_the_system_does_not_list(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(names_a_system_cache), 0);
    assert_int_equal(count_wrong(names_dram_that_translation_slows), 0);
    assert_int_equal(count_wrong(names_a_third_cache_of_a_gpu), 0);
}

static bool counts_caches_across_a_gap(void)
{
    make_cpu(7, 8);
    model_curve_sweep(&model, 4 * KIB, model.plateau[0].end_bytes, 1);
    for (int i = (int)between(20, 22); i <= 28; i++)
        model_curve_add(&model, exp2(i));
    return is_named("L1 L2 DRAM") && level->edge_doubt == EDGE_IN_GAP && isnan(level->fits_bytes) &&
           isnan(level->halfway_bytes);
}

static bool names_no_level_past_an_unseen_l2(void)
{
    make_gpu();
    model.plateau[1].end_bytes = between(600 * KIB, 8 * MIB);
    model.plateau[1].ramp = 1.02;
    model_curve_sweep(&model, model.plateau[1].end_bytes,
                      between(2, 4) * model.plateau[1].end_bytes, between(8, 32));
    return is_named("plateau") && level->name_doubt == NAME_STARTS_LATE;
}

static void names_only_what_the_range_shows(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(counts_caches_across_a_gap), 0);
    assert_int_equal(count_wrong(names_no_level_past_an_unseen_l2), 0);
}

static bool finds_the_edge_in_a_zoom(void)
{
    make_gpu();
    const struct model_plateau *truth = model.plateau;
    double steps = between(64, 256);
    model.noise = between(0.0001, 0.001);
    model_curve_sweep(&model, truth->end_bytes / between(1.04, 1.3),
                      truth->end_bytes * between(1.06, 1.4), steps);
    return strncmp(model_curve_names(&model, &levels), "L1", 2) == 0 &&
           is_near(level->latency_cycles, truth->latency, 1.01) &&
           is_near(level->fits_bytes, truth->end_bytes, 1.02) &&
           (levels.count == 1
                ? isnan(level->halfway_bytes) && levels.end_latency > 0
                : is_near(level->halfway_bytes, truth->end_bytes * sqrt(truth->ramp), 1.015));
}

static bool finds_nothing_within_a_climb(void)
{
    make_gpu();
    model.plateau[0].ramp = between(1.3, 1.6);
    double from = model.plateau[0].end_bytes * between(1.01, 1.1);
    model_curve_sweep(&model, from, from * between(1.04, 1.18), between(64, 1024));
    return is_named("");
}

/* The range starts on a stair of L1's edge, on which latency creeps up by 1% per size. */
static bool takes_no_stair_for_l1(void)
{
    make_gpu();
    model.noise = between(0.0001, 0.001);
    model.plateau[0].ramp = between(1.05, 1.2);
    model_curve_sweep(&model, model.plateau[0].end_bytes / between(1.04, 1.07),
                      1.3 * model.plateau[0].end_bytes, 64);
    for (size_t i = 0; model.points[i].ws_bytes < model.plateau[0].end_bytes; i++)
        model.points[i].latency_cycles *= pow(1.01, (double)i);
    return strncmp(model_curve_names(&model, &levels), "plateau", 7) == 0 &&
           level->name_doubt == NAME_IN_ZOOM;
}

static bool keeps_the_far_side_of_a_sharp_edge_out(void)
{
    make_gpu();
    model.noise = 0.001;
    model.plateau[0].ramp = 1.00001;
    double edge = model.plateau[0].end_bytes;
    model_curve_sweep(&model, edge / between(1.05, 1.2), edge * 1.1, 1024);
    assert_true(levels_find(&model.curve, &levels));
    return level->fits_bytes < edge + 2 && level->fits_bytes > edge / 1.005;
}

static void reads_a_narrow_sweep_around_an_edge(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(finds_the_edge_in_a_zoom), 0);
    assert_int_equal(count_wrong(finds_nothing_within_a_climb), 0);
    assert_int_equal(count_wrong(takes_no_stair_for_l1), 0);
    assert_int_equal(count_wrong(keeps_the_far_side_of_a_sharp_edge_out), 0);
}

static bool notices_only_a_real_rise(void)
{
    make_gpu();
    model_curve_sweep(&model, KIB, GIB, floor(between(1, 9)));
    if (!is_named("L1 L2 DRAM") || levels.end_latency != 0)
        return false;
    double rise = between(1.2, 2);
    for (struct curve_point *at = model.points; at < model.points + model.curve.count; at++)
        at->latency_cycles *= pow(rise, fmax(0, log2(at->ws_bytes / (512 * MIB))));
    return is_named("L1 L2 DRAM") &&
           is_near(levels.end_latency, rise * model.plateau[2].latency, 1.03);
}

static void notices_a_rise_at_the_end(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(notices_only_a_real_rise), 0);
}

/* Each size is measured twice: first in the same way, then with L1 bypassed in the repeat. */
static bool tells_repeats_from_two_curves(void)
{
    make_gpu();
    model.noise = between(0.001, 0.02);
    model_curve_sweep(&model, KIB, KIB, 1);
    double steps = between(2, 8);
    for (int i = 1; i < 2 * (int)(20 * steps); i++)
        model_curve_add(&model, KIB * exp2(floor(i / 2.0) / steps));
    if (!is_named("L1 L2 DRAM") || levels.disagreement.sizes != 0)
        return false;
    for (size_t i = 0; i < model.curve.count; i += 2)
        model.points[i].latency_cycles =
            fmax(model.points[i].latency_cycles, model.plateau[1].latency);
    return is_named("L2 DRAM") && levels.disagreement.ws_bytes == KIB &&
           is_near(levels.disagreement.low, model.plateau[0].latency, 1.1);
}

static void gives_no_level_where_repeats_disagree(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(tells_repeats_from_two_curves), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_sloping_and_short_plateaus),
        cmocka_unit_test(does_not_end_a_cache_at_a_translation_step),
        cmocka_unit_test(gives_no_capacity_that_the_curve_contradicts),
        cmocka_unit_test(names_a_cache_that_the_system_does_not_list),
        cmocka_unit_test(names_only_what_the_range_shows),
        cmocka_unit_test(reads_a_narrow_sweep_around_an_edge),
        cmocka_unit_test(notices_a_rise_at_the_end),
        cmocka_unit_test(gives_no_level_where_repeats_disagree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
