#include "measure/residency.h"

#include "base/error.h"
#include "base/units.h"
#include "experiments/explain/question.h"
#include "experiments/l2_partitions.h"
#include "model_device.h"
#include "near.h"

#include <stdio.h>
#include <string.h>

#define RESIDENCY_TEST(test) cmocka_unit_test_teardown(test, close_trials)

static struct model_device *model;
static struct measure_context context;
static struct residency_trials trials;
static struct question_run asking;

static struct model_spec rough_spec(uint64_t l2_bytes)
{
    struct model_spec spec = model_spec(l2_bytes);
    spec.slice_cycles = 10;
    spec.load_noise = 0.01;
    return spec;
}

static void open_trials(struct model_spec spec)
{
    model = model_context_open(&context, spec);
    assert_true(residency_open(&trials, &context, question_largest_bytes(&context)));
    asking.trials = &trials;
}

static int close_trials(void **state)
{
    (void)state;
    residency_close(&trials);
    device_close(&model->device);
    return 0;
}

static double kept_after(const struct action *actions)
{
    return residency_run(&trials, actions, RESIDENCY_PROBE_HOPS).kept_share;
}

static struct verdict_text ask(const struct question *question)
{
    struct verdict_text verdict;
    assert_true(question_ask(&asking, question, &verdict));
    return verdict;
}

/* The questions of all topics in one row; NULL after the last. `path` receives "topic/id". */
static const struct question *question_at(size_t index, char path[64])
{
    for (size_t i = 0; topic_at(i); i++)
        for (const struct question *question = topic_at(i)->questions; question->id; question++)
            if (index-- == 0) {
                snprintf(path, 64, "%s/%s", topic_at(i)->name, question->id);
                return question;
            }
    return NULL;
}

/* A digit stands for that one of the question's words. */
static void assert_answer(const char *wanted_path, const char *expected)
{
    char path[64];
    const struct question *question;
    for (size_t i = 0; (question = question_at(i, path)); i++) {
        if (strcmp(path, wanted_path) != 0)
            continue;
        struct verdict_text verdict = ask(question);
        if (strcmp(verdict.text, expected[1] ? expected : question->words[*expected - '0']) != 0)
            fail_msg("%s gives \"%s\", not \"%s\"", path, verdict.text, expected);
        return;
    }
    fail_msg("there is no question %s", wanted_path);
}

static void the_kept_share_follows_what_was_done(void **state)
{
    (void)state;
    struct model_spec spec = rough_spec(512 * KIB);
    spec.far_cycles = 260; /* a far hit is almost a near miss */
    open_trials(spec);
    assert_true(trials.is_calibrated && trials.classifier.separates &&
                trials.classifier.is_partitioned);
    assert_true(device_set_aside(context.device, spec.max_set_aside_bytes, NULL));
    struct region hot = residency_lay(&trials, 128 * KIB);
    struct region quarter = {hot.buffer, hot.offset, hot.bytes / 4};
    struct action touch = residency_touch(hot, (struct lane){0});
    struct action evict = residency_evict(&trials, residency_evict_bytes(&context), MODE_plain);
    assert_near(kept_after(ACTIONS(touch)), 1, 0);
    assert_near(kept_after(NO_ACTIONS), 0, 0);
    assert_near(kept_after(ACTIONS(touch, evict)), 0, 0);
    assert_near(kept_after(ACTIONS(residency_touch(quarter, (struct lane){0}))), 0.25, 0);
    for (int tenths = 0; tenths < 10; tenths += 3) {
        struct action pin =
            residency_visit(residency_window(2, hot, ACCESS_PERSISTING, tenths / 10.0));
        assert_near(kept_after(ACTIONS(pin, evict)), (floor(1.6 * tenths) + 1) / 16, 0.001);
        assert_near(kept_after(ACTIONS(pin, {.act = ACT_UNPIN}, evict)), 0, 0);
    }
}

static void a_disturbed_trial_is_repeated_and_a_busy_one_unknown(void **state)
{
    (void)state;
    open_trials(rough_spec(256 * KIB));
    struct action touch = residency_touch(residency_lay(&trials, 32 * KIB), (struct lane){0});
    for (uint64_t step = 0; step < 4; step++) {
        model->spec.disturbance = (struct model_disturbance){model->steps + step, 1, 0};
        assert_near(kept_after(ACTIONS(touch)), 1, 0);
    }
    model->spec.disturbance = (struct model_disturbance){0, 1, 2};
    struct residency outcome = residency_run(&trials, ACTIONS(touch), RESIDENCY_PROBE_HOPS);
    assert_true(outcome.disturbed && isnan(outcome.kept_share) && isnan(outcome.latency_cycles));
}

static void assert_words_suffice(const struct question *question)
{
    size_t cases = 0;
    for (size_t i = 0; i < asking.count; i++)
        cases += asking.evidence[i].role == CASE_KEPT || asking.evidence[i].role == CASE_GONE;
    if (question->rule == rule_yes_no && cases > 1 && !question->words[2])
        fail_msg("\"%s\" has no word for cases that disagree", question->text);
}

/* The model acts as CUDA documents it. Only the set-aside's size is known without a launch. */
static void ask_quiet_and_busy(const struct question *question, const char *path)
{
    model->spec.disturbance.count = 0;
    struct verdict_text verdict = ask(question);
    if (question->promised ? strcmp(verdict.text, question->promised) != 0
                           : strcmp(verdict.text, INCONCLUSIVE) == 0)
        fail_msg("%s gives \"%s\"", path, verdict.text);
    assert_words_suffice(question);
    model->spec.disturbance = (struct model_disturbance){0, 1, 2};
    if (question->rule != rule_size && question->rule != rule_rounding &&
        strcmp(ask(question).text, INCONCLUSIVE) != 0)
        fail_msg("%s has a verdict on a busy device", path);
}

