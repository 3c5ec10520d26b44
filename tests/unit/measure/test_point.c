#include "measure/point.h"

#include "base/error.h"
#include "base/units.h"
#include "experiments/under_traffic/latency.h"
#include "model_device.h"
#include "near.h"

#define L2_BYTES (256 * KIB)
#define LARGE_BYTES (3 * MIB) /* too large to be laid at several addresses */
#define POINT_TEST(test) cmocka_unit_test_setup_teardown(test, open_chain, close_chain)

static struct model_device *model;
static struct measure_context context;
static struct placed_chain placed;
static struct point_spec spec;

static int open_chain(void **state)
{
    (void)state;
    model = model_context_open(&context, model_spec(L2_BYTES));
    spec = (struct point_spec){MODE_cg, .precision_pct = 1};
    return !placed_chain_open_plain(&placed, &context, LARGE_BYTES);
}

static int close_chain(void **state)
{
    (void)state;
    placed_chain_close(&placed);
    device_close(&model->device);
    return 0;
}

static struct point measure(uint64_t bytes)
{
    struct point point;
    assert_true(placed_chain_resize(&placed, bytes));
    assert_true(point_measure(&placed, &spec, &point));
    return point;
}

static double cycles_at(uint64_t bytes)
{
    struct point point = measure(bytes);
    assert_int_equal(point.status, POINT_OK);
    assert_true(point.ci95_pct <= spec.precision_pct);
    return point.latency_cycles;
}

static void pin(uint64_t bytes, double hit_ratio)
{
    assert_true(device_set_aside(&model->device, model->spec.max_set_aside_bytes, NULL));
    spec.window = (struct window){
        {.bytes = bytes}, hit_ratio, ACCESS_PERSISTING, ACCESS_STREAMING, ATTACH_STREAM};
}

static void fast_and_exact_read_each_level_up_to_its_last_line(void **state)
{
    (void)state;
    static const struct {
        uint64_t bytes;
        double ca_cycles, cg_cycles;
    } sizes[] = {{256, 30, 200},       {16 * KIB, 30, 200},        {16 * KIB + 128, 200, 200},
                 {L2_BYTES, 200, 200}, {L2_BYTES + 128, 500, 500}, {LARGE_BYTES, 500, 500}};
    for (size_t i = 0; i < 4 * COUNT_OF(sizes); i++) {
        spec.exact = i & 1;
        spec.mode = i & 2 ? MODE_ca : MODE_cg;
        assert_near(cycles_at(sizes[i / 4].bytes),
                    i & 2 ? sizes[i / 4].ca_cycles : sizes[i / 4].cg_cycles, 1e-9);
    }
}

static void nanoseconds_follow_the_measured_clock(void **state)
{
    (void)state;
    assert_true(context.clock_settled);
    model->spec.clock_mhz = 1250;
    struct point point = measure(64 * KIB);
    assert_near(point.clock_mhz, 1250, 1e-6);
    assert_near(point.latency_ns, 160, 1e-6);
}

static void noise_is_sampled_away_to_the_precision_asked_for(void **state)
{
    (void)state;
    model->spec.load_noise = 0.5;
    model->spec.launch_noise = 0.02;
    struct point rough = measure(32 * KIB);
    assert_near(rough.latency_cycles, 200, 3);
    spec.precision_pct = 0.25;
    assert_near(cycles_at(32 * KIB), 200, 0.75);
    assert_true(measure(32 * KIB).hops > 4 * rough.hops);
}

/* Nodes that share lines hit beyond capacity, so the curve has slopes and history counts. */
static void fast_agrees_with_exact_on_slopes(void **state)
{
    (void)state;
    model->spec.slice_cycles = 30;
    placed.chain.stride_bytes = 32;
    spec.mode = MODE_ca;
    for (uint64_t bytes = 20 * KIB; bytes < MIB; bytes *= 4) {
        spec.exact = true;
        double exact = cycles_at(bytes);
        spec.exact = false;
        assert_near(cycles_at(bytes) / exact, 1, 0.015);
    }
}

