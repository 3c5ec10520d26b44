/* What a picture makes worth trying, and plans that are matched against another. */
#include "base/error.h"
#include "base/macros.h"
#include "experiments/tune/candidates.h"
#include "experiments/tune/plan.h"
#include "experiments/tune/streaming.h"
#include "near.h"

#include <ctype.h>
#include <string.h>

static struct picture picture;
static struct allocations allocations;
static struct decision decision;
static struct saved_plan plan;

static uint64_t address_of(char buffer, uint64_t base)
{
    return base + (uint64_t)(tolower(buffer) - 'a') * 256 * MIB;
}

/* Each word is a launch: its kernel's letter, then its buffers, in capitals if they are written. */
static void draw(const char *step, uint64_t base, uint64_t bytes)
{
    memset(&picture, 0, sizeof picture);
    picture.info = (struct device_info){
        .name = "Model", .cache_bytes = {0, 50 * MIB}, .max_window_bytes = 128 * MIB};
    picture.step = (struct picture_time){100e3, 0};
    allocations.count = allocations.made = 0;
    for (int letter = 'a'; letter <= 'z'; letter++) {
        picture.names[2 * (size_t)(letter - 'a')] = (char)letter;
        allocations_add(&allocations, address_of((char)letter, base), 200 * MIB, 1);
    }
    for (const char *at = step; *at; at += *at == ' ') {
        struct picture_launch *launch = &picture.launches[picture.launch_count++];
        *launch = (struct picture_launch){.name = 2 * (uint32_t)(*at++ - 'a'),
                                          .per_step = 1,
                                          .blocks = bytes / KIB,
                                          .time = {20e3, 50},
                                          .cold = {20e3, 50},
                                          .warm = {15e3, 50},
                                          .loaded_bytes = bytes,
                                          .first_use = picture.use_count};
        for (; *at && *at != ' '; at++)
            picture.uses[picture.use_count++] =
                (struct picture_use){address_of(*at, base), bytes, (int32_t)launch->use_count++,
                                     .touched_share = 1, .is_written = isupper(*at)};
    }
}

static bool choose(uint64_t last_allocation)
{
    struct findings findings;
    assert_true(findings_draw(&findings, &picture, NULL, 0));
    candidates_choose(&findings, &allocations, last_allocation, &decision);
    bool is_promising = candidates_are_promising(&findings);
    findings_free(&findings);
    return is_promising;
}

static const char *streamed(const struct tune_choice *choice, uint64_t base)
{
    static char letters[64];
    size_t count = 0;
    for (size_t i = 0; i < decision.space.stream_count; i++)
        if (tune_streams(choice, &decision.space.streams[i]))
            letters[count++] =
                (char)('a' + (picture.uses[decision.space.streams[i].place.use].address - base) /
                                 (256 * MIB));
    letters[count] = '\0';
    return letters;
}

#define JACOBI "auV aVu aVu aVf mvU"

static void each_kernel_first_streams_what_is_used_again_last(void **state)
{
    (void)state;
    draw(JACOBI, GIB, 25 * MIB);
    assert_true(choose(99));
    assert_int_equal(decision.space.buffer_count, 3);
    assert_string_equal(
        streamed(&(struct tune_choice){.streams = streaming_first_choice(&decision.space)}, GIB),
        "uuufv");
}

static void small_short_lived_and_overlong_buffers_are_no_candidates(void **state)
{
    (void)state;
    draw(JACOBI, GIB, 100 * KIB);
    choose(99);
    assert_int_equal(decision.space.buffer_count + decision.space.stream_count, 0);
    draw(JACOBI, GIB, 190 * MIB);
    choose('u' - 'a' + 1);
    assert_int_equal(decision.space.buffer_count, 2);
    assert_int_equal(decision.space.stream_count, 0);
}

static void a_step_that_waits_for_the_host_is_not_promising(void **state)
{
    (void)state;
    draw(JACOBI, GIB, 25 * MIB);
    picture.step.ns = 600e3;
    assert_true(choose(99)); /* by a pause */
    picture.median_step_ns = 600e3;
    assert_false(choose(99));
}

static void beside_waits_for_launches_only_a_large_gain_is(void **state)
{
    (void)state;
    draw(JACOBI, GIB, 5 * MIB);
    picture.step.ns = picture.median_step_ns = 150e3;
    assert_true(choose(99));
    for (uint32_t i = 0; i < picture.launch_count; i++)
        picture.launches[i].warm.ns = 19.2e3;
    assert_false(choose(99));
    picture.step.ns = picture.median_step_ns = 130e3;
    assert_true(choose(99));
}

static void make_plan(void)
{
    draw(JACOBI, GIB, 25 * MIB);
    choose(99);
    decision.outcome.verdict = TUNE_GAIN;
    decision.outcome.best.choice = (struct tune_choice){
        4, false, 20 * MIB, 25 * MIB, .streams = streaming_first_choice(&decision.space)};
    assert_true(plan_make(&plan, &decision, &picture));
    memset(&decision, 0, sizeof decision);
}

static void a_plan_fits_a_run_with_other_addresses_and_another_start(void **state)
{
    (void)state;
    make_plan();
    draw("aVf mvU auV aVu aVu", 64 * GIB, 25 * MIB);
    assert_true(plan_match(&plan, &picture, &decision));
    assert_string_equal(streamed(&decision.outcome.best.choice, 64 * GIB), "uuufv");
    struct pin pin = tune_pin(&decision.space, &decision.outcome.best.choice);
    assert_int_equal(pin.count, 1);
    assert_int_equal(pin.ranges[0].address, address_of('v', 64 * GIB));
    assert_int_equal(pin.ranges[0].bytes, 20 * MIB);
}

static void assert_refused(const char *why)
{
    assert_false(plan_match(&plan, &picture, &decision));
    assert_non_null(strstr(error_text(), why));
    error_clear();
}

static void but_no_other_program_shape_or_gpu(void **state)
{
    (void)state;
    make_plan();
    draw("auV aVu aVu aVf xvU", GIB, 25 * MIB);
    assert_refused("other kernels");
    draw("auV aVu", GIB, 25 * MIB);
    assert_refused("5 launches, and this one has 2");
    draw(JACOBI, GIB, 30 * MIB);
    assert_refused("other sizes");
    draw(JACOBI, GIB, 25 * MIB);
    picture.info.name[0] = 'Y';
    assert_refused("for Model, and this is Yodel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_first_streams_what_is_used_again_last),
        cmocka_unit_test(small_short_lived_and_overlong_buffers_are_no_candidates),
        cmocka_unit_test(a_step_that_waits_for_the_host_is_not_promising),
        cmocka_unit_test(beside_waits_for_launches_only_a_large_gain_is),
        cmocka_unit_test(a_plan_fits_a_run_with_other_addresses_and_another_start),
        cmocka_unit_test(but_no_other_program_shape_or_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
