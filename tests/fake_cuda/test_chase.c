/* What the host makes of a chase: its timings, its SM, and the signs that it cannot be trusted. */
#include "drive.h"

#include <math.h>
#include <string.h>

#define THREE_SIZES "sweep --mode cg --ws 4K,8K,16K"

static void trouble_at(int bytes, enum trouble trouble, uint32_t times)
{
    machine->gpus[0].trouble = trouble;
    machine->gpus[0].trouble_nodes = (uint32_t)bytes / GPU_LINE_BYTES;
    machine->gpus[0].trouble_times = times;
}

static void both_methods_find_each_level(void **state)
{
    (void)state;
    static const char *const methods[] = {"", " --exact"};
    static const int cycles[] = {L1_CYCLES, L2_CYCLES,   L2_CYCLES,
                                 L2_CYCLES, DRAM_CYCLES, DRAM_CYCLES};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        assert_int_equal(drive("sweep --ws 16K,192K,4M%s", methods[i]), STATUS_OK);
        assert_int_equal(row_count(), COUNT_OF(cycles));
        for (size_t row = 0; row < COUNT_OF(cycles); row++) {
            assert_string_equal(text_at(row, "mode"), row % 2 ? "cg" : "ca");
            assert_string_equal(text_at(row, "status"), "ok");
            assert_row(row, "latency_cycles", cycles[row]);
            assert_row(row, "latency_ns", 1e3 * cycles[row] / FAKE_MHZ);
            assert_row(row, "clock_mhz", FAKE_MHZ);
        }
    }
}

/* The last chain fills its room, and is placed in two launches. A wrong link would end a
 * chase on the wrong node, which is an error. */
static void a_long_sweep_places_its_chains_from_pinned_memory(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep --mode cg --stride 16 --steps 4 --ws 32K:9M"), STATUS_OK);
    assert_true(row_count() >= 32);
    assert_row(0, "latency_cycles", L2_CYCLES);
    assert_row(row_count() - 1, "nodes", 9 * 1024 * 1024 / 16.0);
}

static void a_chain_long_enough_for_the_most_width_is_walked_right(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep --ws 17M"), STATUS_OK);
    assert_row(0, "latency_cycles", DRAM_CYCLES);
    assert_row(1, "latency_cycles", DRAM_CYCLES);
    assert_row(1, "hops", 4096);
}

static void a_chain_too_long_for_one_launch_or_too_dense_to_go_wide_is_whole(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep --mode cg --ws 5M --stride 8 --pattern sequential"), STATUS_OK);
    assert_near(0, "latency_cycles", L2_CYCLES + (DRAM_CYCLES - L2_CYCLES) / 16.0, 0.01);
}

static void single_loads_have_the_timer_taken_off(void **state)
{
    (void)state;
    assert_int_equal(drive("hist --ws 8K,128K,1M"), STATUS_OK);
    assert_int_equal(row_count(), 3);
    assert_row(0, "latency_cycles", L1_CYCLES);
    assert_row(1, "latency_cycles", L2_CYCLES);
    assert_row(2, "latency_cycles", DRAM_CYCLES);
    assert_row(2, "timer_cycles", TIMER_CYCLES);
}

static void traffic_runs_beside_the_chase_and_is_counted(void **state)
{
    (void)state;
    const double read_gb_s = (FAKE_SMS - 1) * 32.0 * 2048 / FASTEST_TURN_CYCLES * FAKE_MHZ / 1e3;
    assert_int_equal(drive("load --ws 16K --traffic read,copy --sm 2"), STATUS_OK);
    size_t last = row_count() - 1;
    assert_row(0, "bandwidth_gb_s", 0);
    assert_row(0, "latency_cycles", L2_CYCLES);
    assert_near(0, "copy_gb_s", FAKE_COPY_GB_S, 0.05 * FAKE_COPY_GB_S);
    assert_near(last / 2, "bandwidth_gb_s", read_gb_s, 1);
    assert_near(last, "bandwidth_gb_s", 2 * read_gb_s, 1);
    assert_row(last, "latency_cycles", L2_CYCLES + SATURATION_CYCLES);
    for (size_t row = 0; row < last / 2; row++)
        assert_true(number_at(row, "bandwidth_gb_s") < number_at(row + 1, "bandwidth_gb_s"));
}

static void sm_ids_need_not_be_contiguous(void **state)
{
    (void)state;
    static const int ids[FAKE_SMS] = {9, 3, 130, 4};
    memcpy(machine->gpus[0].sms, ids, sizeof ids);
    assert_int_equal(drive("sweep --ws 4K"), STATUS_OK);
    assert_row(0, "sm", 3);
    assert_int_equal(drive("sweep --ws 4K --sm 130"), STATUS_OK);
    assert_row(0, "sm", 130);
    assert_row(0, "sm_count", FAKE_SMS);
    assert_refused("sweep --sm 5", STATUS_DEVICE, "no SM 5; its 4 SMs have ids from 3 to 130");
    assert_refused("sweep --sm 0", STATUS_DEVICE, "no SM 0");
    assert_refused("sweep --sm 131", STATUS_DEVICE, "no SM 131");
}

