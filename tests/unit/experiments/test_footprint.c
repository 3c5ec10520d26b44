/* What a launch touched, and what is in L2, from timed lines of the model cache. */
#include "base/macros.h"
#include "chain.h"
#include "experiments/profile/footprint.h"
#include "model_cache.h"
#include "near.h"

enum { LINE = STRIP_LINE_BYTES, FIRST_SECTOR = 1, LAST_SECTOR = 8, ALL_SECTORS = 15, SEEDS = 20 };
#define MEMORY_BYTES (64 * MIB)
#define CACHE_BYTES (4 * MIB)

static struct model_cache cache;
static struct strip strips[FOOTPRINT_MOST_SCAN_STRIPS];
static const struct delay_classifier classifier = {100, 0.003, 0.003};
static uint64_t draws;

static int open_cache(void **state)
{
    (void)state;
    model_cache_open(&cache, MEMORY_BYTES / LINE, CACHE_BYTES / LINE);
    cache.set_aside = cache.capacity / 2;
    return 0;
}

static int close_cache(void **state)
{
    (void)state;
    model_cache_close(&cache);
    return 0;
}

static void touch(uint64_t address, uint64_t bytes, uint64_t percent)
{
    for (uint64_t line = address / LINE; line * LINE < address + bytes; line++)
        if (chain_random(2, line, 100) < percent)
            model_cache_access(&cache, line, ALL_SECTORS, RANK_NORMAL, false);
}

static void flush_and_mark(size_t count)
{
    model_cache_empty(&cache);
    for (const struct strip *strip = strips; strip < strips + count; strip++)
        for (uint32_t i = 0; i < strip->count; i++)
            model_cache_access(&cache, STRIP_LINE(*strip, i) / LINE, LAST_SECTOR, RANK_PERSISTING,
                               false);
}

/* So many in a thousand are misjudged. */
static void time_lines(struct strip *timed, size_t count, uint64_t errors)
{
    for (struct strip *strip = timed; strip < timed + count; strip++) {
        for (uint32_t i = 0; i < strip->count; i++) {
            bool is_hit =
                model_cache_line(&cache, STRIP_LINE(*strip, i) / LINE)->sectors & FIRST_SECTOR;
            bool is_wrong = chain_random(1, draws++, 1000) < errors;
            strip->delays[i] =
                (uint8_t)((is_hit != is_wrong ? 0 : 112) + chain_random(3, draws, 96));
        }
        strip->is_done = 1;
    }
}

static struct extent measure(uint64_t origin, uint64_t from, uint64_t bytes, uint64_t percent,
                             uint64_t likely_bytes, uint32_t seed)
{
    size_t count = footprint_ladder(origin, MEMORY_BYTES - origin, likely_bytes, seed, strips);
    flush_and_mark(count);
    touch(from, bytes, percent);
    time_lines(strips, count, 0);
    return footprint_extent(&classifier, origin, MEMORY_BYTES - origin, strips, count);
}

static void a_tensor_in_a_pool_is_found_however_far_it_exceeds_the_cache(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {4, 640, 12345, 700 * KIB, 25 * MIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct extent rough = measure(MIB, MIB, sizes[i], 100, 0, 1);
        struct extent fine = measure(MIB, MIB, sizes[i], 100, rough.to, 2);
        assert_int_equal(fine.from, 0);
        assert_near((double)rough.to, (double)sizes[i], 0.02 * (double)sizes[i] + LINE);
        assert_near((double)fine.to, (double)sizes[i], 0.001 * (double)sizes[i] + LINE);
        assert_near(fine.touched_share, 1, 0.03);
    }
}

static void one_that_fills_its_allocation_gets_its_size_exactly(void **state)
{
    (void)state;
    assert_int_equal(measure(41 * MIB, 41 * MIB, 23 * MIB, 100, 0, 1).to, 23 * MIB);
}

static void so_are_a_slice_and_a_sparse_use(void **state)
{
    (void)state;
    struct extent slice = measure(MIB, 9 * MIB, 4 * MIB, 100, 0, 1);
    assert_near((double)slice.from / MIB, 8, 0.2);
    assert_near((double)slice.to / MIB, 12, 0.2);
    struct extent sparse = measure(MIB, MIB, 20 * MIB, 50, 0, 1);
    assert_near((double)sparse.to / MIB, 20, 2);
    assert_near(sparse.touched_share, 0.5, 0.12);
}