static void every_question_gets_its_promised_answer_unless_the_device_is_busy(void **state)
{
    (void)state;
    open_trials(rough_spec(768 * KIB));
    char path[64];
    const struct question *question;
    for (size_t i = 0; (question = question_at(i, path)); i++)
        ask_quiet_and_busy(question, path);
}

static void the_cost_of_an_empty_set_aside_follows_the_device(void **state)
{
    (void)state;
    open_trials(rough_spec(256 * KIB));
    assert_answer("set-aside/unused", "1");
    model->spec.write_penalty = 0.2;
    assert_answer("set-aside/unused", "it slows writes / copies");
}

static void verdicts_on_l1_follow_the_device(void **state)
{
    (void)state;
    open_trials(rough_spec(512 * KIB));
    assert_answer("fences/l1", "__threadfence / __threadfence_system");
    assert_answer("launches/l1", "1");
    assert_answer("bypass/l2", "2");
    model->spec.keeps_l1 = true;
    assert_answer("launches/l1", "0");
    model->spec.l1_miss_cycles = 20;
    assert_answer("bypass/l2", "0");
    assert_answer("bypass/dram", "0");
    model->spec.l1_miss_cycles = -20;
    assert_answer("bypass/l2", "1");
}

static void verdicts_on_properties_follow_the_device(void **state)
{
    (void)state;
    open_trials(rough_spec(256 * KIB));
    assert_answer("overlap/normal", "2");
    assert_answer("streaming/loads", "cs / lu / no-allocate / evict-first");
    assert_answer("graphs/capture", "0");
    assert_answer("graphs/inherits", "1");
    model->spec.never_releases = model->spec.ignores_streaming = true;
    assert_answer("overlap/normal", "0");
    assert_answer("overlap/release", "cudaCtxResetPersistingL2Cache");
    assert_answer("streaming/loads", "0");
    assert_answer("properties/passes", "0");
}

static void the_steps_and_runs_of_the_hit_ratio_are_measured(void **state)
{
    (void)state;
    open_trials(rough_spec(768 * KIB));
    assert_answer("hit-ratio/runs", "512 B");
    assert_answer("hit-ratio/steps", "in steps of 1/16");
    model->spec.run_bytes = 2 * KIB;
    model->spec.ratio_steps = 8;
    assert_answer("hit-ratio/runs", "2 KiB");
    assert_answer("hit-ratio/steps", "in steps of 1/8");
    model->spec.run_bytes = 128;
    model->spec.ratio_steps = 256;
    assert_answer("hit-ratio/runs", "0");
    assert_answer("hit-ratio/steps", "0");
}

static void hits_as_slow_as_misses_give_no_verdict(void **state)
{
    (void)state;
    struct model_spec spec = rough_spec(256 * KIB);
    spec.dram_cycles = spec.l2_cycles + 5;
    open_trials(spec);
    assert_false(trials.classifier.separates);
    assert_answer("launches/l2", INCONCLUSIVE);
    assert_answer("streams/covers", INCONCLUSIVE);
}

static void disturbed_controls_calibrate_nothing(void **state)
{
    (void)state;
    struct model_spec spec = rough_spec(256 * KIB);
    spec.disturbance = (struct model_disturbance){8, 1, 1};
    open_trials(spec);
    assert_false(trials.is_calibrated);
    model->spec.disturbance.count = 0;
    assert_answer("launches/l2", INCONCLUSIVE);
}

static void questions_that_need_no_persistence_work_without_it(void **state)
{
    (void)state;
    struct model_spec spec = rough_spec(512 * KIB);
    spec.no_persistence = "it is too old";
    open_trials(spec);
    char path[64];
    const struct question *question;
    for (size_t i = 0; (question = question_at(i, path)); i++)
        if (question->works_without_persistence && strcmp(ask(question).text, INCONCLUSIVE) == 0)
            fail_msg("%s is inconclusive", path);
}

static void sms_are_sorted_into_their_partitions(void **state)
{
    (void)state;
    static int partitions[DEVICE_MAX_SMS];
    open_trials(rough_spec(256 * KIB));
    assert_true(partition_find(&context, partitions));
    assert_memory_equal(partitions, ((int[]){0, 0, 0, 0}), 4 * sizeof(int));
    model->spec.far_cycles = 150;
    assert_true(partition_find(&context, partitions));
    assert_memory_equal(partitions, ((int[]){0, 1, 0, 1}), 4 * sizeof(int));
    model->spec.disturbance = (struct model_disturbance){0, 1, 1};
    assert_true(partition_find(&context, partitions));
    assert_memory_equal(partitions, ((int[]){-1, -1, -1, -1}), 4 * sizeof(int));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RESIDENCY_TEST(the_kept_share_follows_what_was_done),
        RESIDENCY_TEST(a_disturbed_trial_is_repeated_and_a_busy_one_unknown),
        RESIDENCY_TEST(every_question_gets_its_promised_answer_unless_the_device_is_busy),
        RESIDENCY_TEST(verdicts_on_l1_follow_the_device),
        RESIDENCY_TEST(the_cost_of_an_empty_set_aside_follows_the_device),
        RESIDENCY_TEST(verdicts_on_properties_follow_the_device),
        RESIDENCY_TEST(the_steps_and_runs_of_the_hit_ratio_are_measured),
        RESIDENCY_TEST(hits_as_slow_as_misses_give_no_verdict),
        RESIDENCY_TEST(disturbed_controls_calibrate_nothing),
        RESIDENCY_TEST(questions_that_need_no_persistence_work_without_it),
        RESIDENCY_TEST(sms_are_sorted_into_their_partitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
