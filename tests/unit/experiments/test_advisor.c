#include "experiments/persist/advisor.h"

#include "base/error.h"
#include "base/units.h"
#include "model_device.h"
#include "near.h"

#define L2_BYTES (256 * KIB)
#define STEP_BYTES (L2_BYTES / 16)
#define ADVISOR_TEST(test) cmocka_unit_test_teardown(test, close_advisor)

static struct model_device *model;
static struct measure_context context;
static struct residency_trials trials;
static struct advisor advisor;
static struct advice_result advice;
static uint64_t other_bytes;
static double write_share;

static void open_advisor(struct model_spec spec, uint64_t evict_bytes)
{
    other_bytes = evict_bytes;
    write_share = 0;
    model = model_context_open(&context, spec);
    assert_true(residency_open(&trials, &context, 4 * L2_BYTES));
    assert_true(advisor_open(&advisor, &trials, evict_bytes));
}

static int close_advisor(void **state)
{
    (void)state;
    advisor_close(&advisor);
    residency_close(&trials);
    device_close(&model->device);
    return 0;
}

static struct model_spec without_streaming(void)
{
    struct model_spec spec = model_spec(L2_BYTES);
    spec.ignores_streaming = true;
    return spec;
}

static struct workload workload_of(uint64_t hot_bytes, enum reuse reuse)
{
    return (struct workload){hot_bytes, reuse, hot_bytes / 64, 16, other_bytes, write_share};
}

static const struct setting *advised(uint64_t hot_bytes, enum reuse reuse, enum effect effect)
{
    assert_true(advisor_advise(&advisor, workload_of(hot_bytes, reuse), &advice));
    assert_int_equal(advice.best.effect, effect);
    return &advice.best.candidate->setting;
}

static void the_limits_are_measured(void **state)
{
    for (int steps = 4; steps <= 16; steps *= 2) {
        struct model_spec spec = model_spec(4 * L2_BYTES);
        spec.ratio_steps = (uint64_t)steps;
        if (steps > 4)
            close_advisor(state);
        open_advisor(spec, L2_BYTES);
        assert_int_equal(advisor.limits.ratio_steps, steps);
        assert_int_equal(advisor.limits.set_aside_step_bytes, 4 * STEP_BYTES);
        assert_int_equal(advisor.limits.max_set_aside_bytes, 40 * STEP_BYTES);
    }
}

static void a_set_that_fits_gets_the_least_set_aside_that_holds_it(void **state)
{
    (void)state;
    open_advisor(without_streaming(), 2 * L2_BYTES);
    for (enum reuse reuse = REUSE_CYCLIC; reuse <= REUSE_RANDOM; reuse++) {
        const struct setting *best = advised(3 * STEP_BYTES, reuse, EFFECT_HELPS);
        assert_int_equal(best->strategy, STRATEGY_WINDOW);
        assert_int_equal(best->set_aside_bytes, 3 * STEP_BYTES);
        assert_int_equal(best->window_bytes, 3 * STEP_BYTES);
        assert_near(advice.best.again.kept_share, 1, 0.02);
        assert_near(advice.best.again.latency_cycles.value, 200, 6);
    }
}

/* The model evicts in strict order, so one line too many loses all of a cyclic scan. */
static void a_scan_that_outgrows_the_set_aside_pins_just_what_fits(void **state)
{
    (void)state;
    open_advisor(without_streaming(), 2 * L2_BYTES);
    const struct setting *best = advised(15 * STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS);
    assert_int_equal(best->set_aside_bytes, 10 * STEP_BYTES);
    assert_near(advice.best.again.kept_share, 10.0 / 15, 0.04);
    const struct candidate *recipe = advice_find(&advice.candidates, STRATEGY_RECIPE);
    assert_near(recipe->setting.hit_ratio, 10.0 / 15, 1e-9);
    assert_near(recipe->score.kept_share, 0, 0.02);
}

static void streaming_loads_win_a_tie_with_a_window(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), 2 * L2_BYTES);
    assert_int_equal(advised(3 * STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS)->strategy,
                     STRATEGY_STREAM_LOADS);
    assert_int_equal(advice.best_window.effect, EFFECT_HELPS);
}

