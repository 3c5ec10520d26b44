#include "cli.h"

#include "base/error.h"
#include "base/units.h"
#include "scratch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static unsigned short seed[3] = {1, 2, 3};

static uint64_t below(uint64_t limit)
{
    return (uint64_t)nrand48(seed) % limit;
}

static uint64_t size_of(const char *text)
{
    uint64_t bytes = 0;
    if (cli_read_size(text, &bytes))
        fail_msg("'%s' was refused", text);
    return bytes;
}

static void reads_every_documented_spelling(void **state)
{
    (void)state;
    const char *four_mib[] = {"4194304", "4096k", "4M", "4m", "4MB", "4MiB", "4 MiB", " 4mib "};
    for (size_t i = 0; i < COUNT_OF(four_mib); i++)
        assert_int_equal(size_of(four_mib[i]), 4 * MIB);
    assert_int_equal(size_of("1.5G"), 1536 * MIB);
    assert_int_equal(size_of(".5K"), 512);
    assert_int_equal(size_of("1.1K"), 1126);
    assert_int_equal(size_of("512 B"), 512);
    assert_int_equal(size_of("010"), 10);
    assert_int_equal(size_of("0"), 0);
    assert_int_equal(size_of("9007199254740991"), CLI_MAX_WHOLE);
}

static void names_the_cause_of_each_refusal(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"", "not a size"},
        {"M", "not a size"},
        {"4X", "not a size"},
        {"4MM", "not a size"},
        {"4iB", "not a size"},
        {"0x10", "not a size"},
        {"1e3", "not a size"},
        {"inf", "not a size"},
        {"nan", "not a size"},
        {"4.", "not a size"},
        {"1.2.3K", "not a size"},
        {"4 096", "not a size"},
        {"+4M", "not a size"},
        {"4M,", "not a size"},
        {",4M", "not a size"},
        {"4K:", "not a size"},
        {":4K", "not a size"},
        {"1K:2K:3K", "not a size"},
        {"-4M", "negative"},
        {"4K:-1", "negative"},
        {"1.5", "fraction"},
        {"0", "zero"},
        {"0:4K", "zero"},
        {"0.0001K", "zero"},
        {"8M:4M", "reversed"},
        {"8P", "too large"},
        {"16E", "too large"},
        {"9007199254740992", "too large"},
        {"18446744073709551617", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct size_range ranges[CLI_MAX_RANGES];
        size_t count = 1;
        const char *problem = cli_read_sizes(cases[i][0], ranges, &count);
        if (!problem || !strstr(problem, cases[i][1]) || count != 0)
            fail_msg("'%s' gave: %s", cases[i][0], problem ? problem : "no refusal");
    }
    uint64_t bytes;
    assert_non_null(cli_read_size("4K,8K", &bytes));
    assert_non_null(cli_read_size("4K:8K", &bytes));
}

/* Appends a random spelling of a size of at least `least` bytes, and returns that size. */
static uint64_t spell_size(FILE *text, uint64_t least)
{
    static const char *const prefixes[][2] = {{"k", "K"}, {"m", "M"}, {"g", "G"}};
    static const char *const endings[] = {"", "b", "B", "iB", "ib"};
    size_t prefix = below(COUNT_OF(prefixes));
    uint64_t eighth = (uint64_t)1 << (10 * prefix + 7);
    uint64_t eighths = least / eighth + 1 + below(10000);
    fprintf(text, "%" PRIu64, eighths / 8);
    if (eighths % 8)
        fprintf(text, ".%" PRIu64, eighths % 8 * 125);
    fputs(below(2) ? " " : "", text);
    fputs(prefixes[prefix][below(2)], text);
    fputs(endings[below(COUNT_OF(endings))], text);
    return eighths * eighth;
}

static void random_lists_read_back_exactly(void **state)
{
    (void)state;
    for (int round = 0; round < 5000; round++) {
        char text[1024];
        FILE *stream = fmemopen(text, sizeof text, "w");
        struct size_range written[8], ranges[CLI_MAX_RANGES];
        size_t entries = 1 + below(COUNT_OF(written)), count;
        for (size_t i = 0; i < entries; i++) {
            fputs(i ? "," : "", stream);
            written[i].from = written[i].to = spell_size(stream, 0);
            if (below(2) && fputc(':', stream))
                written[i].to = spell_size(stream, written[i].from);
        }
        fclose(stream);
        assert_null(cli_read_sizes(text, ranges, &count));
        assert_int_equal(count, entries);
        assert_memory_equal(ranges, written, entries * sizeof *written);
    }
}

static void what_is_shown_can_be_typed_back(void **state)
{
    (void)state;
    for (int round = 0; round < 5000; round++) {
        double bytes = floor(exp2(erand48(seed) * 50));
        assert_true(fabs((double)size_of(units_size(bytes).text) / bytes - 1) < 0.0056);
    }
}

static void random_text_is_refused_or_sound(void **state)
{
    (void)state;
    static const char alphabet[] = "00119999.,::kMGPEiB -x\xff";
    int accepted = 0;
    for (int round = 0; round < 100000; round++) {
        char text[12] = "";
        for (size_t i = below(sizeof text); i > 0; i--)
            text[i - 1] = alphabet[below(sizeof alphabet - 1)];
        struct size_range ranges[CLI_MAX_RANGES];
        size_t count;
        accepted += !cli_read_sizes(text, ranges, &count);
        assert_true(count == 0 || !strpbrk(text, "-x\xff"));
        for (size_t i = 0; i < count; i++) {
            assert_in_range(ranges[i].from, 1, ranges[i].to);
            assert_true(ranges[i].to <= CLI_MAX_WHOLE);
        }
    }
    assert_true(accepted > 1000);
}

static void the_longest_list_is_a_stated_limit(void **state)
{
    (void)state;
    char text[2 * CLI_MAX_RANGES + 2] = "";
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = i % 2 ? ',' : '8';
    struct size_range ranges[CLI_MAX_RANGES];
    size_t count;
    assert_non_null(strstr(cli_read_sizes(text, ranges, &count), "1024"));
    assert_null(cli_read_sizes(text + 2, ranges, &count));
    assert_int_equal(count, CLI_MAX_RANGES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_documented_spelling),
        cmocka_unit_test(names_the_cause_of_each_refusal),
        cmocka_unit_test(random_lists_read_back_exactly),
        cmocka_unit_test(what_is_shown_can_be_typed_back),
        cmocka_unit_test(random_text_is_refused_or_sound),
        cmocka_unit_test(the_longest_list_is_a_stated_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
