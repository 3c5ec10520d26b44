#include "experiments/explain/rules.h"

#include "base/error.h"
#include "experiments/explain/question.h"
#include "near.h"

#include <string.h>

enum { MOST_CASES = 9 };

/* Cases are labelled a, b, c... Each number is at once a case's share, latency and value. */
struct example {
    rule_fn *rule;
    const char *verdict; /* a digit stands for that one of the words */
    size_t count;
    double numbers[MOST_CASES];
    double ci95_pct;
};

#define CASES(...) .count = COUNT_OF(((double[]){__VA_ARGS__})), .numbers = {__VA_ARGS__}

static const struct example examples[] = {
    {rule_yes_no, "0", CASES(1, 0.9)},
    {rule_yes_no, "1", CASES(0, 0.1)},
    {rule_yes_no, INCONCLUSIVE, CASES(1, 0.5)},
    {rule_always, "0", CASES(1, 0.99)},
    {rule_always, "1", CASES(1, 0.8)},
    {rule_always, INCONCLUSIVE, CASES(1, 0.95)},
    {rule_every, "0", CASES(1)},
    {rule_every, "1", CASES(0.99)},
    {rule_every, INCONCLUSIVE, CASES(NAN)},
    {rule_list, "a / c", CASES(1, 0, 1)},
    {rule_list, "a (in part) / b", CASES(0.5, 1)},
    {rule_list, "0", CASES(0, 0)},
    {rule_list, INCONCLUSIVE, CASES(0.5, 0.6)},
    {rule_list, INCONCLUSIVE, CASES(1, NAN)},
    {rule_order, "0", CASES(1, 1)},
    {rule_order, "1", CASES(0, 0)},
    {rule_order, "2", CASES(0, 1)},
    {rule_order, "3", CASES(1, 0)},
    {rule_order, "2", CASES(0, 0.5)},
    {rule_order, INCONCLUSIVE, CASES(1, 0.3)},
    {rule_degree, "0", CASES(0.95)},
    {rule_degree, "1", CASES(0.05)},
    {rule_degree, "2", CASES(0.5)},
    {rule_degree, INCONCLUSIVE, CASES(0.3)},
    {rule_shares, "0", CASES(1, 0.33)},
    {rule_shares, "1", CASES(0.33, 1)},
    {rule_shares, "2", CASES(0.64, 0.69)},
    {rule_shares, INCONCLUSIVE, CASES(0.6, 0.75)},
    {rule_latency, "0", CASES(300, 290), 0.5},
    {rule_latency, "1", CASES(300, 310), 0.5},
    {rule_latency, "2", CASES(300, 301), 0.2},
    {rule_latency, INCONCLUSIVE, CASES(300, 303), 0.2},
    {rule_latency, INCONCLUSIVE, CASES(300, 300), 2},
    {rule_latency, INCONCLUSIVE, CASES(300, 330), 10},
    {rule_latency, INCONCLUSIVE, CASES(300, 600), NAN},
    {rule_size, "3 KiB", CASES(3072)},
    {rule_size, "0 B", CASES(0)},
    {rule_size, INCONCLUSIVE, CASES(1024, 2048)},
    /* Granted for 1, 1001 and 2001 bytes. */
    {rule_rounding, "0", CASES(1, 1001, 2001)},
    {rule_rounding, "up to a multiple of 512 B", CASES(512, 1024, 2048)},
    {rule_rounding, INCONCLUSIVE, CASES(512, 1024, 1536)},
    {rule_rounding, INCONCLUSIVE, CASES(0, 0, 0)},
    /* For runs of 256, 512 and 1024 bytes. */
    {rule_run, "512 B", CASES(1, 0.98, 0.1)},
    {rule_run, "0", CASES(0, 0, 0)},
    {rule_run, INCONCLUSIVE, CASES(1, 1, 1)},
    {rule_run, INCONCLUSIVE, CASES(1, 0.9, 0)},
    /* At ratios from 0 to 1. */
    {rule_steps, "0", CASES(0, 0.24, 0.5, 0.77, 1)},
    {rule_steps, "in steps of 1/4", CASES(0.25, 0.25, 0.5, 0.5, 0.75, 0.75, 1, 1, 1)},
    {rule_steps, "in steps of 1/2", CASES(0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5, 1)},
    {rule_steps, INCONCLUSIVE, CASES(1, 1, 1, 1, 1)},
    {rule_steps, INCONCLUSIVE, CASES(0, 0.9, 0.1, 0.8, 1)},
    {rule_first, "b", CASES(0.5, 1, 1)},
    {rule_first, "c", CASES(0.76, 0.96, 1)},
    {rule_first, "c", CASES(1, 0, 1)},
    {rule_first, "0", CASES(0, 0, 0)},
    {rule_first, INCONCLUSIVE, CASES(0, 0, 0.5)},
    {rule_slows, "1", CASES(80, 200)}, /* each label has one time */
    {rule_slows, "1", CASES(80)},
    {rule_slows, INCONCLUSIVE, CASES(80, 0)},
    {rule_time, "1", CASES(20, 26), .ci95_pct = 2},
    {rule_time, "2", CASES(20, 20.2), .ci95_pct = 2},
    {rule_time, INCONCLUSIVE, CASES(20, 21), .ci95_pct = 2},
    {rule_ranking, "a < b < c", CASES(20, 400, 900)},
    {rule_ranking, "c < a ~ b", CASES(410, 400, 20)},
    {rule_ranking, INCONCLUSIVE, CASES(20, 0)},
};

