/* The table of allocations, and the buffers that are chosen from it. */
#include "chain.h"
#include "inject/buffers.h"
#include "near.h"

#include <string.h>

static struct allocations all;
static struct uses uses;
static struct tune_space space = {.l2_bytes = 48 * MIB};
static struct buffer_label labels[TUNE_MAX_BUFFERS];

static int start(void **state)
{
    (void)state;
    all.count = all.made = uses.count = 0;
    return 0;
}

static bool accept_all(void *user, const struct allocation *allocation)
{
    (void)user, (void)allocation;
    return true;
}

static void choose(void)
{
    buffers_choose(&all, (struct buffer_filter){accept_all, NULL}, &uses, &space, labels);
}

static void never_holds_memory_that_was_removed(void **state)
{
    (void)state;
    bool is_live[256] = {false};
    for (uint64_t turn = 0; turn < 5000; turn++) {
        uint64_t from = 1 + chain_random(1, turn, 230), count = 1 + chain_random(2, turn, 20);
        bool adds = chain_random(3, turn, 2);
        if (adds)
            allocations_add(&all, from * MIB, count * MIB, (uint32_t)chain_random(4, turn, 2));
        else
            allocations_remove(&all, from * MIB, (from + count) * MIB);
        memset(is_live + from, adds, count);
        for (uint64_t at = 0; at < COUNT_OF(is_live); at++)
            assert_int_equal(allocations_find(&all, at * MIB + turn) != NULL, is_live[at]);
    }
}

static void stays_of_one_size_however_many_are_made(void **state)
{
    (void)state;
    for (uint64_t i = 1; i <= 2 * ALLOCATIONS_MOST; i++)
        allocations_add(&all, i * GIB, 2 * MIB, 1);
    assert_int_equal(all.count, ALLOCATIONS_MOST);
    for (uint64_t i = 1; i <= 2 * USES_MOST; i++)
        uses_add(&uses, (struct use){i * GIB, NULL});
    choose();
    assert_int_equal(space.buffer_count, TUNE_MAX_BUFFERS);
}

static void mappings_are_joined_and_allocations_are_not(void **state)
{
    (void)state;
    for (uint32_t context = 0; context < 2; context++)
        for (uint64_t part = 0; part < 3; part++)
            allocations_add(&all, (1 + context) * GIB + part * 20 * MIB, 20 * MIB, context);
    assert_int_equal(all.count, 4);
    assert_int_equal(allocations_find(&all, GIB)->to, GIB + 60 * MIB);
}

static void a_pool_is_split_at_tensors_but_not_at_views(void **state)
{
    (void)state;
    static const char first[] = "first", second[] = "second";
    allocations_add(&all, 9 * GIB, 512, 1);
    allocations_add(&all, 2 * GIB, 20 * MIB, 1);
    allocations_add(&all, GIB, 32 * MIB, 1);
    uses_add(&uses, (struct use){2 * GIB + 12 * MIB, second});
    uses_add(&uses, (struct use){2 * GIB + 4 * MIB + 10240, first});
    uses_add(&uses, (struct use){2 * GIB + 4 * MIB + 4, second});
    uses_add(&uses, (struct use){2 * GIB + 4 * MIB, second});
    choose();
    static const uint64_t sizes_mib[] = {4, 8, 8, 32}, numbers[] = {2, 2, 2, 3};
    assert_int_equal(space.buffer_count, 4);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(space.buffers[i].bytes, sizes_mib[i] * MIB);
        assert_int_equal(labels[i].allocation, numbers[i]);
    }
    assert_int_equal(labels[2].offset_bytes, 12 * MIB);
    assert_string_equal(labels[1].kernels, "second\nfirst\n");
    assert_int_equal(space.unseen, 1 | 8);
}

static void the_free_rest_of_a_large_pool_is_apart_from_its_last_tensor(void **state)
{
    (void)state;
    allocations_add(&all, GIB, 4 * GIB, 1);
    uses_add(&uses, (struct use){GIB, NULL});
    uses_add(&uses, (struct use){GIB + 10 * MIB, NULL});
    choose();
    assert_int_equal(space.buffers[1].bytes, 10 * MIB);
    assert_int_equal(space.buffers[2].bytes, 4 * GIB - 20 * MIB);
    assert_int_equal(space.unseen, 4);
}

static void of_too_many_those_in_use_are_kept(void **state)
{
    (void)state;
    for (uint64_t i = 1; i <= 100; i++)
        allocations_add(&all, i * GIB, 20 * MIB, 1);
    uses_add(&uses, (struct use){77 * GIB, NULL});
    choose();
    assert_int_equal(space.buffers[TUNE_MAX_BUFFERS - 1].address, 77 * GIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(never_holds_memory_that_was_removed, start),
        cmocka_unit_test_setup(stays_of_one_size_however_many_are_made, start),
        cmocka_unit_test_setup(mappings_are_joined_and_allocations_are_not, start),
        cmocka_unit_test_setup(a_pool_is_split_at_tensors_but_not_at_views, start),
        cmocka_unit_test_setup(the_free_rest_of_a_large_pool_is_apart_from_its_last_tensor, start),
        cmocka_unit_test_setup(of_too_many_those_in_use_are_kept, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
