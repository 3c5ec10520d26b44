#include "chain.h"

#include "near.h"

#include <stdlib.h>
#include <string.h>

static struct chain build(enum pattern pattern, uint64_t seed, uint64_t nodes)
{
    struct chain chain = {.stride_bytes = 128, .pattern = pattern, .seed = seed};
    assert_true(chain_resize(&chain, nodes));
    return chain;
}

/* Follows links as a device would, and returns the hops until it is back at node 0. */
static uint64_t cycle_length(const struct chain *chain)
{
    uint32_t *next = malloc(chain->slots * sizeof *next);
    assert_non_null(next);
    memset(next, 0xff, chain->slots * sizeof *next);
    for (uint64_t position = 0; position < chain->nodes; position++) {
        uint32_t node = chain_node(chain, position);
        assert_true(node < chain->slots && next[node] == UINT32_MAX);
        next[node] = chain_node(chain, position + 1);
    }
    uint64_t hops = 1;
    for (uint32_t node = next[0]; node != 0; node = next[node], hops++)
        assert_true(node < chain->slots);
    free(next);
    return hops;
}

static void assert_as_if_new(const struct chain *chain)
{
    struct chain fresh = build(chain->pattern, chain->seed, chain->nodes);
    assert_int_equal(chain->slots, fresh.slots);
    assert_memory_equal(chain->order, fresh.order, fresh.nodes * sizeof *fresh.order);
    chain_free(&fresh);
}

static void any_size_is_one_cycle_over_every_node(void **state)
{
    (void)state;
    for (uint64_t trial = 0; trial < 400; trial++) {
        uint64_t nodes = trial < 300 ? 1 + trial / 2 : 1 + chain_random(1, trial, 70000);
        struct chain chain = build(trial % 2 ? PATTERN_RANDOM : PATTERN_SEQUENTIAL, trial, nodes);
        assert_int_equal(chain.slots, nodes);
        assert_int_equal(cycle_length(&chain), nodes);
        chain_free(&chain);
    }
}

static void a_sequential_chain_counts_up(void **state)
{
    (void)state;
    struct chain chain = build(PATTERN_SEQUENTIAL, 7, 100);
    for (uint64_t position = 0; position < 250; position++)
        assert_int_equal(chain_node(&chain, position), position % 100);
    chain_free(&chain);
}

static void growing_and_shrinking_equal_building_afresh(void **state)
{
    (void)state;
    for (enum pattern pattern = PATTERN_RANDOM; pattern <= PATTERN_SEQUENTIAL; pattern++) {
        struct chain chain = build(pattern, 3, 2);
        for (uint64_t step = 0; step < 100; step++) {
            uint64_t nodes = step < 50 ? chain.nodes + step : 2 + chain_random(2, step, 5000);
            assert_true(chain_resize(&chain, nodes));
            assert_int_equal(chain.nodes, nodes);
            assert_as_if_new(&chain);
        }
        chain_free(&chain);
    }
}

static void neighbouring_seeds_give_unrelated_chains(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct chain one = build(PATTERN_RANDOM, seed, 1000);
        struct chain other = build(PATTERN_RANDOM, seed + 1, 1000);
        unsigned same = 0;
        for (size_t i = 0; i < one.nodes; i++)
            same += one.order[i] == other.order[i];
        assert_in_range(same, 0, 6); /* 1 on average */
        chain_free(&one);
        chain_free(&other);
    }
}

static void every_order_is_about_as_likely(void **state)
{
    (void)state;
    enum { ORDERS = 24, EACH = 1000 };
    unsigned seen[256] = {0};
    for (unsigned seed = 0; seed < ORDERS * EACH; seed++) {
        struct chain chain = build(PATTERN_RANDOM, seed, 4);
        seen[chain.order[0] | chain.order[1] << 2 | chain.order[2] << 4 | chain.order[3] << 6]++;
        chain_free(&chain);
    }
    unsigned orders = 0;
    double chi_squared = 0;
    for (size_t i = 0; i < 256; i++) {
        orders += seen[i] > 0;
        chi_squared += seen[i] > 0 ? pow((double)seen[i] - EACH, 2) / EACH : 0;
    }
    assert_int_equal(orders, ORDERS);
    assert_true(chi_squared < 49.7); /* the 99.9% point */
}

