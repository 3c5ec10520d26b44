/* Where a sample may take its short cuts, on GPUs with small and large caches. */
#include "measure/chase_plan.h"

#include "base/macros.h"
#include "base/units.h"
#include "model_device.h"
#include "near.h"

#define HOPPER_L2_BYTES (50 * MIB)
#define L1_BYTES (256 * KIB)

static const struct point_spec cg = {MODE_cg, .precision_pct = 1};
static const struct point_spec ca = {MODE_ca, .precision_pct = 1};

struct asked {
    uint64_t l2_bytes, bytes;
    struct point_spec spec;
    uint64_t stride_bytes;
    enum pattern pattern;
    bool is_traced;
};

/* The step's pointers are not valid. The model's own caches stay small, as nothing is timed. */
static struct chase_step plan(struct asked asked)
{
    struct measure_context context;
    struct placed_chain placed;
    struct model_spec spec = model_spec(256 * KIB);
    spec.memory_bytes = 256 * MIB;
    struct model_device *model = model_context_open(&context, spec);
    model->device.info.cache_bytes[1] = asked.l2_bytes;
    model->device.info.near_cache_bytes = L1_BYTES;
    assert_true(placed_chain_open(&placed, &context, (struct memory){0},
                                  asked.stride_bytes ? asked.stride_bytes : GPU_LINE_BYTES,
                                  asked.pattern, asked.bytes));
    assert_true(placed_chain_resize(&placed, asked.bytes));
    struct chase_step step = placed_chain_step(&placed, 0, asked.spec.mode, NULL);
    assert_true(chase_plan_prepare(&placed, &asked.spec, asked.is_traced, &step));
    placed_chain_close(&placed);
    device_close(&model->device);
    return step;
}

static struct chase_step plan_for(uint64_t l2_bytes, uint64_t bytes, struct point_spec spec)
{
    return plan((struct asked){l2_bytes, bytes, .spec = spec});
}

static void fewer_hops_are_timed_where_all_hit_in_l2(void **state)
{
    (void)state;
    static const struct {
        uint64_t bytes, hops;
    } sizes[] = {{KIB, 64}, {32 * KIB, 256}, {MIB, 256}, {12 * MIB, 2048}, {13 * MIB, 4096}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct chase_step step = plan_for(HOPPER_L2_BYTES, sizes[i].bytes, cg);
        assert_int_equal(step.batches * step.batch_hops, sizes[i].hops);
    }
}

static void a_short_lap_at_an_edge_of_l2_keeps_its_order(void **state)
{
    (void)state;
    assert_false(plan_for(24 * MIB, 15 * MIB, cg).has_other_width);
    assert_true(plan_for(24 * MIB, 16 * MIB, cg).has_other_width);
}

static void near_l1_one_warp_warms_unless_l1_is_cut_small(void **state)
{
    (void)state;
    struct chase_step step = plan_for(HOPPER_L2_BYTES, 4 * L1_BYTES, ca);
    assert_true(step.has_other_width);
    assert_int_equal(step.wide_hops, WARM_LAPS * (4 * L1_BYTES) / GPU_LINE_BYTES);
    step = plan_for(HOPPER_L2_BYTES, 16 * KIB, (struct point_spec){MODE_ca, .carveout_pct = 75});
    assert_int_equal(step.wide_hops, 0);
}

static void one_thread_takes_the_last_lap_of_a_chain_that_may_fit_l1(void **state)
{
    (void)state;
    const uint64_t nodes = L1_BYTES / GPU_LINE_BYTES;
    struct chase_step step = plan_for(HOPPER_L2_BYTES, L1_BYTES, ca);
    assert_int_equal(step.wide_hops, nodes);
    assert_int_equal(step.warm_hops, nodes + RUN_IN_HOPS);
}

