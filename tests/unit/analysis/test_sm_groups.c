/* The groups of SMs, from made-up times between them. */
#include "analysis/sm_groups.h"

#include "chain.h"
#include "near.h"

#include <math.h>

enum { SMS = 40 };

static double times[SMS * SMS];
static int groups[SMS];

static void set_time(int sm, int other, double time)
{
    times[sm * SMS + other] = times[other * SMS + sm] = time;
}

/* SM n is of group n modulo `group_count`. Each time is up to `scatter` longer, evenly spread. */
static void fill(int group_count, double between, uint64_t scatter)
{
    for (int sm = 0; sm < SMS; sm++)
        for (int other = 0; other <= sm; other++)
            set_time(sm, other,
                     sm == other ? NAN
                                 : (sm % group_count == other % group_count ? 500 : between) +
                                       (double)chain_random(1, (uint64_t)sm * SMS + (uint64_t)other,
                                                            scatter));
}

static void any_number_of_groups_is_found(void **state)
{
    (void)state;
    for (int count = 1; count <= 5; count++) {
        fill(count, 680, 80);
        set_time(0, count, NAN);
        assert_int_equal(sm_groups_of_times(times, SMS, groups), count);
        for (int sm = 0; sm < SMS; sm++)
            assert_int_equal(groups[sm], sm % count);
    }
}

static void a_wide_scatter_or_a_tiny_step_makes_no_groups(void **state)
{
    (void)state;
    fill(2, 560, 200);
    assert_int_equal(sm_groups_of_times(times, SMS, groups), 1);
    fill(2, 510, 1);
    assert_int_equal(sm_groups_of_times(times, SMS, groups), 1);
}

static void a_fast_pair_across_two_groups_leaves_none(void **state)
{
    (void)state;
    fill(2, 680, 20);
    set_time(0, 1, 500);
    assert_int_equal(sm_groups_of_times(times, SMS, groups), 0);
    assert_int_equal(groups[0], NO_SM_GROUP);
}

static void an_sm_with_few_times_leaves_none(void **state)
{
    (void)state;
    fill(2, 680, 20);
    for (int other = 0; other < SMS; other += 2)
        set_time(0, other, NAN);
    set_time(0, 1, NAN);
    assert_int_equal(sm_groups_of_times(times, SMS, groups), 0);
}

static void links_join_through_others(void **state)
{
    (void)state;
    for (int i = 0; i < SMS * SMS; i++)
        times[i] = NAN;
    set_time(1, 9, 240);
    set_time(9, 4, 900);
    set_time(2, 3, 240);
    assert_int_equal(sm_groups_of_links(times, SMS, groups), 2);
    assert_memory_equal(groups, ((int[]){NO_SM_GROUP, 0, 1, 1, 0, NO_SM_GROUP}), 6 * sizeof(int));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_groups_is_found),
        cmocka_unit_test(a_wide_scatter_or_a_tiny_step_makes_no_groups),
        cmocka_unit_test(a_fast_pair_across_two_groups_leaves_none),
        cmocka_unit_test(an_sm_with_few_times_leaves_none),
        cmocka_unit_test(links_join_through_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
