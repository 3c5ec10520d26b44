#include "measure/size_list.h"

#include "base/error.h"
#include "base/units.h"
#include "chain.h"
#include "model_curve.h"
#include "near.h"

#include <string.h>

static struct size_list sizes;
static struct model_curve model;

static bool start(uint64_t from, uint64_t to, int steps, uint64_t stride_bytes)
{
    error_clear();
    sizes.count = 0;
    return size_list_add_range(&sizes, (struct size_range){from, to}, steps, stride_bytes);
}

static void assert_refused(bool accepted, const char *cause)
{
    assert_false(accepted);
    assert_int_equal(error_status(), STATUS_USAGE);
    assert_non_null(strstr(error_text(), cause));
}

static void a_range_has_its_steps_and_both_ends(void **state)
{
    (void)state;
    const uint64_t expected[] = {1024, 1408, 2048, 2816, 4096, 4992};
    assert_true(start(KIB, 5000, 2, 128));
    assert_int_equal(sizes.count, COUNT_OF(expected));
    assert_memory_equal(sizes.bytes, expected, sizeof expected);
    assert_true(start(KIB, GIB, 8, 8));
    assert_int_equal(sizes.count, 20 * 8 + 1);
    assert_true(start(4 * MIB, 4 * MIB, 8, 128));
    assert_int_equal(sizes.count, 1);
}

static void overlapping_ranges_stay_ascending_distinct_and_whole(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 50; seed++) {
        uint64_t stride_bytes = 8 * (1 + chain_random(seed, 0, 64));
        sizes.count = 0;
        for (uint64_t i = 1; i < 12; i += 3) {
            uint64_t from = 2 * stride_bytes + chain_random(seed, i, 4 * KIB);
            struct size_range range = {from, from + chain_random(seed, i + 1, MIB)};
            int steps = 1 + (int)chain_random(seed, i + 2, 32);
            assert_true(size_list_add_range(&sizes, range, steps, stride_bytes));
        }
        for (size_t i = 0; i < sizes.count; i++) {
            assert_int_equal(sizes.bytes[i] % stride_bytes, 0);
            assert_true(sizes.bytes[i] > (i ? sizes.bytes[i - 1] : stride_bytes));
        }
    }
}

static void too_few_nodes_too_many_and_too_many_sizes_are_refused(void **state)
{
    (void)state;
    assert_true(start(256, 256, 1, 128));
    assert_refused(start(255, KIB, 1, 128), "at least 256 bytes");
    assert_true(start(KIB, 8 * CHAIN_MAX_NODES, 1, 8));
    assert_refused(start(KIB, 8 * (CHAIN_MAX_NODES + 1), 1, 8), "wider stride");
    assert_refused(start(KIB, UINT64_MAX, 1, 128), "wider stride");
    assert_refused(start(MIB, 4 * GIB, 1000, 8), "fewer steps");
    assert_int_equal(sizes.count, SIZE_LIST_MAX);
}

static void add_edges(struct levels *levels, uint64_t stride_bytes)
{
    error_clear();
    sizes.count = 0;
    assert_true(levels_find(&model.curve, levels));
    assert_true(size_list_add_edges(&sizes, &model.curve, levels, stride_bytes));
}

static void a_few_more_sizes_place_each_edge_within_3_percent(void **state)
{
    (void)state;
    for (unsigned short seed = 0; seed < 100; seed++) {
        model = (struct model_curve){.plateau = {{30, 0, 1.001}, {250, 0, 1.001}, {600, 0, 0}},
                                     .seed = {1, seed, 2}};
        model.plateau[0].end_bytes = model_curve_between(&model, 16 * KIB, 256 * KIB);
        model.plateau[1].end_bytes = model_curve_between(&model, 2 * MIB, 32 * MIB);
        model_curve_sweep(&model, KIB, 256 * MIB, seed % 2 ? 8 : 2);
        struct levels levels;
        add_edges(&levels, 128);
        assert_in_range(sizes.count, 2, seed % 2 ? 8 : 44);
        for (size_t i = 0; i < sizes.count; i++)
            model_curve_add(&model, (double)sizes.bytes[i]);
        assert_true(levels_find(&model.curve, &levels));
        for (size_t i = 0; i < 2; i++) {
            assert_near(levels.level[i].fits_bytes / model.plateau[i].end_bytes, 1, 0.03);
            assert_near(levels.level[i].halfway_bytes / model.plateau[i].end_bytes, 1, 0.03);
        }
    }
}

static void no_size_is_added_without_an_edge_or_room_at_it(void **state)
{
    (void)state;
    struct levels levels;
    model = (struct model_curve){.plateau = {{30, 40 * KIB, 1.001}, {250, 0, 0}}};
    model_curve_sweep(&model, KIB, 32 * KIB, 8);
    add_edges(&levels, 128);
    assert_int_equal(sizes.count, 0);
    model_curve_sweep(&model, KIB, MIB, 1);
    add_edges(&levels, 32 * KIB);
    assert_int_equal(levels.count, 2);
    assert_int_equal(sizes.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_has_its_steps_and_both_ends),
        cmocka_unit_test(overlapping_ranges_stay_ascending_distinct_and_whole),
        cmocka_unit_test(too_few_nodes_too_many_and_too_many_sizes_are_refused),
        cmocka_unit_test(a_few_more_sizes_place_each_edge_within_3_percent),
        cmocka_unit_test(no_size_is_added_without_an_edge_or_room_at_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
