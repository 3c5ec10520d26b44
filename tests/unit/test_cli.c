#include "app/command.h"

#include "base/units.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *mode_name(size_t index)
{
    static const char *const names[] = {"ca", "cg", "evict-first", NULL};
    return names[index];
}

static const struct cli_option
    ws = {.name = "ws", .type = CLI_SIZES},
    mode = {.name = "mode", .type = CLI_CHOICES, .preset = "ca,cg", .choice = mode_name},
    evict_mode = {.name = "evict-mode", .type = CLI_CHOICE, .choice = mode_name},
    evict = {.name = "evict", .type = CLI_SIZE, .min = 8, .max = 1 << 30},
    steps = {.name = "steps", .type = CLI_INTEGER, .preset = "8", .min = 1, .max = 64},
    seed = {.name = "seed", .type = CLI_INTEGER},
    ratio = {.name = "hit-ratio", .type = CLI_REAL, .max = 1},
    tolerance = {.name = "tolerance", .type = CLI_REAL, .value_name = "PERCENT", .max = 100},
    absent = {.name = "absent", .type = CLI_SIZE, .preset = "4K"};
static const struct cli_option *const options[] = {
    &ws,    &mode,      &evict_mode,    &evict,        &steps, &seed,
    &ratio, &tolerance, &option_output, &option_quiet, NULL};

static struct cli_args *args;

/* Words are separated by single spaces, so two in a row make an empty one. */
static bool parse(const char *line)
{
    static char words[256];
    snprintf(words, sizeof words, "l2chase%s%s", *line ? " " : "", line);
    char *argv[32] = {NULL};
    int argc = 0;
    for (char *rest = words; rest;)
        argv[argc++] = strsep(&rest, " ");
    error_clear();
    cli_free(args);
    args = cli_parse(options, argc, argv);
    return args != NULL;
}

static void options_not_given_read_as_their_presets(void **state)
{
    (void)state;
    int chosen[CLI_MAX_CHOICES];
    struct size_range ranges[CLI_MAX_RANGES];
    assert_true(parse(""));
    assert_false(cli_given(args, &steps));
    assert_true(cli_number(args, &steps) == 8);
    assert_true(cli_number(args, &absent) == 4096);
    assert_true(isnan(cli_number(args, &ratio)));
    assert_null(cli_text(args, &option_output));
    assert_int_equal(cli_choice(args, &evict_mode), -1);
    assert_int_equal(cli_choices(args, &mode, chosen), 2);
    assert_int_equal(cli_sizes(args, &ws, ranges), 0);
}

static void reads_each_type_and_keeps_operands_in_order(void **state)
{
    (void)state;
    assert_true(parse("a --evict=1.5k -qo out - --hit-ratio 5e-1 --evict-mode CG -- --steps"));
    assert_true(cli_number(args, &evict) == 1536);
    assert_true(cli_number(args, &ratio) == 0.5);
    assert_int_equal(cli_choice(args, &evict_mode), 1);
    assert_true(cli_given(args, &option_quiet));
    assert_string_equal(cli_text(args, &option_output), "out");
    assert_int_equal(cli_operand_count(args), 3);
    assert_string_equal(cli_operand(args, 0), "a");
    assert_string_equal(cli_operand(args, 1), "-");
    assert_string_equal(cli_operand(args, 2), "--steps");
}

static void only_a_percentage_may_end_in_a_percent_sign(void **state)
{
    (void)state;
    assert_true(parse("--tolerance 2.5%"));
    assert_true(cli_number(args, &tolerance) == 2.5);
    assert_false(parse("--tolerance %"));
    assert_false(parse("--tolerance 5%%"));
    assert_false(parse("--tolerance 101%"));
    assert_false(parse("--hit-ratio 1%"));
}

static void repeated_lists_add_up_and_other_values_replace(void **state)
{
    (void)state;
    int chosen[CLI_MAX_CHOICES];
    struct size_range ranges[CLI_MAX_RANGES];
    assert_true(parse("--mode cg,CG --mode ca,cg --ws 4K --ws 1M:2M --steps 2 --steps 010"));
    assert_int_equal(cli_choices(args, &mode, chosen), 2);
    assert_int_equal(chosen[0], 1);
    assert_int_equal(chosen[1], 0);
    assert_int_equal(cli_sizes(args, &ws, ranges), 2);
    assert_int_equal(ranges[1].to, 2 * MIB);
    assert_true(cli_number(args, &steps) == 10);
}

