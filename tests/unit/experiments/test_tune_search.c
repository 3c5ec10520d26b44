/* The search of `tune`, on model programs with drift and noise. */
#include "base/units.h"
#include "chain.h"
#include "experiments/tune/reason.h"
#include "experiments/tune/window.h"
#include "near.h"

#include <string.h>

enum { SEEDS = 40 };
#define L2_BYTES (48 * MIB)
#define SIXTEENTH (L2_BYTES / 16)

struct program {
    struct tune_space space;
    double gains_pct[TUNE_MAX_BUFFERS]; /* for each MiB that is held */
    double write_cost_pct;              /* for each sixteenth of set-aside above the fourth */
    double spread_factor;               /* on the gain of a spread share */
    bool has_cold_start;                /* only a spread share gains */
    double noise_pct, wander_pct, stall_pct;
    uint64_t seed, draws;
    size_t timings, stalled_timings;
    double spent_ms; /* with a step of a millisecond */
};

static struct program program_with(const double *sizes_mib, const double *gains_pct, size_t count)
{
    struct program program = {.space = {.buffer_count = count, .l2_bytes = L2_BYTES},
                              .spread_factor = 0.9,
                              .noise_pct = 0.4,
                              .wander_pct = 3};
    for (size_t i = 0; i < count; i++) {
        program.space.buffers[i] =
            (struct guest_range){(i + 1) << 32, (uint64_t)(sizes_mib[i] * MIB), 1};
        program.gains_pct[i] = gains_pct[i];
    }
    for (uint64_t step = 3; step <= 10; step++)
        program.space.set_asides[program.space.set_aside_count++] = step * SIXTEENTH;
    return program;
}

#define LIST(...) ((const double[]){__VA_ARGS__})
#define PROGRAM(sizes, gains) program_with(sizes, gains, COUNT_OF(sizes))

static double true_change_pct(const struct program *program, const struct tune_choice *choice)
{
    double held = fmin(1, (double)choice->set_aside_bytes / fmax((double)choice->pinned_bytes, 1));
    double gain_pct = 0;
    for (size_t i = 0; i < program->space.buffer_count; i++) {
        struct guest_range range = tune_range(&program->space, choice, i);
        gain_pct += program->gains_pct[i] * held * range.share * (double)range.bytes / MIB;
    }
    return program->write_cost_pct * fmax(16 * (double)choice->set_aside_bytes / L2_BYTES - 4, 0) -
           gain_pct * (choice->is_spread ? program->spread_factor : !program->has_cold_start);
}

static double draw(struct program *program)
{
    return (double)chain_random(program->seed, program->draws++, 1000000) / 1e6;
}

/* The clock wanders slowly, and now and then the host stalls for a run of timings. */
static bool time_step(void *user, const struct tune_choice *choice, enum tune_length length,
                      double *step_ns)
{
    struct program *program = user;
    struct tune_window window =
        tune_window_next(&(struct tune_pace){1e6, program->timings}, length);
    program->spent_ms += 1.5 + (double)(window.steps[0] + window.steps[1] + window.steps[2]);
    program->timings++;
    double noise = 2 * (draw(program) + draw(program) + draw(program) - 1.5);
    double wander = sin(program->spent_ms / 300 + (double)program->seed);
    if (program->stalled_timings == 0 && program->stall_pct > 0 && draw(program) < 0.02)
        program->stalled_timings = 1 + (size_t)(20 * draw(program));
    double stall = program->stalled_timings ? program->stall_pct * draw(program) : 0;
    program->stalled_timings -= program->stalled_timings > 0;
    *step_ns = 1e6 * (1 + true_change_pct(program, choice) / 100) *
               (1 + (program->noise_pct * noise + program->wander_pct * wander + stall) / 100);
    return true;
}

static double spent(void *user)
{
    const struct program *program = user;
    return tune_share_spent(1e6 * program->spent_ms, program->spent_ms);
}

static struct tune_outcome outcome;

/* Returns the true change of what it found. */
static double search(struct program program, uint64_t seed)
{
    program.seed = seed;
    assert_true(
        tune_search(&program.space, (struct tune_timer){time_step, &program, spent}, &outcome));
    assert_in_range(program.timings, 1, TUNE_MAX_TIMINGS / 2);
    assert_in_range(program.spent_ms, 0, program.noise_pct < 1 ? 9500 : 10000);
    return true_change_pct(&program, &outcome.best.choice);
}