static void nothing_is_advised_where_nothing_is_evicted(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), STEP_BYTES);
    assert_int_equal(advised(2 * STEP_BYTES, REUSE_CYCLIC, EFFECT_NONE)->strategy, STRATEGY_NONE);
    assert_int_equal(advice.best_window.effect, EFFECT_NONE);
}

static void a_set_beyond_the_longest_window_is_pinned_in_part(void **state)
{
    (void)state;
    struct model_spec spec = without_streaming();
    spec.max_window_bytes = 4 * STEP_BYTES + 4 * KIB;
    open_advisor(spec, 2 * L2_BYTES);
    assert_in_range(advised(L2_BYTES, REUSE_CYCLIC, EFFECT_HELPS)->window_bytes, 3 * STEP_BYTES,
                    4 * STEP_BYTES);
    const struct candidate *recipe = advice_find(&advice.candidates, STRATEGY_RECIPE);
    assert_int_equal(recipe->setting.window_bytes, 4 * STEP_BYTES);
    assert_near(recipe->score.kept_share, 0.25, 0.02);
}

static void without_persistence_only_the_loads_are_tried(void **state)
{
    (void)state;
    struct model_spec spec = model_spec(L2_BYTES);
    spec.no_persistence = "it is a model";
    open_advisor(spec, 2 * L2_BYTES);
    assert_int_equal(advised(4 * STEP_BYTES, REUSE_RANDOM, EFFECT_HELPS)->strategy,
                     STRATEGY_STREAM_LOADS);
    assert_int_equal(advice.candidates.count, 2);
    assert_null(advice.best_window.candidate);
}

static void a_short_disturbance_is_outlasted_and_a_long_one_gives_no_advice(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), 2 * L2_BYTES);
    model->spec.disturbance = (struct model_disturbance){model->steps + 150, 2, 0};
    advised(STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS);
    model->spec.disturbance = (struct model_disturbance){model->steps + 500, 1, 3};
    assert_true(advisor_advise(&advisor, workload_of(STEP_BYTES, REUSE_CYCLIC), &advice));
    assert_null(advice.best.candidate);
    assert_int_equal(advice.best.effect, EFFECT_UNKNOWN);
}

/* The hot kernel gains most from the largest set-aside, but the step loses. */
static void a_set_aside_that_slows_the_writes_is_advised_only_without_them(void **state)
{
    (void)state;
    struct model_spec spec = without_streaming();
    spec.write_penalty = 0.5;
    open_advisor(spec, 2 * L2_BYTES);
    assert_int_equal(advised(15 * STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS)->set_aside_bytes,
                     10 * STEP_BYTES);
    /* The half of a copy that is written takes 1 + 7 x 0.5 times as long. */
    assert_true(fabs(advice.best.copy_change_pct - 175) < 10);
    write_share = 0.33;
    assert_int_equal(advised(15 * STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS)->set_aside_bytes,
                     3 * STEP_BYTES);
    assert_true(isnan(advice.best.copy_change_pct));
    const struct candidate *recipe = advice_find(&advice.candidates, STRATEGY_RECIPE);
    assert_int_equal(advice_effect(&recipe->score, &advice.candidates.list->score), EFFECT_HURTS);
}

static void the_gain_is_a_share_of_the_whole_step(void **state)
{
    (void)state;
    open_advisor(without_streaming(), 2 * L2_BYTES);
    for (enum reuse reuse = REUSE_CYCLIC; reuse <= REUSE_UPDATE; reuse += 2) {
        advised(2 * STEP_BYTES, reuse, EFFECT_HELPS);
        double miss_cost = reuse == REUSE_UPDATE ? 2 : 1; /* and a hit costs a quarter */
        assert_near(advice_change_pct(advice.best.again.step_us, advice.nothing_again.step_us),
                    -100 * 2 * (miss_cost - 0.25) / (2 * miss_cost + 32), 0.1);
    }
}

static void a_large_gain_of_a_tiny_kernel_is_left(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), 2 * L2_BYTES);
    assert_int_equal(advised(STEP_BYTES / 4, REUSE_CYCLIC, EFFECT_NONE)->strategy, STRATEGY_NONE);
    assert_true(advice.best_window.again.kernel_us.value <
                0.3 * advice.nothing_again.kernel_us.value);
}

