#include "experiments/profile/summary.h"

#include "base/units.h"
#include "near.h"
#include "recorded_picture.h"

#include <stdlib.h>
#include <string.h>

#define BASE ((uint64_t)0x7f00 << 32)

static struct picture picture;
static struct findings findings;
static char *summary;
static uint32_t name_bytes;

static int start(void **state)
{
    (void)state;
    memset(&picture, 0, sizeof picture);
    picture.info.cache_bytes[1] = 50 * MIB;
    picture.empty_ns = 1000;
    picture.dram_bytes_per_ns = 3000;
    name_bytes = 0;
    return 0;
}

static int end(void **state)
{
    (void)state;
    findings_free(&findings);
    free(summary);
    summary = NULL;
    return 0;
}

/* In microseconds. The step grows with it. */
static struct picture_launch *launch(const char *name, double time, double cold, double warm)
{
    struct picture_launch *added = &picture.launches[picture.launch_count++];
    *added = (struct picture_launch){.name = name_bytes,
                                     .per_step = 1,
                                     .time = {1e3 * time, 100},
                                     .cold = {1e3 * cold, 100},
                                     .warm = {1e3 * warm, 100},
                                     .first_use = picture.use_count};
    name_bytes += (uint32_t)sprintf(picture.names + name_bytes, "%s", name) + 1;
    picture.step.ns += fmax(0, 1e3 * time);
    return added;
}

/* In MiB. */
static struct picture_use *use(double place, double size, double resident)
{
    struct picture_launch *last = &picture.launches[picture.launch_count - 1];
    struct picture_use *added = &picture.uses[picture.use_count++];
    *added = (struct picture_use){BASE + (uint64_t)(place * MIB),
                                  (uint64_t)(size * MIB),
                                  0,
                                  0,
                                  1,
                                  resident,
                                  0.02,
                                  false,
                                  false};
    last->use_count++;
    last->loaded_bytes = min_u64(40 * MIB, last->loaded_bytes + added->bytes);
    return added;
}

static void draw_with(const struct named_range *names, size_t count)
{
    end(NULL);
    assert_true(findings_draw(&findings, &picture, names, count));
    summary = summary_of_findings(&findings, 1000);
}

static void draw(void)
{
    draw_with(NULL, 0);
}

#define assert_says(words) assert_string_equal(strstr(summary, words) ? (words) : summary, words)
#define assert_silent(words) assert_string_equal(strstr(summary, words) ? summary : "", "")

static void assert_buffers(const char *expected)
{
    struct phrase numbers = {""};
    for (size_t i = 0; i < findings.map.row_count; i++)
        phrase_add(&numbers, " ", "%u", findings.map.rows[i].buffer);
    assert_string_equal(numbers.text, expected);
}

static void errors_at_the_ends_neither_split_nor_chain_tensors(void **state)
{
    (void)state;
    const double stretches[][2] = {{16, 16.2}, {0, 16.2}, {32, 16}, {15.9, 16}, {0.1, 15.8}};
    for (size_t i = 0; i < COUNT_OF(stretches); i++) {
        launch("k", 9, 9, 9);
        use(stretches[i][0], stretches[i][1], 0);
    }
    launch("none", 9, 9, 9);
    draw();
    assert_buffers("1 2 3 1 2 0");
}

static void a_pool_that_reuses_an_address_for_another_size_makes_another_buffer(void **state)
{
    (void)state;
    const double sizes[] = {16, 4, 32, 16, 4};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        launch("k", 9, 9, 9);
        use(0, sizes[i], 0);
    }
    draw();
    assert_buffers("1 2 3 1 2");
}

static void views_of_a_named_tensor_are_one_row_in_its_name(void **state)
{
    (void)state;
    const struct named_range names[] = {{"all", BASE, 64 * MIB}, {"bias", BASE + 60 * MIB, MIB}};
    launch("k", 20, 20, 15);
    use(0, 3, 0);
    use(8, 1, 1);
    use(60, 1, 1);
    use(63.99, 2, 1);
    draw_with(names, COUNT_OF(names));
    assert_buffers("1 2 3");
    assert_string_equal(findings.map.buffers[1].name, "bias");
    assert_null(findings.map.buffers[2].name);
    assert_says("all (4 MiB) is 25% in L2");
}