static void finds_the_buffer_and_the_set_aside(void **state)
{
    (void)state;
    struct program program = PROGRAM(LIST(24, 24, 24, 2, 64), LIST(0.3, 1.5, 0.1, 0, 0));
    program.write_cost_pct = 2;
    int covered = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        double change_pct = search(program, seed);
        assert_int_equal(outcome.verdict, TUNE_GAIN);
        assert_int_equal(outcome.best.choice.buffers, 2);
        assert_near(change_pct, -28, 0.01); /* 24 MiB in eight sixteenths */
        assert_near(outcome.recipe.change.pct, -24, 1);
        assert_near(outcome.baseline_ns, 1e6, 0.04e6);
        covered += fabs(outcome.best.change.pct - change_pct) <= outcome.best.change.ci95_pct;
    }
    assert_in_range(covered, SEEDS * 85 / 100, SEEDS);
}

static void keeps_the_set_aside_where_raising_it_costs_more(void **state)
{
    (void)state;
    struct program program = PROGRAM(LIST(8, 100), LIST(1, 0.1));
    program.write_cost_pct = 10;
    search(program, 1);
    assert_int_equal(outcome.verdict, TUNE_GAIN);
    assert_in_range(outcome.best.choice.set_aside_bytes, 3 * SIXTEENTH, 4 * SIXTEENTH);
    assert_true(outcome.recipe.change.pct > 40);
}

static void spreads_a_share_where_that_is_faster(void **state)
{
    (void)state;
    struct program program = PROGRAM(LIST(64, 2), LIST(0.3, 0));
    program.spread_factor = 1.5;
    assert_true(search(program, 1) < -12);
    assert_true(outcome.best.choice.is_spread);
    assert_int_equal(outcome.best.choice.buffers, 1);
}

static void groups_small_buffers_whose_own_gains_are_lost_in_noise(void **state)
{
    (void)state;
    double sizes_mib[TUNE_MAX_BUFFERS], gains_pct[TUNE_MAX_BUFFERS];
    for (size_t i = 0; i < TUNE_MAX_BUFFERS; i++) {
        sizes_mib[i] = 2;
        gains_pct[i] = 0.3;
    }
    struct program program = program_with(sizes_mib, gains_pct, 28);
    int found = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        found += search(program, seed) < 0.8 * -9;
        assert_int_equal(outcome.verdict, TUNE_GAIN);
    }
    assert_in_range(found, SEEDS * 9 / 10, SEEDS);
}

static void a_stalling_host_does_not_hide_the_gain(void **state)
{
    (void)state;
    struct program program = PROGRAM(LIST(12, 12, 2, 64, 32, 2), LIST(0.3, 0.3, 0, 0, 0, 0));
    program.stall_pct = 60;
    program.wander_pct = 0.5;
    int found = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        found += search(program, seed) < 0.8 * -7.2 && outcome.verdict == TUNE_GAIN;
    assert_in_range(found, SEEDS * 9 / 10, SEEDS);
}

static void drift_and_noise_are_never_a_gain(void **state)
{
    (void)state;
    static const double disturbances[][3] = {{0.4, 8, 0}, {3, 8, 0}, {1, 3, 60}, {15, 0, 0}};
    struct program program = PROGRAM(LIST(32, 32, 32, 2), LIST(0, 0, 0, 0));
    for (size_t i = 0; i < COUNT_OF(disturbances); i++) {
        program.noise_pct = disturbances[i][0];
        program.wander_pct = disturbances[i][1];
        program.stall_pct = disturbances[i][2];
        int verdicts[3] = {0};
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            search(program, seed);
            verdicts[outcome.verdict]++;
        }
        assert_in_range(verdicts[TUNE_GAIN], 0, program.noise_pct > 10 ? 1 : 0);
        if (i == 0)
            assert_int_equal(verdicts[TUNE_LEAVE], SEEDS);
        if (program.noise_pct > 10)
            assert_in_range(verdicts[TUNE_INCONCLUSIVE], SEEDS / 2, SEEDS);
    }
}

