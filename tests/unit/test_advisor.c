#include "l2chase/advisor.h"

#include "l2chase/fault.h"
#include "l2chase/units.h"
#include "model_device.h"
#include "near.h"

#define L2_BYTES (256 * KIB)
#define STEP_BYTES (L2_BYTES / 16)
#define ADVISOR_TEST(test) cmocka_unit_test_teardown(test, close_advisor)

static struct model_device *model;
static struct rig rig;
static struct lab lab;
static struct advisor advisor;
static struct study study;

static void open_advisor(struct model_spec spec, uint64_t evict_bytes)
{
    model = model_rig_open(&rig, spec);
    assert_true(lab_open(&lab, &rig, 4 * L2_BYTES));
    assert_true(advisor_open(&advisor, &lab, evict_bytes));
}

static int close_advisor(void **state)
{
    (void)state;
    advisor_close(&advisor);
    lab_close(&lab);
    device_close(&model->device);
    return 0;
}

static struct model_spec without_streaming(void)
{
    struct model_spec spec = model_spec(L2_BYTES);
    spec.ignores_streaming = true;
    return spec;
}

static const struct setting *advised(uint64_t hot_bytes, enum reuse reuse, enum effect effect)
{
    assert_true(advisor_study(&advisor, hot_bytes, reuse, &study));
    assert_int_equal(study.best.effect, effect);
    return &study.best.candidate->setting;
}

static void the_dials_are_measured(void **state)
{
    for (int steps = 4; steps <= 16; steps *= 2) {
        struct model_spec spec = model_spec(4 * L2_BYTES);
        spec.ratio_steps = (uint64_t)steps;
        if (steps > 4)
            close_advisor(state);
        open_advisor(spec, L2_BYTES);
        assert_int_equal(advisor.dials.ratio_steps, steps);
        assert_int_equal(advisor.dials.set_aside_step_bytes, 4 * STEP_BYTES);
        assert_int_equal(advisor.dials.max_set_aside_bytes, 40 * STEP_BYTES);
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
        assert_near(study.best.again.kept_share, 1, 0.02);
        assert_near(study.best.again.latency_cycles.value, 200, 6);
    }
}

/* The model evicts in strict order, so one line too many loses all of a cyclic scan. */
static void a_scan_that_outgrows_the_set_aside_pins_just_what_fits(void **state)
{
    (void)state;
    open_advisor(without_streaming(), 2 * L2_BYTES);
    const struct setting *best = advised(15 * STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS);
    assert_int_equal(best->set_aside_bytes, 10 * STEP_BYTES);
    assert_near(study.best.again.kept_share, 10.0 / 15, 0.04);
    const struct candidate *recipe = advice_find(&study.candidates, STRATEGY_RECIPE);
    assert_near(recipe->setting.hit_ratio, 10.0 / 15, 1e-9);
    assert_near(recipe->score.kept_share, 0, 0.02);
}

static void streaming_loads_win_a_tie_with_a_window(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), 2 * L2_BYTES);
    assert_int_equal(advised(3 * STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS)->strategy,
                     STRATEGY_STREAM_LOADS);
    assert_int_equal(study.best_window.effect, EFFECT_HELPS);
}

static void nothing_is_advised_where_nothing_is_evicted(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), STEP_BYTES);
    assert_int_equal(advised(2 * STEP_BYTES, REUSE_CYCLIC, EFFECT_NONE)->strategy, STRATEGY_NONE);
    assert_int_equal(study.best_window.effect, EFFECT_NONE);
}

static void a_set_beyond_the_longest_window_is_pinned_in_part(void **state)
{
    (void)state;
    struct model_spec spec = without_streaming();
    spec.max_window_bytes = 4 * STEP_BYTES + 4 * KIB;
    open_advisor(spec, 2 * L2_BYTES);
    assert_in_range(advised(L2_BYTES, REUSE_CYCLIC, EFFECT_HELPS)->window_bytes, 3 * STEP_BYTES,
                    4 * STEP_BYTES);
    const struct candidate *recipe = advice_find(&study.candidates, STRATEGY_RECIPE);
    assert_int_equal(recipe->setting.window_bytes, 4 * STEP_BYTES);
    assert_near(recipe->score.kept_share, 0.25, 0.02);
}

