/* The grid, the sampler and the levels together, on models whose hierarchy is known. */
#include "base/units.h"
#include "measure/point.h"
#include "measure/size_list.h"
#include "model_device.h"
#include "near.h"

#include <stdlib.h>

static struct size_list sizes;
static struct curve_point points[256];

static int by_size(const void *left, const void *right)
{
    double gap = ((const struct curve_point *)left)->ws_bytes -
                 ((const struct curve_point *)right)->ws_bytes;
    return (gap > 0) - (gap < 0);
}

static void measure_grid(struct placed_chain *placed, enum mode mode, struct curve *curve,
                         struct levels *levels)
{
    for (size_t i = 0; i < sizes.count; i++) {
        struct point point;
        assert_true(placed_chain_resize(placed, sizes.bytes[i]));
        assert_true(point_measure(placed, &(struct point_spec){mode, .precision_pct = 1}, &point));
        assert_int_not_equal(point.status, POINT_DISTURBED);
        assert_true(curve->count < sizeof points / sizeof *points);
        points[curve->count++] = (struct curve_point){(double)sizes.bytes[i], point.latency_cycles,
                                                      point.latency_ns, point.ci95_pct, i};
    }
    qsort(points, curve->count, sizeof *points, by_size);
    assert_true(levels_find(curve, levels));
    sizes.count = 0;
}

static struct levels sweep(struct model_spec spec, enum mode mode)
{
    struct measure_context context;
    struct placed_chain placed;
    struct levels levels;
    struct curve curve = {points,
                          0,
                          mode_infos[mode].name,
                          "",
                          .shows_capacity = true,
                          .reported_bytes = {NAN, (double)spec.l2_bytes, NAN}};
    struct size_range range = {512, 4 * spec.l2_bytes};
    struct model_device *model = model_context_open(&context, spec);
    assert_true(placed_chain_open_plain(&placed, &context, range.to));
    assert_true(size_list_add_range(&sizes, range, 4, spec.line_bytes));
    measure_grid(&placed, mode, &curve, &levels);
    assert_true(size_list_add_edges(&sizes, &curve, &levels, spec.line_bytes));
    measure_grid(&placed, mode, &curve, &levels);
    placed_chain_close(&placed);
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
