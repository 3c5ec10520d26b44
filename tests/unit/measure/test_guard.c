/* Points beside traffic that takes no turns. */
#include "measure/point.h"

#include "base/error.h"
#include "base/units.h"
#include "model_device.h"
#include "near.h"

#define L2_BYTES (3 * MIB)
#define FULL_BYTES (L2_BYTES / 8 * 7) /* fits L2, but not beside outside traffic */
#define GUARD_TEST(test) cmocka_unit_test_setup_teardown(test, open_chain, close_chain)

static struct model_device *model;
static struct measure_context context;
static struct placed_chain placed;

static int open_chain(void **state)
{
    (void)state;
    struct model_spec spec = model_spec(L2_BYTES);
    spec.clock_mhz = 100; /* so that two seconds of waiting are few steps */
    model = model_context_open(&context, spec);
    return !placed_chain_open_plain(&placed, &context, 2 * L2_BYTES);
}

static int close_chain(void **state)
{
    (void)state;
    placed_chain_close(&placed);
    device_close(&model->device);
    return 0;
}

static struct point measure(uint64_t bytes, enum mode mode)
{
    struct point point;
    assert_true(placed_chain_resize(&placed, bytes));
    assert_true(point_measure(&placed, &(struct point_spec){mode, .precision_pct = 1}, &point));
    return point;
}

static void assert_ok(struct point point, double cycles)
{
    assert_int_equal(point.status, POINT_OK);
    assert_near(point.latency_cycles, cycles, 0.01);
}

static void start_outside(uint64_t steps)
{
    model->spec.outside = (struct model_disturbance){model->steps, steps, 0};
}

static void light_traffic_marks_only_what_it_could_change(void **state)
{
    (void)state;
    start_outside(UINT64_MAX);
    assert_ok(measure(8 * KIB, MODE_ca), 30);
    assert_ok(measure(L2_BYTES / 4, MODE_cg), 200);
    assert_int_equal(context.guard.causes, 0);
    assert_int_equal(measure(FULL_BYTES, MODE_cg).status, POINT_DISTURBED);
    assert_int_equal(measure(2 * L2_BYTES, MODE_cg).status, POINT_DISTURBED);
    assert_int_equal(context.guard.causes, DISTURBED_BY_OUTSIDE_TRAFFIC);
    assert_near(context.guard.waited_ns, 2e9, 0.01e9);
}

static void heavy_traffic_spares_only_l1(void **state)
{
    (void)state;
    start_outside(UINT64_MAX);
    model->spec.is_outside_heavy = true;
    assert_ok(measure(8 * KIB, MODE_ca), 30);
    assert_int_equal(measure(8 * KIB, MODE_cg).status, POINT_DISTURBED);
}

static void traffic_that_passes_is_waited_for_whenever_it_comes(void **state)
{
    (void)state;
    for (int episode = 0; episode < 3; episode++) {
        assert_ok(measure(FULL_BYTES, MODE_cg), 200);
        start_outside(60); /* far longer than six tries */
        assert_ok(measure(FULL_BYTES, MODE_cg), 200);
    }
}

static void a_chase_that_cannot_be_watched_is_watched_afterwards(void **state)
{
    (void)state;
    context.guard.has_looked_ahead = true;
    placed_chain_reshape(&placed, placed.line_bytes, PATTERN_SEQUENTIAL);
    start_outside(UINT64_MAX);
    assert_int_equal(measure(FULL_BYTES, MODE_cg).status, POINT_DISTURBED);
}

static void after_one_burst_a_sample_that_an_unseen_one_spoilt_is_not_believed(void **state)
{
    (void)state;
    assert_true(placed_chain_resize(&placed, FULL_BYTES));
    placed_chain_step(&placed, 0, MODE_cg, NULL);
    start_outside(2);
    assert_true(guard_expects_bursts(&context));
    start_outside(2); /* the flush and the chase of the first sample */
    model->spec.hides_outside_from_canaries = true;
    struct point point;
    assert_true(point_measure(&placed, &(struct point_spec){MODE_cg, .precision_pct = 1}, &point));
    assert_ok(point, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUARD_TEST(light_traffic_marks_only_what_it_could_change),
        GUARD_TEST(heavy_traffic_spares_only_l1),
        GUARD_TEST(traffic_that_passes_is_waited_for_whenever_it_comes),
        GUARD_TEST(a_chase_that_cannot_be_watched_is_watched_afterwards),
        GUARD_TEST(after_one_burst_a_sample_that_an_unseen_one_spoilt_is_not_believed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
