/* The grid, the sampler and the levels together, on models whose hierarchy is known. */
#include "base/units.h"
#include "experiments/sweep.h"
#include "model_device.h"
#include "near.h"

static struct sweep_plan plan;
static struct curve_point points[256];

static bool keep(void *user, const struct point_spec *spec, const struct point *point,
                 double elapsed_ms)
{
    (void)spec, (void)elapsed_ms;
    struct curve *curve = user;
    assert_int_not_equal(point->status, POINT_DISTURBED);
    assert_true(curve->count < sizeof points / sizeof *points);
    points[curve->count++] =
        (struct curve_point){(double)placed_chain_span_bytes(&plan.placed), point->latency_cycles,
                             point->latency_ns, .ci95_pct = point->ci95_pct};
    return true;
}

static struct levels sweep(struct model_spec spec, enum mode mode)
{
    struct measure_context context;
    struct levels levels;
    struct curve curve = {.points = points};
    curve_describe(&curve,
                   &(struct curve_origin){mode_infos[mode].name, "",
                                          .reported_bytes = {NAN, (double)spec.l2_bytes, NAN}});
    struct model_device *model = model_context_open(&context, spec);
    sweep_config_init(&plan.config, GPU_ABILITIES, spec.line_bytes, NULL);
    plan.config.modes[plan.config.mode_count++] = mode;
    plan.has_default_sizes = true; /* so that it adds sizes at the edges */
    assert_true(size_list_add_range(&plan.config.sizes, (struct size_range){512, 4 * spec.l2_bytes},
                                    4, spec.line_bytes));
    assert_true(sweep_plan_open(&plan, &context));
    assert_true(sweep_run(&plan, &(struct sweep_listener){keep, NULL, &curve}));
    curve_sort(&curve);
    assert_true(levels_find(&curve, &levels));
    sweep_plan_close(&plan);
    device_close(&model->device);
    return levels;
}

static void assert_level(const struct level *level, const char *name, double cycles, uint64_t bytes)
{
    assert_string_equal(level->name, name);
    assert_near(level->latency_cycles / cycles, 1, 0.01);
    if (bytes == 0)
        return;
    assert_near(level->fits_bytes / (double)bytes, 0.985, 0.0151); /* never above the truth */
    assert_near(level->halfway_bytes / (double)bytes, 1, 0.03);
}

static void finds_random_hierarchies_through_noise(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct model_spec spec = model_spec((96 + chain_random(seed, 0, 160)) * KIB);
        spec.l1_bytes = (8 + chain_random(seed, 1, 16)) * KIB;
        spec.l1_cycles = 20 + (double)chain_random(seed, 2, 40);
        spec.l2_cycles = 160 + (double)chain_random(seed, 3, 140);
        spec.dram_cycles = 480 + (double)chain_random(seed, 4, 300);
        spec.slice_cycles = 25;
        spec.load_noise = 0.2;
        spec.launch_noise = 0.01;
        spec.seed = seed;
        spec.disturbance = (struct model_disturbance){50, 1, 23};
        struct levels levels = sweep(spec, MODE_ca);
        assert_int_equal(levels.count, 3);
        assert_level(&levels.level[0], "L1", spec.l1_cycles, spec.l1_bytes);
        assert_level(&levels.level[1], "L2", spec.l2_cycles, spec.l2_bytes);
        assert_level(&levels.level[2], "DRAM", spec.dram_cycles, 0);
    }
}

static void a_mode_that_bypasses_l1_shows_none(void **state)
{
    (void)state;
    struct levels levels = sweep(model_spec(160 * KIB), MODE_cg);
    assert_int_equal(levels.count, 2);
    assert_level(&levels.level[0], "L2", 200, 160 * KIB);
    assert_level(&levels.level[1], "DRAM", 500, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_random_hierarchies_through_noise),
        cmocka_unit_test(a_mode_that_bypasses_l1_shows_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
