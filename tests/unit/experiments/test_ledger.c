/* Joining the stretches behind a launch's arguments into buffers. */
#include "experiments/profile/ledger.h"

#include "base/units.h"
#include "near.h"

#include <string.h>

#define BASE ((uint64_t)0x7f00 << 32)

static struct ledger ledger;
static struct picture picture;

/* Its word is its place in the list. */
struct stretch {
    uint64_t start, bytes, room;
};

static void draw(const struct stretch *stretches, size_t count)
{
    struct ledger_part parts[LEDGER_MOST_PARTS];
    memset(&ledger, 0, sizeof ledger);
    ledger_begin_step(&ledger);
    struct ledger_entry *entry = ledger_enter(&ledger, WORK_KERNEL, "k", (unsigned[]){1, 1, 1});
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct ledger_part){(int)i, BASE + stretches[i].start, stretches[i].room,
                                        .extents = {{0, stretches[i].bytes, 1}}};
    ledger_set_parts(entry, parts, count);
    ledger_count_extents(entry);
    ledger_add_time(entry, TIMING_IN_STEP, 1000);
    ledger.counted_steps = 1;
    ledger_draw(&ledger, &(struct ledger_controls){0}, &picture);
}

/* A plan knows a buffer by that word, and a pool may put a small output just before it. */
static void a_buffer_keeps_its_word_whatever_lies_before_it(void **state)
{
    (void)state;
    for (uint64_t gap = 0; gap <= 8 * KIB; gap += 8 * KIB) {
        draw((struct stretch[]){{16 * KIB, 32 * MIB, GIB}, {8 * KIB - gap, 8 * KIB, GIB}}, 2);
        const struct picture_use *large = &picture.uses[picture.use_count - 1];
        assert_int_equal(picture.use_count, gap ? 2 : 1);
        assert_int_equal(large->word, 0);
        assert_int_equal(large->address, BASE + 16 * KIB + (uint64_t)large->word_offset);
    }
}

static void shifted_views_are_one_buffer_from_the_first_ones_start(void **state)
{
    (void)state;
    draw((struct stretch[]){{0, 10 * KIB, GIB}, {10 * KIB, 10 * KIB, GIB}, {20 * KIB, MIB, GIB}},
         3);
    assert_int_equal(picture.use_count, 1);
    assert_int_equal(picture.uses[0].address, BASE);
    assert_int_equal(picture.uses[0].bytes, MIB + 20 * KIB);
    assert_int_equal(picture.uses[0].word, 2);
    assert_true(picture.uses[0].word_offset == -20 * (int64_t)KIB);
}

/* A plan's sizes must match within 5%, with such a neighbour or without. */
static void a_neighbour_that_would_spoil_a_plan_stays_apart(void **state)
{
    (void)state;
    draw((struct stretch[]){{0, 2 * MIB, GIB}, {2 * MIB, 39 * MIB, GIB}}, 2);
    assert_int_equal(picture.use_count, 2);
    assert_int_equal(picture.uses[1].bytes, 39 * MIB);
}

static void allocations_that_touch_stay_apart(void **state)
{
    (void)state;
    draw((struct stretch[]){{0, 2 * MIB, 2 * MIB}, {2 * MIB, 64 * MIB, 64 * MIB}}, 2);
    assert_int_equal(picture.use_count, 2);
    assert_int_equal(picture.uses[0].bytes, 2 * MIB);
    assert_int_equal(picture.uses[1].bytes, 64 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_keeps_its_word_whatever_lies_before_it),
        cmocka_unit_test(shifted_views_are_one_buffer_from_the_first_ones_start),
        cmocka_unit_test(a_neighbour_that_would_spoil_a_plan_stays_apart),
        cmocka_unit_test(allocations_that_touch_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