static void each_finding_needs_its_evidence(void **state)
{
    (void)state;
    static const struct {
        double time, cold, warm, ci95, mib, resident;
        const char *finding;
    } cases[] = {
        {1.5, 3, 1.4, 0.1, 0.01, 1, "launch_bound"},
        {31, 23, 20, 0.1, 64, 0, "write_backs"},
        {82, 76, 47, 0.1, 32, 0, "misses"},
        {31, 23, 20, 12, 8, 0, "unclear"},
        {78, 78, 70, 0.1, 204, 0, "streams"},
        {78, 78, 70, 0.1, 204, 0.5, "misses"},
        {8, 12, 8, 0.1, 16, 1, "cached"},
        {200, 204, 199, 1, 16, 0, "indifferent"},
        {200, 200, 200, 1, 0, 0, "unmeasured"},
        {20, NAN, NAN, 0.1, 16, 0, "unmeasured"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start(NULL);
        launch("k", cases[i].time, cases[i].cold, cases[i].warm)->time.ci95_ns =
            1e3 * cases[i].ci95;
        use(0, cases[i].mib, cases[i].resident);
        draw();
        assert_string_equal(findings_kernel_word(findings.kernels[0].finding), cases[i].finding);
    }
}

static void bandwidth_is_of_touched_bytes_that_missed_and_never_of_a_guess(void **state)
{
    (void)state;
    launch("k", 78, 78, 78);
    struct picture_use *weights = use(0, 816, 0.5);
    weights->touched_share = 0.5;
    draw();
    assert_says("streams 204 MiB at 91% of");
    assert_int_equal(findings.advice, ADVICE_SHRINK);
    weights->is_size_guessed = true;
    draw();
    assert_silent("bandwidth");
}

static void written_is_said_only_where_it_was_seen(void **state)
{
    (void)state;
    launch("other", 5, 5, 5);
    use(100, 64, 0);
    launch("reader", 20, 20, 10);
    use(0, 16, 0.04);
    launch("writer", 5, 5, 5);
    struct picture_use *output = use(0, 16, 1);
    draw();
    assert_says("buffer 2 (16 MiB): last used 2 launches earlier, evicted since (4% left)");
    assert_int_equal(findings.advice, ADVICE_TUNE);
    output->is_written = true;
    draw();
    assert_says("written 2 launches earlier");
}

/* Uniform, with 95% inside the interval of 0.1 microseconds. */
static double noise(void)
{
    static uint32_t seed = 1;
    seed = seed * 1664525 + 1013904223;
    return 0.105 * (seed / 2147483648.0 - 1);
}

static void noise_saves_nothing_but_a_small_saving_in_every_launch_is_found(void **state)
{
    (void)state;
    for (int is_real = 0; is_real < 2; is_real++) {
        start(NULL);
        for (int i = 0; i < 1000; i++)
            launch(phrase_of("k%d", i % 10).text, 3 + noise(), 3 + noise(),
                   3 - 0.09 * is_real + noise());
        draw();
        assert_near(findings.saving_ns / findings.whole_ns, 0.03 * is_real, 0.003);
    }
}

static void the_saving_takes_the_better_of_warm_and_cold_and_no_loss(void **state)
{
    (void)state;
    launch("k", 30, 20, 25);
    launch("k", 30, 35, 24);
    launch("k", 10, 19, 18);
    draw();
    assert_near(findings.saving_ns, 16e3, 1);
}

static void weights_that_cannot_all_stay_are_no_reason_to_tune(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++) {
        launch("gemv", 10, 10, 8);
        use(25 * i, 25, 0);
    }
    draw();
    assert_near(findings.saving_ns, 200e3, 1);
    assert_near(findings.keepable_ns, 4e3, 1);
    assert_null(findings.kernels[0].most_missed);
    assert_int_equal(findings.advice, ADVICE_SHRINK);
}

static void a_partial_load_is_scaled_to_all_of_l2(void **state)
{
    (void)state;
    launch("k", 30, 30, 22);
    use(0, 100, 0);
    draw();
    assert_near(findings.saving_ns, 8e3 * 50 / 40, 1);
}

static void a_whole_graph_is_never_called_indifferent(void **state)
{
    (void)state;
    launch("graph", 235, 234, 233)->work = WORK_GRAPH;
    launch("k", 5, 5, 5);
    use(0, 1, 1);
    draw();
    assert_int_equal(findings.advice, ADVICE_TUNE);
    assert_says("leaves out the 98%");
}

