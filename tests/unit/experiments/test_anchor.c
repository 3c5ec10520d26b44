/* Finding the launch that begins each step. */
#include "chain.h"
#include "experiments/profile/anchor.h"
#include "experiments/profile/step.h"
#include "near.h"

#include <string.h>

static struct anchor_log launches;
static struct anchor anchor;
static double now_ns;
static uint32_t previous;

static struct launch_mark mark_of(char kernel, uint32_t grid, uint32_t data)
{
    return (struct launch_mark){(uint32_t)(step_mix((uint64_t)kernel) >> 32), grid, data << 8,
                                previous};
}

/* Each letter is a kernel, which takes 100 microseconds. G is a graph of 200. */
static void launch(const char *kernels, uint32_t grid, uint32_t data)
{
    for (const char *kernel = kernels; *kernel; kernel++) {
        struct launch_mark mark = mark_of(*kernel, grid, data);
        anchor_log_add(&launches, mark, 0, *kernel == 'G' ? 200 : 1, now_ns += 100e3);
        previous = previous << 4 ^ mark.kernel;
    }
}

static int start(void **state)
{
    (void)state;
    memset(&launches, 0, sizeof launches);
    now_ns = 0;
    return 0;
}

/* Looks after each step, and returns when it first has an answer. */
static double find_after(void (*step)(uint32_t number))
{
    double looked_ns = 0;
    for (uint32_t number = 0; now_ns < 100e9; number++) {
        step(number);
        if (now_ns > looked_ns + 0.1e9 && (looked_ns = now_ns, anchor_find(&launches, &anchor)))
            break;
    }
    return now_ns;
}

static void model(uint32_t number)
{
    (void)number;
    launch("e", 1, 0);
    for (uint32_t layer = 1; layer <= 400; layer++)
        launch("nman", 1, layer);
    launch("h", 1, 0);
}

static void the_step_is_the_model_and_not_its_layer_however_slow(void **state)
{
    (void)state;
    assert_true(find_after(model) < 1.5e9);
    assert_int_equal(anchor.kernels, 1602);
    assert_true(anchor_matches(&anchor, mark_of('e', 1, 0)));
}

/* Two kernels have variants for the text's length, and only the weights stay where they are. */
static void growing_text(uint32_t number)
{
    launch("e", 1, number);
    for (uint32_t layer = 1; layer <= 12; layer++) {
        anchor_log_note_address(&launches, 'w', layer);
        anchor_log_note_address(&launches, 'w', 1000 + 12 * number + layer);
        launch("wman", 1, 1000 + 12 * number + layer);
    }
    launch((const char *[]){"hx", "hy", "hz", "hy"}[number % 4], 1, number);
}

static void equal_requests(uint32_t number)
{
    growing_text(number % 200);
}

static void nor_is_it_four_tokens_for_a_kernel_that_comes_with_every_fourth(void **state)
{
    assert_true(find_after(growing_text) < 1e9);
    assert_int_equal(anchor.kernels, 51);
    start(state);
    for (uint32_t number = 0; number < 600; number++)
        equal_requests(number);
    find_after(equal_requests);
    assert_int_equal(anchor.kernels, 51);
}

static void fresh_frames(uint32_t number)
{
    launch("l", 1, number);
    for (uint32_t pass = 0; pass < 10; pass++) {
        anchor_log_note_address(&launches, 'a', 1000 + number);
        anchor_log_note_address(&launches, 'a', 1);
        launch("a", 1, number);
        launch("b", 1, 0);
    }
    launch("s", 1, number);
}

static void nor_an_inner_loop_whose_scratch_buffers_alone_return(void **state)
{
    (void)state;
    find_after(fresh_frames);
    assert_int_equal(anchor.kernels, 22);
}

static void training(uint32_t number)
{
    launch("fgfgbcbco", 1, 1);
    if (number % 50 == 49)
        launch("fgfgx", 2, 2);
}

static void nor_is_it_an_epoch(void **state)
{
    (void)state;
    assert_true(find_after(training) < 1e9);
    assert_int_equal(anchor.kernels, 9);
    assert_false(anchor_is_usual(&anchor, 14));
}

static void stages(uint32_t number)
{
    (void)number;
    for (const char *stage = "smcmr"; *stage; stage++)
        for (uint32_t frame = 1; frame <= 8; frame++)
            launch((const char[]){*stage, 0}, 1, 0);
}

static void kernels_that_all_come_in_bursts_have_a_step_too(void **state)
{
    (void)state;
    find_after(stages);
    assert_int_equal(anchor.kernels, 40);
    assert_int_equal(anchor.kind, BY_PREVIOUS);
}

static void frames(uint32_t number)
{
    launch("smcqr", 1, 1 + number % 8);
}

static void two_buffers(uint32_t number)
{
    launch("smcqr", 1, 1 + number % 2);
}

static void other_data_makes_a_longer_step_unless_it_only_alternates(void **state)
{
    find_after(frames);
    assert_int_equal(anchor.kernels, 40);
    start(state);
    find_after(two_buffers);
    assert_int_equal(anchor.kernels, 5);
}

static void requests(uint32_t number)
{
    launch(number % 8 ? "G" : "zzG", 1, 0);
}

static void a_graph_is_the_step_whatever_comes_between_requests(void **state)
{
    (void)state;
    find_after(requests);
    assert_true(anchor_matches(&anchor, mark_of('G', 1, 0)));
    assert_true(anchor_is_usual(&anchor, 200) && anchor_is_usual(&anchor, 202));
}

static void batches(uint32_t number)
{
    uint32_t batch = 1 + (uint32_t)chain_random(1, number, 16);
    launch(batch > 8 ? "eabababt" : "eacacacst", batch, batch);
}

static void batches_of_any_size_are_steps(void **state)
{
    (void)state;
    find_after(batches);
    assert_true(anchor_is_usual(&anchor, 8) && anchor_is_usual(&anchor, 9));
    assert_true(anchor_matches(&anchor, mark_of('e', 99, 99)));
}

static void at_random(uint32_t number)
{
    launch((const char[]){(char)('a' + chain_random(1, number, 20)), 0}, 1, 0);
}

static void random_launches_have_no_step(void **state)
{
    (void)state;
    assert_true(find_after(at_random) < 3.5e9);
    assert_int_equal(anchor.kind, ANCHOR_NONE);
    assert_true(anchor.kernels > 0);
}

static void after_a_pause(uint32_t number)
{
    now_ns += number == 1 ? 60e9 : 0;
    training(number);
}

static void a_wait_for_the_first_request_is_no_time_of_watching(void **state)
{
    (void)state;
    find_after(after_a_pause);
    assert_int_equal(anchor.kernels, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_step_is_the_model_and_not_its_layer_however_slow, start),
        cmocka_unit_test_setup(nor_is_it_four_tokens_for_a_kernel_that_comes_with_every_fourth,
                               start),
        cmocka_unit_test_setup(nor_an_inner_loop_whose_scratch_buffers_alone_return, start),
        cmocka_unit_test_setup(nor_is_it_an_epoch, start),
        cmocka_unit_test_setup(kernels_that_all_come_in_bursts_have_a_step_too, start),
        cmocka_unit_test_setup(other_data_makes_a_longer_step_unless_it_only_alternates, start),
        cmocka_unit_test_setup(a_graph_is_the_step_whatever_comes_between_requests, start),
        cmocka_unit_test_setup(batches_of_any_size_are_steps, start),
        cmocka_unit_test_setup(random_launches_have_no_step, start),
        cmocka_unit_test_setup(a_wait_for_the_first_request_is_no_time_of_watching, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