static const char *const digits[] = {"0", "1", "2", "3"};
static struct evidence evidence[MOST_CASES + 1];

static void lay_out(const struct example *example)
{
    for (size_t i = 0; i < example->count; i++) {
        double number = example->numbers[i];
        evidence[i] = (struct evidence){
            .label = {(char)('a' + i)},
            .role = CASE_KEPT,
            .share = number,
            .latency_cycles = number,
            .ci95_pct = example->ci95_pct,
            .value = example->rule == rule_run ? ldexp(256, (int)i) : number,
            .hit_ratio = example->count > 1 ? (double)i / (double)(example->count - 1) : NAN,
            .offset_bytes = 1 + 1000 * (double)i,
        };
    }
}

static void assert_verdict(const struct example *example, size_t count, const char *const *words,
                           const char *expected)
{
    struct verdict_text verdict = evidence_verdict(evidence, count, example->rule, words);
    if (strcmp(verdict.text, expected) != 0)
        fail_msg("example %td gives \"%s\", not \"%s\"", example - examples, verdict.text,
                 expected);
}

static void each_rule_gives_each_answer_and_neither(void **state)
{
    (void)state;
    for (const struct example *at = examples; at < examples + COUNT_OF(examples); at++) {
        lay_out(at);
        assert_verdict(at, at->count, digits, at->verdict);
    }
}

static void cases_that_disagree_need_a_third_word(void **state)
{
    (void)state;
    struct evidence cases[] = {{.role = CASE_KEPT, .share = 1}, {.role = CASE_GONE, .share = 0}};
    const char *const two_words[4] = {"yes", "no"};
    assert_string_equal(evidence_verdict(cases, 2, rule_yes_no, digits).text, "0");
    cases[1].share = 1;
    assert_string_equal(evidence_verdict(cases, 2, rule_yes_no, digits).text, "2");
    assert_string_equal(evidence_verdict(cases, 2, rule_yes_no, two_words).text, INCONCLUSIVE);
}

static void only_sound_controls_allow_a_verdict(void **state)
{
    (void)state;
    static const struct {
        enum role role;
        double share;
        bool disturbed, is_sound;
    } others[] = {
        {CONTROL_KEPT, 0.95, false, true}, {CONTROL_GONE, 0.05, false, true},
        {CONTROL_KEPT, 0, false, false},   {CONTROL_GONE, 1, false, false},
        {CONTROL_KEPT, 0.5, false, false}, {CONTROL_GONE, NAN, false, false},
        {CONTROL_KEPT, 1, true, false},    {CONTROL_GONE, 0, true, false},
        {ASIDE, 0.5, true, true},          {DRAWN, NAN, true, true},
    };
    for (const struct example *at = examples; at < examples + COUNT_OF(examples); at++)
        for (size_t i = 0; i < COUNT_OF(others); i++) {
            lay_out(at);
            evidence[at->count] = (struct evidence){
                .role = others[i].role, .share = others[i].share, .disturbed = others[i].disturbed};
            assert_verdict(at, at->count + 1, digits,
                           others[i].is_sound ? at->verdict : INCONCLUSIVE);
        }
}