static void an_idle_gpu_leads_to_a_graph_or_the_host(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++)
        launch("k", 1.5, 2, 1.5);
    draw();
    assert_int_equal(findings.advice, ADVICE_FUSE);
    picture.step.ns = 600e3;
    draw();
    assert_says("idle for 75%");
    assert_int_equal(findings.advice, ADVICE_GRAPH);
    picture.step.ns = 60e6;
    draw();
    assert_int_equal(findings.advice, ADVICE_HOST);
}

static void what_was_not_timed_is_neither_idle_nor_zero(void **state)
{
    (void)state;
    picture.steps = STEPS_VARY;
    launch("usual", 10, 10, 10)->per_step = 3;
    launch("rare", NAN, NAN, NAN);
    picture.step.ns = 100e3;
    draw();
    assert_true(isnan(findings.idle_share) && isnan(findings.kernels[1].share));
    assert_near(findings.kernels[0].share, 0.3, 1e-9);
    assert_says("all figures are averages");
    assert_says("25% of the launches were not timed");
    assert_silent("is idle");
    assert_silent("waits");
    assert_silent("nan");
}

/* Of a kernel's sizes, one came in a single cold pass, one in none, and one in no probing pass. */
static void rare_sizes_do_not_hide_what_the_usual_ones_show(void **state)
{
    (void)state;
    picture.steps = STEPS_VARY;
    struct picture_launch *usual = launch("k", 10, 15, 10);
    use(0, 4, 0.75);
    launch("k", 10, 99, 10)->cold.ci95_ns = NAN;
    launch("k", 10, NAN, 10);
    launch("k", 10, 15, 10);
    use(8, 4, NAN);
    usual->per_step = 7;
    picture.step.ns = 100e3;
    draw();
    assert_says("    100    150    100    75%\n");
    assert_says("from cold it takes 50% longer");
    assert_near(findings.kernels[0].missed_bytes, 10 * MIB, 1);
    usual->per_step = 0.5;
    draw();
    assert_says("   35.0      -      -      -\n");
    assert_says("not measured cold and warm");
}

static void the_saving_covers_the_rare_sizes_as_the_times_do(void **state)
{
    (void)state;
    picture.steps = STEPS_VARY;
    launch("k", 60, 60, 30);
    use(0, 4, 0);
    launch("k", 40, 40, 20)->warm.ci95_ns = NAN;
    use(8, 4, 0);
    draw();
    assert_says("    100    100   50.0 ");
    assert_near(findings.saving_ns, 50e3, 1);
    assert_near(findings.keepable_ns, 50e3, 1);
}

static void misses_that_were_not_probed_are_not_denied(void **state)
{
    (void)state;
    launch("k", 10, 10, 5);
    use(0, 4, NAN);
    draw();
    assert_says("    faster warm\n");
}

static void no_step_has_no_time_and_overlap_has_no_idle_share(void **state)
{
    (void)state;
    launch("a", 30, 30, 20);
    launch("b", 10, 10, 10);
    picture.step.ns = 32e3;
    picture.has_overlap = true;
    draw();
    assert_says("more than the step");
    assert_silent("idle");
    picture.steps = STEPS_NONE;
    picture.step.ns = 777e3;
    draw();
    assert_silent("777");
    assert_silent("idle");
    assert_near(findings.kernels[0].share, 0.75, 1e-9);
}

static void kernels_that_differ_keep_different_names(void **state)
{
    (void)state;
    launch("_ZN1a4stepEv", 10, 10, 10);
    launch("_ZN1b4stepEv", 30, 30, 30);
    use(0, 1, 1);
    launch("_ZN1c4stepEv", 5, 5, 5);
    launch("_ZN1a4stepEv", 10, 10, 10);
    draw();
    assert_int_equal(findings.kernel_count, 3);
    const char *costs[] = {"step #2 (55%): indifferent to the cache", "step (36%)", "step #3 (9%)"};
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        assert_string_equal(summary_of_cost(&findings, &findings.kernels[i], " ").text, costs[i]);
}

static void long_names_keep_the_ends_that_tell_them_apart(void **state)
{
    (void)state;
    launch("nvjet_sm90_hsh_64x8_64x16_4x1_v_bz_bias_TNN", 10, 10, 10);
    launch("nvjet_sm90_hsh_64x8_64x16_4x1_v_bz_bias_TNT", 10, 10, 10);
    draw();
    free(summary);
    summary = summary_of_findings(&findings, 80);
    assert_says("..._bz_bias_TNN ");
    assert_says("..._bz_bias_TNT ");
}