static void a_point_does_not_depend_on_the_points_before_it(void **state)
{
    (void)state;
    model->spec.slice_cycles = 30;
    const struct point_spec plain = spec;
    for (enum mode mode = MODE_ca; mode < MODE_CHOICES_END; mode++) {
        spec.mode = mode;
        double alone = measure(24 * KIB).latency_cycles;
        spec = plain;
        pin(160 * KIB, 1);
        measure(160 * KIB);
        spec = plain;
        measure(24 * KIB);
        spec.mode = mode;
        struct point again; /* on the copies as they lie, as for a size's second mode */
        assert_true(point_measure(&placed, &spec, &again));
        assert_near(again.latency_cycles, alone, 0);
    }
    spec = plain;
    pin(160 * KIB, 1);
    measure(160 * KIB);
    spec = plain;
    model->spec.slice_cycles = 0;
    assert_near(cycles_at(L2_BYTES), 200, 0);
}

/* They would hit on the lines that writing the chain left, but cannot displace a flush's. */
static void evict_first_loads_start_from_a_flushed_cache(void **state)
{
    (void)state;
    spec.mode = MODE_evict_first;
    for (uint64_t bytes = 32 * KIB; bytes <= L2_BYTES; bytes *= 2)
        assert_near(cycles_at(bytes), 500, 0);
}

static void the_interval_covers_the_choice_of_address(void **state)
{
    (void)state;
    model->spec.slice_cycles = 30;
    unsigned covered = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        chain_free(&placed.chain);
        placed.chain.seed = seed;
        struct point point = measure(2 * KIB);
        covered += 100 * fabs(200 / point.latency_cycles - 1) <= point.ci95_pct;
    }
    assert_in_range(covered, 270, 296);
}

static void only_a_chain_far_inside_l1_gets_fewer_addresses(void **state)
{
    (void)state;
    assert_int_equal(measure(8 * KIB).samples, 8);
    spec.mode = MODE_ca;
    assert_int_equal(measure(8 * KIB).samples, 3);
    assert_int_equal(measure(15 * KIB).samples, 8);
    spec.carveout_pct = 75;
    assert_int_equal(measure(8 * KIB).samples, 8);
}

static void noise_that_will_not_settle_is_called_so(void **state)
{
    (void)state;
    model->spec.launch_noise = 0.5;
    struct point point = measure(4 * KIB);
    assert_int_equal(point.status, POINT_NOISY);
    assert_true(point.ci95_pct > 1);
    assert_near(point.latency_cycles, 200, 3 * point.ci95_pct);
}

static void a_moving_clock_is_called_drift(void **state)
{
    (void)state;
    model->spec.clock_drift = -1e-5;
    assert_int_equal(measure(64 * KIB).status, POINT_OK);
    model->spec.clock_drift = -0.005;
    assert_int_equal(measure(64 * KIB).status, POINT_DRIFTED);
}

/* Placing a chain comes before the flush, so a disturbance there spoils nothing. */
static void a_disturbance_at_any_step_leaves_no_trace(void **state)
{
    (void)state;
    for (int evicts = 0; evicts < 2; evicts++) {
        spec.evict.bytes = evicts ? L2_BYTES : 0;
        pin(evicts ? 32 * KIB : 0, 1);
        for (uint64_t step = 0; step < 16; step++) {
            model->spec.disturbance = (struct model_disturbance){model->steps + step, 1, 0};
            assert_near(cycles_at(32 * KIB), 200, 0);
        }
    }
}

static void a_busy_device_gives_no_number_after_a_few_tries(void **state)
{
    (void)state;
    uint64_t first = model->steps;
    model->spec.disturbance = (struct model_disturbance){first, 1, 2};
    struct point point = measure(64 * KIB);
    assert_int_equal(point.status, POINT_DISTURBED);
    assert_true(isnan(point.latency_cycles) && isnan(point.latency_ns) && isnan(point.ci95_pct));
    assert_in_range(model->steps - first, MEASURE_ATTEMPTS, 5 * MEASURE_ATTEMPTS);
    model->spec.disturbance.count = 0;
    assert_near(cycles_at(64 * KIB), 200, 0);
}