static void disturbed_unknown_or_missing_cases_give_no_verdict(void **state)
{
    (void)state;
    for (const struct example *at = examples; at < examples + COUNT_OF(examples); at++) {
        lay_out(at);
        assert_verdict(at, 0, digits, INCONCLUSIVE);
        evidence[at->count - 1].disturbed = true;
        assert_verdict(at, at->count, digits, INCONCLUSIVE);
        for (size_t i = 0; i < at->count; i++)
            evidence[i] =
                (struct evidence){"", CASE_KEPT, NAN, NAN, NAN, NAN, "", NAN, NAN, NAN, false};
        assert_verdict(at, at->count, digits, INCONCLUSIVE);
    }
}

static void a_set_aside_slows_what_takes_longer_at_any_step(void **state)
{
    (void)state;
    static const char *const words[] = {"it slows", "nothing"};
    static const struct {
        double ns[6];
        const char *verdict;
    } cases[] = {{{80, 81, 80, 84, 218, 90}, "it slows writes"},
                 {{61, 61, 72, 60, 99, 189}, "it slows reads (a little) / writes"},
                 {{80, 82, 79, 84, 85, 86}, "nothing"},
                 {{80, 80, 80, 84, NAN, 218}, INCONCLUSIVE}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t at = 0; at < 6; at++)
            evidence[at] = at < 3
                               ? (struct evidence){"reads", CASE_KEPT, .value = cases[i].ns[at]}
                               : (struct evidence){"writes", CASE_KEPT, .value = cases[i].ns[at]};
        assert_string_equal(evidence_verdict(evidence, 6, rule_slows, words).text,
                            cases[i].verdict);
    }
}

static void try_question(const struct question *question)
{
    unsigned answers = 0;
    unsigned refusals = 0;
    for (const struct example *at = examples; at < examples + COUNT_OF(examples); at++) {
        if (at->rule != question->rule)
            continue;
        const char *expected = at->verdict;
        for (size_t i = 0; i < COUNT_OF(digits); i++)
            expected = strcmp(at->verdict, digits[i]) == 0 ? question->words[i] : expected;
        if (!expected) {
            fail_msg("\"%s\" lacks word %s", question->text, at->verdict);
            return;
        }
        lay_out(at);
        assert_verdict(at, at->count, question->words, expected);
        *(strcmp(expected, INCONCLUSIVE) == 0 ? &refusals : &answers) += 1;
    }
    assert_true(answers >= 2 && refusals >= 1);
    for (size_t i = 1; i < COUNT_OF(question->words) && question->words[i]; i++)
        for (size_t before = 0; before < i; before++)
            assert_string_not_equal(question->words[before], question->words[i]);
}

static void every_question_can_answer_both_ways_and_neither(void **state)
{
    (void)state;
    for (size_t i = 0; i < TOPIC_COUNT; i++) {
        assert_non_null(topic_at(i)->questions->id);
        for (const struct question *question = topic_at(i)->questions; question->id; question++)
            try_question(question);
    }
    assert_null(topic_at(TOPIC_COUNT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_gives_each_answer_and_neither),
        cmocka_unit_test(cases_that_disagree_need_a_third_word),
        cmocka_unit_test(only_sound_controls_allow_a_verdict),
        cmocka_unit_test(disturbed_unknown_or_missing_cases_give_no_verdict),
        cmocka_unit_test(a_set_aside_slows_what_takes_longer_at_any_step),
        cmocka_unit_test(every_question_can_answer_both_ways_and_neither),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