static void a_gpu_that_mostly_waits_needs_no_cold_times_for_a_reason(void **state)
{
    (void)state;
    launch("k", 10, NAN, NAN);
    picture.step.ns = picture.median_step_ns = 100e3;
    for (picture.steps = STEPS_EQUAL; picture.steps <= STEPS_NONE; picture.steps++) {
        draw();
        assert_non_null(strstr(summary_in_brief(&findings).text, "waits for the host for 90%"));
        assert_null(strchr(summary_of_cost(&findings, findings.kernels, " ").text, ':'));
    }
}

static void a_step_shorter_than_its_kernels_is_not_stated(void **state)
{
    (void)state;
    launch("k", 400, 400, 400);
    picture.step.ns = 67e3;
    draw();
    assert_true(isnan(findings.idle_share));
    assert_silent("67");
}

static void draw_recording(const char *name)
{
    struct picture *recorded =
        recorded_picture(phrase_of(L2CHASE_SOURCE_DIR "/tests/profiles/h200-%s.csv", name).text);
    assert_non_null(recorded);
    picture = *recorded;
    free(recorded);
    draw();
}

/* Pinning makes this program 30% faster on that GPU. */
static void jacobi_is_sent_to_tune_with_a_bound_above_its_gain(void **state)
{
    (void)state;
    draw_recording("jacobi-graph");
    assert_int_equal(findings.advice, ADVICE_TUNE);
    assert_int_equal(findings.kernels[0].finding, FINDING_WRITE_BACKS);
    assert_near(findings.saving_ns / findings.whole_ns, 0.35, 0.05);
}

static void a_matrix_that_others_evict_is_named(void **state)
{
    (void)state;
    draw_recording("recurrent-jax");
    assert_says("buffer 1 (32 MiB): last used 3 launches earlier");
}

/* Each step has another frame, which its first kernel fetches and the others find in L2. */
static void data_that_is_new_in_each_step_is_not_called_evicted(void **state)
{
    (void)state;
    draw_recording("develop-by-frame");
    assert_silent("evicted");
    assert_silent("streams"); /* its output stays in L2 */
    for (size_t i = 0; i < findings.kernel_count; i++)
        assert_int_equal(findings.kernels[i].finding == FINDING_CACHED, i != findings.kernel_of[0]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(errors_at_the_ends_neither_split_nor_chain_tensors),
        TEST(a_pool_that_reuses_an_address_for_another_size_makes_another_buffer),
        TEST(views_of_a_named_tensor_are_one_row_in_its_name),
        TEST(each_finding_needs_its_evidence),
        TEST(bandwidth_is_of_touched_bytes_that_missed_and_never_of_a_guess),
        TEST(written_is_said_only_where_it_was_seen),
        TEST(noise_saves_nothing_but_a_small_saving_in_every_launch_is_found),
        TEST(the_saving_takes_the_better_of_warm_and_cold_and_no_loss),
        TEST(weights_that_cannot_all_stay_are_no_reason_to_tune),
        TEST(a_partial_load_is_scaled_to_all_of_l2),
        TEST(a_whole_graph_is_never_called_indifferent),
        TEST(an_idle_gpu_leads_to_a_graph_or_the_host),
        TEST(what_was_not_timed_is_neither_idle_nor_zero),
        TEST(rare_sizes_do_not_hide_what_the_usual_ones_show),
        TEST(the_saving_covers_the_rare_sizes_as_the_times_do),
        TEST(misses_that_were_not_probed_are_not_denied),
        TEST(no_step_has_no_time_and_overlap_has_no_idle_share),
        TEST(kernels_that_differ_keep_different_names),
        TEST(long_names_keep_the_ends_that_tell_them_apart),
        TEST(a_gpu_that_mostly_waits_needs_no_cold_times_for_a_reason),
        TEST(a_step_shorter_than_its_kernels_is_not_stated),
        TEST(jacobi_is_sent_to_tune_with_a_bound_above_its_gain),
        TEST(a_matrix_that_others_evict_is_named),
        TEST(data_that_is_new_in_each_step_is_not_called_evicted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