static void whole_laps_are_timed_while_l1_may_serve_a_part(void **state)
{
    (void)state;
    const uint64_t nodes = L1_BYTES / GPU_LINE_BYTES;
    assert_int_equal(plan_for(HOPPER_L2_BYTES, 3 * L1_BYTES / 2, ca).batch_hops, 3 * nodes / 2);
    assert_int_equal(plan_for(HOPPER_L2_BYTES, 2 * L1_BYTES, ca).batch_hops, SMALL_HOPS / 4);
    assert_int_equal(
        plan_for(HOPPER_L2_BYTES, 2 * L1_BYTES, (struct point_spec){.mode = MODE_evict_last})
            .batch_hops,
        2 * nodes);
}

static void a_short_evict_first_chain_is_warmed_and_timed_in_lone_laps(void **state)
{
    (void)state;
    const struct point_spec cs = {MODE_cs, .precision_pct = 1};
    for (uint64_t bytes = MIB; bytes <= 7 * MIB; bytes += 3 * MIB) {
        struct chase_step step = plan_for(HOPPER_L2_BYTES, bytes, cs);
        assert_int_equal(step.wide_hops, 0);
        assert_int_equal(step.warm_hops, WARM_LAPS * bytes / GPU_LINE_BYTES);
        assert_int_equal(step.batch_hops, bytes / GPU_LINE_BYTES);
        assert_int_equal(step.batches, 1); /* so that each value has a flush of its own */
    }
    assert_int_equal(
        plan((struct asked){HOPPER_L2_BYTES, 2 * MIB, cs, .is_traced = true}).batch_hops,
        SMALL_HOPS);
    assert_int_equal(plan_for(HOPPER_L2_BYTES, 8 * MIB, cs).batch_hops, BATCH_HOPS);
    assert_int_equal(
        plan_for(HOPPER_L2_BYTES, 4 * MIB, (struct point_spec){.mode = MODE_evict_last}).batch_hops,
        BATCH_HOPS);
}

/* A switch to another process between two launches could go unseen. */
static void the_laps_that_fill_l2_are_in_the_timed_launch(void **state)
{
    (void)state;
    assert_int_equal(plan_for(HOPPER_L2_BYTES, 48 * MIB, ca).wide_hops,
                     WARM_LAPS * (48 * MIB) / GPU_LINE_BYTES);
    assert_int_equal(plan_for(6 * MIB, 32 * MIB, ca).wide_hops,
                     3 * (6 * MIB + L1_BYTES) / GPU_LINE_BYTES);
}

static void any_other_kind_of_chase_takes_no_short_cut(void **state)
{
    (void)state;
    const struct traffic traffic = {TRAFFIC_READ, .pace_gb_s = 0};
    const struct asked others[] = {
        {.spec = {MODE_cg, .exact = true}},
        {.spec = {MODE_cg, .traffic = &traffic}},
        {.spec = {MODE_cg, .window.region.bytes = MIB}},
        {.spec.mode = MODE_cs},
        {.spec.mode = MODE_cas},
        {.spec.mode = MODE_cp_async_cg},
        {.spec = cg, .stride_bytes = 64},
        {.spec = cg, .pattern = PATTERN_SEQUENTIAL},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct asked asked = others[i];
        asked.l2_bytes = HOPPER_L2_BYTES;
        asked.bytes = 16 * MIB;
        asked.spec.precision_pct = 1;
        struct chase_step step = plan(asked);
        assert_false(step.has_other_width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fewer_hops_are_timed_where_all_hit_in_l2),
        cmocka_unit_test(a_short_lap_at_an_edge_of_l2_keeps_its_order),
        cmocka_unit_test(near_l1_one_warp_warms_unless_l1_is_cut_small),
        cmocka_unit_test(one_thread_takes_the_last_lap_of_a_chain_that_may_fit_l1),
        cmocka_unit_test(whole_laps_are_timed_while_l1_may_serve_a_part),
        cmocka_unit_test(a_short_evict_first_chain_is_warmed_and_timed_in_lone_laps),
        cmocka_unit_test(the_laps_that_fill_l2_are_in_the_timed_launch),
        cmocka_unit_test(any_other_kind_of_chase_takes_no_short_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