static void memory_that_is_not_touched_is_no_buffer_despite_errors(void **state)
{
    (void)state;
    int found = 0;
    for (uint32_t seed = 0; seed < 200; seed++) {
        size_t count = footprint_ladder(MIB, MEMORY_BYTES - MIB, 0, seed, strips);
        time_lines(strips, count, 3);
        found += footprint_extent(&classifier, MIB, MEMORY_BYTES - MIB, strips, count).to > 0;
    }
    assert_in_range(found, 0, 10); /* and two of three must agree */
}

static void a_scan_finds_what_no_argument_leads_to(void **state)
{
    (void)state;
    static struct allocations memory;
    allocations_add(&memory, MIB, 20 * MIB, 1);
    allocations_add(&memory, 30 * MIB, 34 * MIB, 1);
    size_t count = footprint_scan(&memory, 1, strips);
    flush_and_mark(count);
    touch(2 * MIB, 10 * MIB, 100);
    touch(40 * MIB, 8 * MIB, 100);
    time_lines(strips, count, 0);
    uint64_t origins[4];
    assert_int_equal(footprint_hidden_origins(&classifier, strips, count,
                                              (const uint64_t[]){2 * MIB}, 1, origins, 4),
                     1);
    assert_in_range(origins[0], 40 * MIB - 32 * KIB, 40 * MIB);
}

static void no_line_lies_outside_its_range(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 2000; seed++) {
        uint64_t address = GIB + chain_random(4, seed, 4096);
        uint64_t bytes = 1 + chain_random(5, seed, (uint64_t)2 << seed % 37);
        size_t count = seed % 2 ? strips_spread(address, bytes, seed, strips, 16)
                                : footprint_ladder(address, bytes, chain_random(6, seed, 2 * bytes),
                                                   seed, strips);
        assert_true(count > 0);
        for (const struct strip *strip = strips; strip < strips + count; strip++)
            for (uint32_t i = 0; i < strip->count; i++)
                assert_in_range(STRIP_LINE(*strip, i), address / LINE * LINE, address + bytes - 1);
    }
}

static void fit(uint64_t errors, struct delay_classifier *fitted, bool separates)
{
    struct strip kept[64], evicted[64];
    model_cache_empty(&cache);
    strips_spread(0, MIB, 1, evicted, 64);
    time_lines(evicted, 64, errors);
    touch(0, MIB, 100);
    strips_spread(0, MIB, 2, kept, 64);
    time_lines(kept, 64, errors);
    assert_int_equal(delay_classifier_fit(kept, evicted, 64, fitted), separates);
}

static void planted_shares_are_found_within_their_intervals(void **state)
{
    (void)state;
    struct delay_classifier fitted;
    int outside = 0;
    fit(20, &fitted, true);
    assert_in_range(fitted.slowest_hit, 90, 115);
    for (uint32_t seed = 0; seed < SEEDS; seed++)
        for (uint64_t percent = 0; percent <= 100; percent += 25) {
            struct strip_tally tally = {0};
            model_cache_empty(&cache);
            touch(8 * MIB, 3 * MIB, percent);
            time_lines(strips, strips_spread(8 * MIB, 3 * MIB, seed, strips, 48), 20);
            strips_tally(&fitted, strips, 48, &tally);
            double error = fabs(strips_share(&fitted, tally) - (double)percent / 100);
            assert_true(error < 0.05);
            outside += error > strips_share_ci95(&fitted, tally);
        }
    assert_in_range(outside, 0, 10);
}

static void controls_that_overlap_give_no_threshold(void **state)
{
    (void)state;
    fit(100, &(struct delay_classifier){0}, false);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_cache, close_cache)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_tensor_in_a_pool_is_found_however_far_it_exceeds_the_cache),
        TEST(one_that_fills_its_allocation_gets_its_size_exactly),
        TEST(so_are_a_slice_and_a_sparse_use),
        TEST(memory_that_is_not_touched_is_no_buffer_despite_errors),
        TEST(a_scan_finds_what_no_argument_leads_to),
        TEST(no_line_lies_outside_its_range),
        TEST(planted_shares_are_found_within_their_intervals),
        TEST(controls_that_overlap_give_no_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