static void each_refusal_names_the_value_and_the_remedy(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"--step 4", "unknown option '--step'; did you mean --steps?"},
        {"--step", "did you mean --steps?"},
        {"--evi=4K", "unknown option '--evi'; did you mean --evict"},
        {"--hit_ratio 1", "did you mean --hit-ratio?"},
        {"--mdoe ca", "did you mean --mode?"},
        {"-ws 4M", "did you mean --ws?"},
        {"-output x", "did you mean --output?"},
        {"--banana", "unknown option '--banana'; --help lists"},
        {"-qx", "unknown option '-qx'"},
        {"---", "unknown option '---'"},
        {"--quiet=1", "--quiet takes no value"},
        {"--ws", "--ws has no value"},
        {"-o", "--output has no value; write --output FILE"},
        {"-o --quiet", "--output has no value"},
        {"--output=", "--output '' is empty"},
        {"--ws 8M:4M", "--ws '8M:4M' has a reversed range"},
        {"--ws 0 --ws 4K", "zero"},
        {"--evict 4", "too small; give at least 8 B"},
        {"--evict 2G", "too large; give at most 1 GiB"},
        {"--mode ca,xx,cg", "unknown --mode 'xx'; choose from ca, cg, evict-first"},
        {"--mode ca,", "unknown --mode ''"},
        {"--evict-mode evict", "unknown --evict-mode 'evict'"},
        {"--steps 0", "'0' is out of range; give a whole number from 1 to 64"},
        {"--steps 1.5", "'1.5' is not a whole number; give one from 1 to 64"},
        {"--steps 1e1", "not a whole number"},
        {"--steps 0x10", "not a whole number"},
        {"--steps=", "not a whole number"},
        {"--seed -1", "out of range"},
        {"--seed 9007199254740993", "out of range"},
        {"--hit-ratio 1.01", "out of range; give a number from 0 to 1"},
        {"--hit-ratio 1e999", "out of range"},
        {"--hit-ratio nan", "not a number"},
        {"--hit-ratio inf", "not a number"},
        {"--hit-ratio 0x1p-1", "not a number"},
        {"--hit-ratio 0,5", "not a number"},
        {"--hit-ratio 1e", "not a number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (parse(cases[i][0]) || error_status() != STATUS_USAGE ||
            !strstr(error_text(), cases[i][1]))
            fail_msg("'%s' gave: %s", cases[i][0], error_text());
}

static void random_numbers_are_read_exactly_or_refused(void **state)
{
    (void)state;
    unsigned short random[3] = {4, 5, 6};
    for (int round = 0; round < 5000; round++) {
        double real = erand48(random) * 1.5 - 0.25;
        double whole = floor(exp2(erand48(random) * 53));
        char line[128];
        snprintf(line, sizeof line, "--hit-ratio %.17g --seed %.0f", real, whole);
        assert_int_equal(parse(line), real >= 0 && real <= 1);
        assert_true(!args || cli_number(args, &ratio) == real);
        assert_true(!args || cli_number(args, &seed) == whole);
    }
}

static void check_preset(const struct cli_option *option)
{
    char word[256];
    snprintf(word, sizeof word, "--%s=%s", option->name, option->preset);
    const struct cli_option *const alone[] = {option, NULL};
    struct cli_args *parsed = cli_parse(alone, 2, (char *[]){"l2chase", word, NULL});
    assert_string_equal(error_text(), "");
    cli_free(parsed);
}

static void the_real_tables_are_sound(void **state)
{
    (void)state;
    error_clear();
    for (size_t i = 0; command_at(i); i++) {
        const struct command_options all = command_options(command_at(i));
        assert_null(all.list[COMMAND_MAX_OPTIONS - 1]);
        for (const struct cli_option *const *option = all.list; *option; option++) {
            assert_non_null((*option)->help);
            assert_int_equal((*option)->type == CLI_FLAG, !(*option)->value_name);
            if ((*option)->preset)
                check_preset(*option);
            for (const struct cli_option *const *other = option + 1; *other; other++)
                assert_true(!(*option)->letter || (*option)->letter != (*other)->letter);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_not_given_read_as_their_presets),
        cmocka_unit_test(reads_each_type_and_keeps_operands_in_order),
        cmocka_unit_test(only_a_percentage_may_end_in_a_percent_sign),
        cmocka_unit_test(repeated_lists_add_up_and_other_values_replace),
        cmocka_unit_test(each_refusal_names_the_value_and_the_remedy),
        cmocka_unit_test(random_numbers_are_read_exactly_or_refused),
        cmocka_unit_test(the_real_tables_are_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