static void without_persistence_only_the_loads_are_tried(void **state)
{
    (void)state;
    struct model_spec spec = model_spec(L2_BYTES);
    spec.no_persistence = "it is a model";
    open_advisor(spec, 2 * L2_BYTES);
    assert_int_equal(advised(STEP_BYTES, REUSE_RANDOM, EFFECT_HELPS)->strategy,
                     STRATEGY_STREAM_LOADS);
    assert_int_equal(study.candidates.count, 2);
    assert_null(study.best_window.candidate);
}

static void a_short_disturbance_is_outlasted_and_a_long_one_gives_no_advice(void **state)
{
    (void)state;
    open_advisor(model_spec(L2_BYTES), 2 * L2_BYTES);
    model->spec.disturbance = (struct model_disturbance){model->steps + 150, 2, 0};
    advised(STEP_BYTES, REUSE_CYCLIC, EFFECT_HELPS);
    model->spec.disturbance = (struct model_disturbance){model->steps + 500, 1, 3};
    assert_true(advisor_study(&advisor, STEP_BYTES, REUSE_CYCLIC, &study));
    assert_null(study.best.candidate);
    assert_int_equal(study.best.effect, EFFECT_UNKNOWN);
}

static struct score scoring(double cycles, double ci95_pct, double neighbour_cycles)
{
    return (struct score){{cycles, ci95_pct}, .neighbour_cycles = {neighbour_cycles, 0}};
}

static void an_effect_must_be_beyond_both_a_tie_and_its_interval(void **state)
{
    (void)state;
    static const struct {
        double cycles, ci95_pct;
        enum effect effect;
    } cases[] = {{90, 1, EFFECT_HELPS},    {110, 1, EFFECT_HURTS},   {101.5, 0.1, EFFECT_NONE},
                 {90, 20, EFFECT_UNKNOWN}, {100, 9, EFFECT_UNKNOWN}, {NAN, 1, EFFECT_UNKNOWN}};
    const struct score base = scoring(100, 0, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct score score = scoring(cases[i].cycles, cases[i].ci95_pct, 0);
        assert_int_equal(advice_effect(&score, &base, REUSE_CYCLIC), cases[i].effect);
    }
}

static void of_ties_the_kindest_to_the_neighbour_wins_and_then_the_smallest(void **state)
{
    (void)state;
    struct candidates *all = &study.candidates;
    *all = (struct candidates){REUSE_CYCLIC, .count = 4};
    all->list[0] = (struct candidate){{STRATEGY_NONE, 0, 0, 0}, scoring(600, 1, 280)};
    all->list[1] = (struct candidate){{STRATEGY_WINDOW, 10, 10, 1}, scoring(400, 1, 500)};
    all->list[2] = (struct candidate){{STRATEGY_WINDOW, 30, 10, 1}, scoring(404, 1, 300)};
    all->list[3] = (struct candidate){{STRATEGY_WINDOW, 20, 10, 1}, scoring(406, 1, 303)};
    assert_ptr_equal(advice_choose(all, EVERY_STRATEGY), &all->list[3]);
    all->list[1].score = scoring(380, 1, 500);
    assert_ptr_equal(advice_choose(all, EVERY_STRATEGY), &all->list[1]);
    all->list[0].score = scoring(385, 1, 900);
    assert_ptr_equal(advice_choose(all, EVERY_STRATEGY), &all->list[0]);
    assert_ptr_equal(advice_choose(all, WINDOW_STRATEGIES), &all->list[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ADVISOR_TEST(the_dials_are_measured),
        ADVISOR_TEST(a_set_that_fits_gets_the_least_set_aside_that_holds_it),
        ADVISOR_TEST(a_scan_that_outgrows_the_set_aside_pins_just_what_fits),
        ADVISOR_TEST(streaming_loads_win_a_tie_with_a_window),
        ADVISOR_TEST(nothing_is_advised_where_nothing_is_evicted),
        ADVISOR_TEST(a_set_beyond_the_longest_window_is_pinned_in_part),
        ADVISOR_TEST(without_persistence_only_the_loads_are_tried),
        ADVISOR_TEST(a_short_disturbance_is_outlasted_and_a_long_one_gives_no_advice),
        cmocka_unit_test(an_effect_must_be_beyond_both_a_tie_and_its_interval),
        cmocka_unit_test(of_ties_the_kindest_to_the_neighbour_wins_and_then_the_smallest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