static void a_mode_that_the_gpu_lacks_is_refused(void **state)
{
    (void)state;
    machine->gpus[0].profile.capability = 75;
    assert_refused("sweep --mode cg,evict-last", STATUS_DEVICE, "needs compute capability 8.0");
    assert_refused("sweep --evict 1M --evict-mode evict-first", STATUS_DEVICE, "mode evict-first");
}

static void a_watchdog_refuses_only_a_long_exact_chase(void **state)
{
    (void)state;
    machine->gpus[0].has_watchdog = true;
    assert_refused("sweep --ws 4K,32M --exact", STATUS_DEVICE,
                   "watchdog would kill --exact at 32 MiB");
    assert_int_equal(drive("sweep --ws 4K --exact"), STATUS_OK);
    assert_int_equal(drive("sweep --ws 32M --mode cg"), STATUS_OK);
}

static void a_chase_that_goes_wrong_gives_no_number(void **state)
{
    (void)state;
    for (enum trouble trouble = TROUBLE_WRONG_LINK; trouble <= TROUBLE_WRONG_WIDE_LINK; trouble++) {
        trouble_at(8 << 10, trouble, 1);
        assert_int_equal(drive(THREE_SIZES " --persist"), STATUS_FAILED);
        assert_true(error_holds("ended on the wrong node"));
        assert_int_equal(row_count(), 1);
    }
    trouble_at(4 << 10, TROUBLE_SM_TAKEN, UINT32_MAX);
    assert_refused(THREE_SIZES, STATUS_DEVICE, "no block would run on SM 0");
}

static void passing_trouble_is_retried(void **state)
{
    (void)state;
    for (enum trouble trouble = TROUBLE_STALL; trouble <= TROUBLE_SM_TAKEN; trouble++) {
        trouble_at(4 << 10, trouble, 3);
        assert_int_equal(drive(THREE_SIZES), STATUS_OK);
        assert_int_equal(machine->gpus[0].trouble_times, 0);
        assert_string_equal(scratch_read("err"), "");
        assert_row(0, "latency_cycles", L2_CYCLES);
    }
}

static void lasting_trouble_marks_its_rows_and_if_they_are_most_the_run(void **state)
{
    (void)state;
    for (enum trouble trouble = TROUBLE_STALL; trouble <= TROUBLE_NEW_SM; trouble++) {
        trouble_at(8 << 10, trouble, UINT32_MAX);
        assert_int_equal(drive(THREE_SIZES), STATUS_OK);
        assert_said("warning: disturbed: 1 of 3 rows");
        assert_string_equal(text_at(1, "status"), "disturbed");
        assert_row(1, "latency_cycles", NAN);
        assert_string_equal(text_at(2, "status"), "ok");
        assert_int_equal(drive("sweep --ws 8K"), STATUS_UNTRUSTED);
        assert_int_equal(drive("hist --ws 8K"), STATUS_UNTRUSTED);
        assert_int_equal(drive("load --ws 8K"), STATUS_UNTRUSTED);
    }
    machine->gpu_count = 3;
    assert_int_equal(drive("sweep --ws 8K --device all"),
                     STATUS_UNTRUSTED); /* for one GPU of three */
    trouble_at(512 << 10, TROUBLE_STALL, UINT32_MAX);
    assert_int_equal(drive("explain hit-ratio"), STATUS_OK);
    assert_said("warning: disturbed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(both_methods_find_each_level),
        DRIVE_TEST(a_long_sweep_places_its_chains_from_pinned_memory),
        DRIVE_TEST(a_chain_long_enough_for_the_most_width_is_walked_right),
        DRIVE_TEST(a_chain_too_long_for_one_launch_or_too_dense_to_go_wide_is_whole),
        DRIVE_TEST(single_loads_have_the_timer_taken_off),
        DRIVE_TEST(traffic_runs_beside_the_chase_and_is_counted),
        DRIVE_TEST(sm_ids_need_not_be_contiguous),
        DRIVE_TEST(a_mode_that_the_gpu_lacks_is_refused),
        DRIVE_TEST(a_watchdog_refuses_only_a_long_exact_chase),
        DRIVE_TEST(a_chase_that_goes_wrong_gives_no_number),
        DRIVE_TEST(passing_trouble_is_retried),
        DRIVE_TEST(lasting_trouble_marks_its_rows_and_if_they_are_most_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