static void no_launch_is_too_long_for_a_watchdog(void **state)
{
    (void)state;
    model->spec.l1_cycles = model->spec.l2_cycles = model->spec.dram_cycles =
        3000;                       /* as over PCIe */
    placed.chain.stride_bytes = 24; /* which rules out wide laps */
    spec.mode = MODE_cs;            /* which needs whole laps */
    assert_near(cycles_at(LARGE_BYTES), 3000, 0);
    spec.evict.bytes = L2_BYTES;
    assert_near(cycles_at(LARGE_BYTES), 3000, 0);
    assert_true(model->longest_chase_ns < 110e6);
}

static void a_stream_evicts_what_no_window_pins(void **state)
{
    (void)state;
    spec.evict.bytes = 2 * L2_BYTES;
    spec.evict.mode = MODE_plain;
    assert_near(cycles_at(128 * KIB), 500, 0);
    for (enum attach attach = ATTACH_STREAM; attach <= ATTACH_GRAPH; attach++) {
        pin(128 * KIB, 1);
        spec.window.attach = attach;
        assert_near(cycles_at(128 * KIB), 200, 0.5);
    }
    pin(32 * KIB, 1);
    assert_near(cycles_at(128 * KIB), 500 - 300 / 4.0, 4);
    pin(128 * KIB, 0.5);
    assert_near(cycles_at(128 * KIB), 500 - 300 * 9 / 16.0, 4);
    pin(0, 0);
    assert_near(cycles_at(128 * KIB), 500, 0);
    spec.evict.mode = MODE_cs;
    assert_near(cycles_at(128 * KIB), 200, 0);
}

/* Only the first of the nodes in a sector misses, and those come early in a lap. */
static void first_visits_to_shared_sectors_are_counted_over_the_whole_lap(void **state)
{
    (void)state;
    spec.evict.bytes = 2 * L2_BYTES;
    spec.evict.mode = MODE_plain;
    placed_chain_reshape(&placed, model->spec.sector_bytes / 4, PATTERN_RANDOM);
    assert_near(cycles_at(16 * KIB), 200 + 300 / 4.0, 0.5);
    assert_near(cycles_at(L2_BYTES / 2), 200 + 300 / 4.0, 0.5);
}

static void a_trace_has_the_same_loads_one_by_one(void **state)
{
    (void)state;
    static float cycles[5000];
    struct point point;
    model->spec.disturbance = (struct model_disturbance){model->steps + 3, 1, 0};
    assert_true(placed_chain_resize(&placed, 64 * KIB));
    assert_true(point_trace(&placed, &spec, cycles, COUNT_OF(cycles), &point));
    assert_int_equal(point.hops, COUNT_OF(cycles));
    assert_near(point.latency_cycles, 200, 0);
    for (size_t i = 0; i < COUNT_OF(cycles); i++)
        assert_near(cycles[i], 200, 0);
}

static void latency_rises_with_traffic_to_a_knee(void **state)
{
    (void)state;
    struct loaded_curve curve;
    assert_true(placed_chain_resize(&placed, 8 * KIB));
    assert_true(loaded_measure(&placed, spec, TRAFFIC_READ, &curve));
    const struct point *saturated = &curve.points[LOADED_POINTS - 1];
    assert_near(curve.points[0].latency_cycles, 200, 0);
    assert_near(saturated->latency_cycles, 600, 1e-6);
    assert_near(saturated->traffic_gb_s, model->spec.dram_gb_s, 1e-6);
    for (const struct point *point = curve.points; point < saturated; point++)
        assert_true(point[1].traffic_gb_s > point->traffic_gb_s);
    assert_true(curve.knee < LOADED_POINTS);
    assert_near(curve.points[curve.knee].traffic_gb_s / model->spec.dram_gb_s, 0.8, 0.05);
}