static void a_gain_of_one_percent_is_left_with_the_reason(void **state)
{
    (void)state;
    struct program program = PROGRAM(LIST(10), LIST(0.1));
    search(program, 1);
    assert_int_equal(outcome.verdict, TUNE_LEAVE);
    assert_non_null(strstr(tune_reason(&program.space, &outcome).text, "come to 10 MiB"));
}

static void it_ends_early_only_where_nothing_gains(void **state)
{
    (void)state;
    struct program flat = PROGRAM(LIST(64, 20), LIST(0, 0));
    struct program slight = PROGRAM(LIST(64, 20), LIST(0.08, 0)); /* 0.65% in the first set-aside */
    flat.noise_pct = slight.noise_pct = 0.2;
    flat.wander_pct = slight.wander_pct = 0.5;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        search(flat, seed);
        assert_int_equal(outcome.verdict, TUNE_LEAVE);
        assert_int_equal(outcome.trial_count,
                         11); /* each and both, in two set-asides and layouts */
        assert_true(search(slight, seed) < -1.5);
        assert_in_range(outcome.trial_count, 20, TUNE_MAX_TRIALS);
    }
}

static void finds_what_lies_behind_a_cold_start(void **state)
{
    (void)state;
    struct program program = PROGRAM(LIST(20, 64, 40), LIST(0, 0.4, 0));
    program.has_cold_start = true;
    program.noise_pct = 0.2, program.wander_pct = 0.5;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        assert_true(search(program, seed) < -9);
}

static void a_buffer_counts_once_among_its_views_in_any_order(void **state)
{
    (void)state;
    static struct tune_space space = {.stream_count = 4};
    const struct tune_choice choice = {.streams = 1, .unstreamed_bytes = 30 * MIB};
    const uint64_t places_mib[][2] = {{0, 16}, {0, 96}, {0, 96}, {200, 24}};
    for (size_t turn = 0; turn < 4; turn++) {
        uint64_t starts[4];
        for (size_t i = 0; i < 4; i++)
            space.streams[(i + turn) % 4] = (struct stream_option){
                .rank = 1, .address = places_mib[i][0] * MIB, .bytes = places_mib[i][1] * MIB};
        assert_int_equal(tune_streamed_bytes(&space, &choice), 120 * MIB);
        tune_window_starts(&space, &choice, starts);
        assert_int_equal(starts[(1 + turn) % 4], 24 * MIB);
        assert_int_equal(starts[(3 + turn) % 4], 6 * MIB);
    }
}

static void works_where_nothing_is_set_aside_at_first(void **state)
{
    (void)state;
    struct program program = PROGRAM(LIST(20, 20), LIST(0, 1));
    program.space.set_asides[0] = 0;
    assert_near(search(program, 1), -20, 0.01);
}

static bool refuse(void *user, const struct tune_choice *choice, enum tune_length length,
                   double *step_ns)
{
    struct program *program = user;
    assert_true(program->timings <= program->seed);
    return time_step(user, choice, length, step_ns) && program->timings <= program->seed;
}

static void stops_at_whichever_timing_fails(void **state)
{
    (void)state;
    for (uint64_t last = 0; last < 200; last++) {
        struct program program = PROGRAM(LIST(24, 24, 24), LIST(0.3, 1.5, 0.1));
        program.seed = last;
        assert_false(
            tune_search(&program.space, (struct tune_timer){refuse, &program, spent}, &outcome));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_buffer_and_the_set_aside),
        cmocka_unit_test(keeps_the_set_aside_where_raising_it_costs_more),
        cmocka_unit_test(spreads_a_share_where_that_is_faster),
        cmocka_unit_test(groups_small_buffers_whose_own_gains_are_lost_in_noise),
        cmocka_unit_test(a_stalling_host_does_not_hide_the_gain),
        cmocka_unit_test(drift_and_noise_are_never_a_gain),
        cmocka_unit_test(a_gain_of_one_percent_is_left_with_the_reason),
        cmocka_unit_test(it_ends_early_only_where_nothing_gains),
        cmocka_unit_test(finds_what_lies_behind_a_cold_start),
        cmocka_unit_test(a_buffer_counts_once_among_its_views_in_any_order),
        cmocka_unit_test(works_where_nothing_is_set_aside_at_first),
        cmocka_unit_test(stops_at_whichever_timing_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