static void hops_are_as_long_as_between_random_nodes(void **state)
{
    (void)state;
    struct chain chain = build(PATTERN_RANDOM, 1, 100000);
    double sum = 0;
    for (uint64_t i = 0; i < chain.nodes; i++)
        sum += fabs((double)chain_node(&chain, i + 1) - chain_node(&chain, i));
    assert_near(sum / 1e10, 1.0 / 3, 0.003);
    chain_free(&chain);
}

static void a_copy_wraps_as_often_as_it_must(void **state)
{
    (void)state;
    struct chain chain = build(PATTERN_RANDOM, 1, 7);
    uint32_t nodes[CHAIN_WIDTH];
    chain_copy(&chain, UINT64_C(1) << 40, CHAIN_WIDTH, nodes);
    for (uint64_t i = 0; i < CHAIN_WIDTH; i++)
        assert_int_equal(nodes[i], chain.order[(2 + i) % 7]);
    chain_free(&chain);
}

static void a_shuffle_visits_half_of_the_array_on_average(void **state)
{
    (void)state;
    double visited = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct chain chain = {.seed = seed};
        assert_true(chain_from_shuffle(&chain, 1000));
        assert_int_equal(chain.slots, 1000);
        assert_int_equal(cycle_length(&chain), chain.nodes);
        visited += (double)chain.nodes / 1000;
        assert_true(chain_resize(&chain, 1000));
        assert_as_if_new(&chain);
        chain_free(&chain);
    }
    assert_near(visited / 500, 0.5, 0.04);
}

static void ahead_links_need_both_in_one_sector(void **state)
{
    (void)state;
    for (uint64_t stride_bytes = 8; stride_bytes <= 256; stride_bytes += 8) {
        bool fit = stride_bytes >= 16;
        for (uint64_t node = 0; node < 4; node++)
            fit &= node * stride_bytes % 32 + 16 <= 32;
        assert_int_equal(chain_has_ahead_links(&(struct chain){.stride_bytes = stride_bytes}), fit);
    }
}

static void a_borrowed_room_holds_the_same_order_until_it_is_outgrown(void **state)
{
    (void)state;
    uint32_t room[100];
    struct chain own = {.stride_bytes = 128, .seed = 3};
    struct chain borrower = own;
    assert_true(chain_resize(&borrower, 30));
    chain_borrow(&borrower, room, 100);
    for (uint64_t nodes = 99; nodes <= 101; nodes++) {
        assert_true(chain_resize(&own, nodes) && chain_resize(&borrower, nodes));
        assert_memory_equal(borrower.order, own.order, nodes * sizeof *own.order);
        assert_int_equal(borrower.order == room, nodes <= 100);
    }
    chain_free(&own);
    chain_free(&borrower);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_size_is_one_cycle_over_every_node),
        cmocka_unit_test(a_sequential_chain_counts_up),
        cmocka_unit_test(growing_and_shrinking_equal_building_afresh),
        cmocka_unit_test(a_borrowed_room_holds_the_same_order_until_it_is_outgrown),
        cmocka_unit_test(neighbouring_seeds_give_unrelated_chains),
        cmocka_unit_test(every_order_is_about_as_likely),
        cmocka_unit_test(hops_are_as_long_as_between_random_nodes),
        cmocka_unit_test(a_copy_wraps_as_often_as_it_must),
        cmocka_unit_test(a_shuffle_visits_half_of_the_array_on_average),
        cmocka_unit_test(ahead_links_need_both_in_one_sector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