static void stores_are_streamed_too_where_the_traffic_writes(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), 4 * L2_BYTES);
    write_share = 0.5;
    assert_int_equal(advised(8 * STEP_BYTES, REUSE_ATOMIC, EFFECT_HELPS)->strategy,
                     STRATEGY_STREAM_ALL);
}

static void outside_traffic_gives_no_advice(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), 2 * L2_BYTES);
    model->spec.outside = (struct model_disturbance){model->steps + 100, UINT64_MAX, 0};
    context.guard.waited_ns = INFINITY;
    assert_true(advisor_advise(&advisor, workload_of(STEP_BYTES, REUSE_CYCLIC), &advice));
    assert_int_equal(advice.best.effect, EFFECT_UNKNOWN);
    assert_int_equal(context.guard.causes, DISTURBED_BY_OUTSIDE_TRAFFIC);
}

static struct score scoring(double step_us, double ci95_pct)
{
    return (struct score){.step_us = {step_us, ci95_pct}};
}

static void an_effect_must_be_beyond_both_one_percent_and_the_noise(void **state)
{
    (void)state;
    static const struct {
        double step_us, ci95_pct;
        enum effect effect;
    } cases[] = {{98.5, 1, EFFECT_HELPS},
                 {110, 1, EFFECT_HURTS},
                 {99.1, 0.1, EFFECT_NONE},
                 {90, 20, EFFECT_NONE},
                 {NAN, 1, EFFECT_UNKNOWN}};
    const struct score base = scoring(100, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct score score = scoring(cases[i].step_us, cases[i].ci95_pct);
        assert_int_equal(advice_effect(&score, &base), cases[i].effect);
    }
}

/* Every window gains 3%, give or take a noise of 0.3 points, unless it gains `larger_pct`. */
static struct setting choose_among_ties(uint64_t seed, double larger_pct)
{
    const struct persistence_limits limits = {MIB, 3 * MIB, 10 * MIB, 40 * MIB, 16};
    struct candidates *all = &advice.candidates;
    advice_list(&limits, &(struct workload){.hot_bytes = 16 * MIB}, all);
    for (size_t i = 0; i < all->count; i++) {
        const struct setting *setting = &all->list[i].setting;
        double gain_pct = !setting->window_bytes                ? 0
                          : setting->set_aside_bytes == 6 * MIB ? larger_pct
                                                                : 3;
        all->list[i].score = scoring(100 - gain_pct + (double)chain_random(seed, i, 61) / 100, 0.1);
    }
    advice_shortlist(all);
    return advice_choose(all, EVERY_REMEDY)->setting;
}

static void ties_go_to_the_same_plain_window_whatever_the_noise(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct setting setting = choose_among_ties(seed, 3.5);
        assert_int_equal(setting.set_aside_bytes, 3 * MIB);
        assert_near((double)setting.window_bytes, 0.9 * 3 * MIB, 4 * KIB);
        assert_near(setting.hit_ratio, 1, 0);
        assert_int_equal(choose_among_ties(seed, 6).set_aside_bytes, 6 * MIB);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ADVISOR_TEST(the_limits_are_measured),
        ADVISOR_TEST(a_set_that_fits_gets_the_least_set_aside_that_holds_it),
        ADVISOR_TEST(a_scan_that_outgrows_the_set_aside_pins_just_what_fits),
        ADVISOR_TEST(streaming_loads_win_a_tie_with_a_window),
        ADVISOR_TEST(nothing_is_advised_where_nothing_is_evicted),
        ADVISOR_TEST(a_set_beyond_the_longest_window_is_pinned_in_part),
        ADVISOR_TEST(without_persistence_only_the_loads_are_tried),
        ADVISOR_TEST(a_short_disturbance_is_outlasted_and_a_long_one_gives_no_advice),
        ADVISOR_TEST(a_set_aside_that_slows_the_writes_is_advised_only_without_them),
        ADVISOR_TEST(the_gain_is_a_share_of_the_whole_step),
        ADVISOR_TEST(a_large_gain_of_a_tiny_kernel_is_left),
        ADVISOR_TEST(stores_are_streamed_too_where_the_traffic_writes),
        ADVISOR_TEST(outside_traffic_gives_no_advice),
        cmocka_unit_test(an_effect_must_be_beyond_both_one_percent_and_the_noise),
        cmocka_unit_test(ties_go_to_the_same_plain_window_whatever_the_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
