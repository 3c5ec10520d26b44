/* Finding the repeating step among launches. */
#include "chain.h"
#include "experiments/profile/step.h"
#include "near.h"

#define LOOK_NS 0.25e9

static struct step_history history;
static struct step step;
static double now_ns;

static uint64_t token_of(char kernel, unsigned grid)
{
    return step_token((const void *)(uintptr_t)(16 * kernel), (const unsigned[]){grid, 1, 1});
}

/* Each letter is a kernel. */
static void launch(const char *kernels, int repeats, double each_ns)
{
    for (int i = 0; i < repeats; i++)
        for (const char *kernel = kernels; *kernel; kernel++)
            step_history_add(&history, token_of(*kernel, 1), now_ns += each_ns);
}

static int start(void **state)
{
    (void)state;
    history.count = 0;
    return 0;
}

/* Returns how many of the launches were not of the step. */
static int note(const char *kernels, int repeats)
{
    int others = 0;
    for (int i = 0; i < repeats; i++)
        for (const char *kernel = kernels; *kernel; kernel++)
            others += !step_note_launch(&step, token_of(*kernel, 1), now_ns += 1e6);
    return others;
}

static void finds_the_shortest_period_after_a_set_up(void **state)
{
    (void)state;
    launch("qwertyxxxz", 1000, 10e3);
    launch("aaba", 7000, 10e3);
    assert_true(step_find(&history, LOOK_NS, false, &step));
    assert_int_equal(step.launches, 4);
    assert_int_equal(step.cycle_launches, 4);
}

static void waits_until_the_step_has_repeated_for_long_enough(void **state)
{
    (void)state;
    launch("ab", 1000, 10e3);
    assert_false(step_find(&history, LOOK_NS, true, &step));
}

static void the_end_of_a_set_up_is_no_part_of_the_step(void **state)
{
    (void)state;
    launch("x", 600, 30e3);
    launch("a", 8000, 30e3);
    assert_false(step_find(&history, LOOK_NS, false, &step));
    assert_true(step_find(&history, LOOK_NS, true, &step));
    assert_int_equal(note("ax", 40), 40);
}

static void a_short_cycle_is_the_step_and_a_long_one_is_kept_for_the_proof(void **state)
{
    (void)state;
    for (int each_us = 20; each_us <= 200; each_us *= 10) {
        history.count = 0;
        for (int cycle = 0; cycle < 100; cycle++) {
            launch("abc", 100, 1e3 * each_us);
            launch("n", 1, 1e3 * each_us);
        }
        assert_true(step_find(&history, LOOK_NS, false, &step));
        assert_int_equal(step.launches, each_us == 20 ? 301 : 3);
        assert_int_equal(step.cycle_launches, 301);
        assert_int_equal(note("abcabcn", 100), 0);
    }
}

static void a_slow_step_is_found_in_a_longer_look(void **state)
{
    (void)state;
    launch("abcdefg", 12, 50e6);
    assert_true(step_find(&history, LOOK_NS, false, &step));
    assert_int_equal(step.launches, 7);
}

static void grids_tell_launches_apart_unless_they_keep_growing(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 30000; i++)
        step_history_add(&history, token_of('a', i % 5), now_ns += 10e3);
    assert_true(step_find(&history, LOOK_NS, false, &step));
    assert_int_equal(step.launches, 5);
    for (unsigned i = 0; i < 30000; i++)
        step_history_add(&history, token_of((char)('a' + i % 2), i / 2), now_ns += 10e3);
    assert_true(step_find(&history, LOOK_NS, false, &step));
    assert_int_equal(step.launches, 2);
}

static void random_launches_have_no_step_however_many(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 3 * STEP_HISTORY; i++)
        step_history_add(&history, token_of((char)chain_random(1, i, 3), 1), now_ns += 20e3);
    assert_false(step_find(&history, LOOK_NS, true, &step));
}

static void a_step_ends_with_other_kernels_and_can_come_back(void **state)
{
    (void)state;
    launch("ab", 20000, 10e3);
    assert_true(step_find(&history, LOOK_NS, false, &step));
    assert_int_equal(note("ab", 1000), 0);
    assert_int_equal(note("x", 1), 1);
    assert_false(step_is_back(&step, now_ns, 0));
    note("ab", 20);
    assert_true(step_is_back(&step, now_ns, 0));
    assert_false(step_is_back(&step, now_ns, 50e6));
    note("ab", 10);
    assert_true(step_is_back(&step, now_ns, 50e6));
}

static void one_of_its_kernels_alone_is_other_work(void **state)
{
    (void)state;
    launch("ab", 20000, 10e3);
    assert_true(step_find(&history, LOOK_NS, false, &step));
    assert_int_equal(note("a", 5), 4);
}

static void where_grids_vary_a_far_larger_one_is_other_work(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 30000; i++)
        step_history_add(&history, token_of('a', 1 + i / 30), now_ns += 10e3);
    assert_true(step_find(&history, LOOK_NS, true, &step));
    assert_true(step_note_launch(&step, token_of('a', 1500), now_ns));
    assert_false(step_note_launch(&step, token_of('a', 5000), now_ns));
}

static void copies_alone_are_no_step(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 30000; i++)
        step_history_add(&history, token_of('a', 1) | STEP_NO_KERNEL, now_ns += 10e3);
    assert_false(step_find(&history, LOOK_NS, true, &step));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(finds_the_shortest_period_after_a_set_up, start),
        cmocka_unit_test_setup(waits_until_the_step_has_repeated_for_long_enough, start),
        cmocka_unit_test_setup(the_end_of_a_set_up_is_no_part_of_the_step, start),
        cmocka_unit_test_setup(a_short_cycle_is_the_step_and_a_long_one_is_kept_for_the_proof,
                               start),
        cmocka_unit_test_setup(a_slow_step_is_found_in_a_longer_look, start),
        cmocka_unit_test_setup(grids_tell_launches_apart_unless_they_keep_growing, start),
        cmocka_unit_test_setup(random_launches_have_no_step_however_many, start),
        cmocka_unit_test_setup(a_step_ends_with_other_kernels_and_can_come_back, start),
        cmocka_unit_test_setup(one_of_its_kernels_alone_is_other_work, start),
        cmocka_unit_test_setup(where_grids_vary_a_far_larger_one_is_other_work, start),
        cmocka_unit_test_setup(copies_alone_are_no_step, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
