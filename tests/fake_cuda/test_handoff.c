/* `handoff` finds the times and groups that were built into the stand-in's GPU. */
#include "drive.h"

#include <math.h>
#include <string.h>

enum { PAIRS = FAKE_SMS * (FAKE_SMS - 1) / 2 };

static void assert_json_holds(const char *words)
{
    if (!strstr(scratch_read("rows.json"), words))
        fail_msg("no '%s' in:\n%s", words, scratch_read("rows.json"));
}

static void every_pair_has_a_row_and_the_groups_are_the_partitions(void **state)
{
    (void)state;
    memcpy(machine->gpus->sms, (int[FAKE_SMS]){0, 1, 6, 7}, sizeof machine->gpus->sms);
    static const int pairs[PAIRS][2] = {{0, 1}, {0, 6}, {0, 7}, {1, 6}, {1, 7}, {6, 7}};
    static const int ranks[] = {[0] = 0, [6] = 1, [1] = 2, [7] = 3};
    assert_int_equal(drive("handoff --mode relaxed,release-acquire"), STATUS_OK);
    assert_int_equal(row_count(), 2 * PAIRS);
    for (size_t row = 0; row < row_count(); row++) {
        int sm = pairs[row % PAIRS][0], peer = pairs[row % PAIRS][1];
        double cycles = (sm % 2 == peer % 2 ? NEAR_HANDOFF_CYCLES : FAR_HANDOFF_CYCLES) +
                        (row < PAIRS ? 0 : RELEASE_CYCLES);
        assert_row(row, "sm", sm);
        assert_row(row, "peer_sm", peer);
        assert_row(row, "latency_cycles", cycles);
        assert_row(row, "latency_ns", 1e3 * cycles / FAKE_MHZ);
        assert_row(row, "peer_group", peer % 2);
        assert_row(row, "sm_rank", ranks[sm]);
        assert_string_equal(text_at(row, "status"), "ok");
    }
    assert_int_equal(drive("handoff -o rows.json"), STATUS_OK);
    assert_json_holds("500 cycles within a group of SMs, and 700 between groups");
    assert_json_holds("\"1 7\"");
}

static void one_partition_is_one_group(void **state)
{
    (void)state;
    machine->gpus->has_one_partition = true;
    assert_int_equal(drive("handoff -o rows.json"), STATUS_OK);
    assert_json_holds("A word takes 500 cycles. No group of SMs is clearly faster together.");
}

static void clusters_show_which_sms_can_share_one(void **state)
{
    (void)state;
    assert_int_equal(drive("handoff --memory cluster"), STATUS_OK);
    assert_int_equal(row_count(), 3);
    for (size_t row = 0; row < row_count(); row++) {
        assert_row(row, "latency_cycles", CLUSTER_HANDOFF_CYCLES);
        assert_row(row, "peer_sm", row ? 2 : 1);
        assert_row(row, "peer_group", 0);
    }
    machine->gpus->profile.capability = 89;
    assert_refused("handoff --memory device,cluster", STATUS_DEVICE, "compute capability 9.0");
    assert_refused("handoff --memory host", STATUS_USAGE, "cluster");
    assert_refused("handoff --device cpu", STATUS_DEVICE, "needs a GPU");
}

static void scattered_times_take_more_samples_and_at_last_are_noisy(void **state)
{
    (void)state;
    machine->gpus->handoff_scatter_cycles = 12;
    assert_int_equal(drive("handoff"), STATUS_OK);
    assert_true(number_at(1, "samples") > number_at(0, "samples"));
    assert_in_range(100 * number_at(1, "ci95_pct"), 85, 100);
    machine->gpus->handoff_scatter_cycles = 100;
    assert_int_equal(drive("handoff"), STATUS_OK);
    assert_said("noisy: 6 of 6 rows");
}

static void assert_all_disturbed(const char *cause)
{
    assert_int_equal(drive("handoff --memory device,cluster"), STATUS_UNTRUSTED);
    assert_int_equal(row_count(), 2 * PAIRS);
    for (size_t row = 0; row < row_count(); row++)
        assert_true(isnan(number_at(row, "latency_cycles")) && isnan(number_at(row, "sm_group")));
    assert_said(cause);
}

static void nothing_is_measured_on_a_gpu_that_is_shared(void **state)
{
    (void)state;
    machine->gpus->slice_ns = 2000000;
    assert_all_disturbed("another process");
    machine->gpus->slice_ns = 0;
    machine->gpus->runs_blocks_in_turn = true;
    assert_all_disturbed("gave up waiting for a partner");
    machine->gpus->runs_blocks_in_turn = false;
    machine->gpus->outside_to_ns = UINT64_MAX;
    assert_all_disturbed("outside traffic");
    machine->gpus->burst_period_ns = 7000000;
    assert_all_disturbed("outside traffic");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(every_pair_has_a_row_and_the_groups_are_the_partitions),
        DRIVE_TEST(one_partition_is_one_group),
        DRIVE_TEST(clusters_show_which_sms_can_share_one),
        DRIVE_TEST(scattered_times_take_more_samples_and_at_last_are_noisy),
        DRIVE_TEST(nothing_is_measured_on_a_gpu_that_is_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