static void traffic_is_refused_where_too_little_is_free_to_get_past_l2(void **state)
{
    (void)state;
    struct loaded_curve curve;
    model->used_bytes = model->spec.memory_bytes - model->spec.l2_bytes;
    assert_true(placed_chain_resize(&placed, 8 * KIB));
    assert_false(loaded_measure(&placed, spec, TRAFFIC_READ, &curve));
    assert_int_equal(error_status(), STATUS_DEVICE);
}

static void a_failed_step_fails_the_point(void **state)
{
    (void)state;
    struct point point;
    spec.evict.bytes = GIB;
    assert_true(placed_chain_resize(&placed, 64 * KIB));
    assert_false(point_measure(&placed, &spec, &point));
    assert_int_equal(error_status(), STATUS_DEVICE);
}

/* On both sides of the length up to which laps are wide. */
static void a_long_copy_fills_the_cache_with_all_its_lines(void **state)
{
    (void)state;
    static const uint64_t lengths[] = {16, 144, KIB, 8 * KIB};
    model->spec.copy_line_cycles = 2;
    spec.mode = MODE_bulk;
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
        uint64_t lines = (lengths[i / 2] + 127) / 128;
        spec.exact = i % 2;
        placed.copy_bytes = lengths[i / 2];
        placed_chain_reshape(&placed, 128 * lines, PATTERN_RANDOM);
        assert_near(cycles_at(L2_BYTES), 200 + 2 * (double)lines, 1e-9);
        assert_near(cycles_at(L2_BYTES + 128 * lines), 500 + 2 * (double)lines, 1e-9);
        assert_near(cycles_at(LARGE_BYTES), 500 + 2 * (double)lines, 1e-9);
        assert_int_equal(placed_chain_footprint_bytes(&placed), LARGE_BYTES);
        assert_false(placed_chain_is_small(&placed));
    }
}

/* Hops that are timed straight after a walk are no sure hits if they are that long. */
static void a_long_copy_beside_outside_traffic_gives_no_number(void **state)
{
    (void)state;
    spec.mode = MODE_bulk;
    placed.copy_bytes = 4 * KIB;
    placed_chain_reshape(&placed, 4 * KIB, PATTERN_RANDOM);
    model->spec.outside = (struct model_disturbance){.count = UINT64_MAX};
    context.guard.waited_ns = INFINITY;
    assert_int_equal(measure(L2_BYTES / 8 * 7).status, POINT_DISTURBED);
    assert_int_equal(context.guard.causes, DISTURBED_BY_OUTSIDE_TRAFFIC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        POINT_TEST(fast_and_exact_read_each_level_up_to_its_last_line),
        POINT_TEST(nanoseconds_follow_the_measured_clock),
        POINT_TEST(noise_is_sampled_away_to_the_precision_asked_for),
        POINT_TEST(fast_agrees_with_exact_on_slopes),
        POINT_TEST(a_point_does_not_depend_on_the_points_before_it),
        POINT_TEST(evict_first_loads_start_from_a_flushed_cache),
        POINT_TEST(the_interval_covers_the_choice_of_address),
        POINT_TEST(only_a_chain_far_inside_l1_gets_fewer_addresses),
        POINT_TEST(noise_that_will_not_settle_is_called_so),
        POINT_TEST(a_moving_clock_is_called_drift),
        POINT_TEST(a_disturbance_at_any_step_leaves_no_trace),
        POINT_TEST(a_busy_device_gives_no_number_after_a_few_tries),
        POINT_TEST(no_launch_is_too_long_for_a_watchdog),
        POINT_TEST(a_stream_evicts_what_no_window_pins),
        POINT_TEST(first_visits_to_shared_sectors_are_counted_over_the_whole_lap),
        POINT_TEST(a_trace_has_the_same_loads_one_by_one),
        POINT_TEST(latency_rises_with_traffic_to_a_knee),
        POINT_TEST(traffic_is_refused_where_too_little_is_free_to_get_past_l2),
        POINT_TEST(a_long_copy_fills_the_cache_with_all_its_lines),
        POINT_TEST(a_long_copy_beside_outside_traffic_gives_no_number),
        POINT_TEST(a_failed_step_fails_the_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
