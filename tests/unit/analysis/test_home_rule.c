#include "analysis/home_rule.h"

#include "base/macros.h"
#include "chain.h"
#include "near.h"
#include "scratch.h"

enum { PAGES = 6, PAGE_LINES = 4096, LINES = PAGES * PAGE_LINES, FEWEST_LINES = 256 };

static int homes[LINES];
static const struct home_pages pages = {homes, PAGES, PAGE_LINES, FEWEST_LINES};

/* The parity of `mask`, turned over at random in each block. */
static void lay(size_t mask, size_t block_lines, uint64_t seed)
{
    for (size_t line = 0; line < LINES; line++)
        homes[line] =
            (int)chain_random(seed, line / block_lines, 2) ^ __builtin_parityll(line & mask);
}

static void any_mask_is_found_with_its_grain(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        size_t mask = ((1 + 2 * chain_random(seed, 0, PAGE_LINES)) << seed % 12) % PAGE_LINES;
        lay(mask, PAGE_LINES, seed);
        struct home_rule rule = home_rule_find(&pages);
        assert_true(rule.fits);
        assert_int_equal(rule.mask, mask);
        assert_int_equal(rule.grain_lines, 1 << seed % 12);
        assert_int_equal(rule.block_lines, PAGE_LINES);
        assert_int_equal(rule.checked_lines, (PAGES - 1) * (PAGE_LINES - HOME_ANCHOR_LINES));
        assert_int_equal(rule.predicted_lines, rule.checked_lines);
    }
}

static void smaller_pages_give_a_rule_for_less(void **state)
{
    (void)state;
    lay(0xa28, 512, 1);
    struct home_rule rule = home_rule_find(&pages);
    assert_true(rule.fits);
    assert_int_equal(rule.block_lines, 512);
    assert_int_equal(rule.mask, 0x28);
}

static void wrong_and_unknown_homes_count_against_a_rule_up_to_its_limit(void **state)
{
    (void)state;
    static const size_t periods[] = {256, 128};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        lay(0x960, PAGE_LINES, 1);
        for (size_t line = 0; line < LINES; line += periods[i]) {
            homes[line] ^= 1; /* also the first line of every page */
            homes[line + 40] = HOME_UNKNOWN;
        }
        struct home_rule rule = home_rule_find(&pages);
        assert_int_equal(rule.fits, i == 0);
        assert_int_equal(rule.mask, 0x960);
        assert_int_equal(rule.grain_lines, 32);
        assert_int_equal(rule.checked_lines - rule.predicted_lines,
                         (PAGES - 1) * (2 * (PAGE_LINES / periods[i]) - 1));
    }
}

static void chance_is_no_rule_at_any_grain(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        size_t grain_lines = (size_t)1 << seed % 10;
        lay(0, grain_lines, seed);
        struct home_rule rule = home_rule_find(&pages);
        assert_false(rule.fits);
        assert_int_equal(rule.grain_lines, grain_lines);
    }
}

static void a_remainder_is_no_parity(void **state)
{
    (void)state;
    for (size_t line = 0; line < LINES; line++)
        homes[line] = line / 8 % 10 < 5;
    assert_false(home_rule_find(&pages).fits);
}

static void a_rule_of_the_first_page_alone_fails_its_check(void **state)
{
    (void)state;
    lay(0x30, PAGE_LINES, 1);
    for (size_t line = 0; line < PAGE_LINES; line++)
        homes[line] = __builtin_parityll(line & 0x50);
    struct home_rule rule = home_rule_find(&pages);
    assert_false(rule.fits);
    assert_near((double)rule.predicted_lines / (double)rule.checked_lines, 0.5, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_mask_is_found_with_its_grain),
        cmocka_unit_test(smaller_pages_give_a_rule_for_less),
        cmocka_unit_test(wrong_and_unknown_homes_count_against_a_rule_up_to_its_limit),
        cmocka_unit_test(chance_is_no_rule_at_any_grain),
        cmocka_unit_test(a_remainder_is_no_parity),
        cmocka_unit_test(a_rule_of_the_first_page_alone_fails_its_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
