/* `bandwidth` finds what was built into the stand-in's GPU, and withholds what was disturbed. */
#include "drive.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

/* An L2 that is well above L1, so that some working sets are of it alone. */
static void use_larger_l2(void)
{
    struct profile profile = machine->gpus->profile;
    profile.l2_bytes = 3 * MIB;
    machine_use(profile, 1);
}

static size_t row_of(const char *series, const char *level, const char *word, double bytes)
{
    bool is_pass = strcmp(series, "working-set") == 0;
    for (size_t row = 0; row < row_count(); row++)
        if (!strcmp(text_at(row, "series"), series) && !strcmp(text_at(row, "level"), level) &&
            !strcmp(text_at(row, is_pass ? "traffic" : "mode"), word) &&
            number_at(row, is_pass ? "ws_bytes" : "in_flight_bytes") == bytes)
            return row;
    fail_msg("no row of %s, %s and %s at %.0f", series, level, word, bytes);
    return 0;
}

static void assert_gb_s(size_t row, double gb_s)
{
    assert_near(row, "bandwidth_gb_s", gb_s, 0.06);
    assert_string_equal(text_at(row, "status"), "ok");
}

static void the_passes_find_each_level(void **state)
{
    (void)state;
    use_larger_l2();
    assert_int_equal(drive("bandwidth --ws 16K,120K,1M,2M,32M"), STATUS_OK);
    assert_int_equal(row_count(), 15);
    assert_gb_s(row_of("working-set", "L1", "read", 16 * KIB), FAKE_L1_GB_S);
    assert_gb_s(row_of("working-set", "", "write", 16 * KIB), FAKE_WRITE_SHARE * FAKE_L2_GB_S);
    assert_gb_s(row_of("working-set", "", "read", 120 * KIB), FAKE_L2_GB_S);
    assert_gb_s(row_of("working-set", "L2", "copy", MIB), FAKE_COPY_SHARE * FAKE_L2_GB_S);
    assert_gb_s(row_of("working-set", "", "read", 2 * MIB), FAKE_L2_GB_S);
    assert_gb_s(row_of("working-set", "DRAM", "copy", 32 * MIB), FAKE_COPY_SHARE * FAKE_DRAM_GB_S);
}

/* A third of this L2 is only a few times L1, as on Orin. */
static void a_small_l2_has_its_figure_and_no_hits_in_l1(void **state)
{
    (void)state;
    struct profile profile = machine->gpus->profile;
    profile.l2_bytes = MIB;
    machine_use(profile, 1);
    assert_int_equal(drive("bandwidth --ws 96K,256K --traffic read"), STATUS_OK);
    assert_gb_s(row_of("working-set", "", "read", FAKE_L1_BYTES), FAKE_L1_GB_S);
    assert_gb_s(row_of("working-set", "L2", "read", 256 * KIB), FAKE_L2_GB_S);
}

/* Without a flush before each launch, the set in DRAM would give L2's figures. */
static void the_chains_follow_littles_law_from_each_level(void **state)
{
    (void)state;
    use_larger_l2();
    assert_int_equal(drive("bandwidth --in-flight 4K,33K"), STATUS_OK);
    const double per_cycle = 4.0 * KIB * FAKE_SMS * FAKE_MHZ / 1e3;
    assert_gb_s(row_of("in-flight", "L2", "cg", 4 * KIB), per_cycle / L2_CYCLES);
    size_t row = row_of("in-flight", "DRAM", "bulk", 4 * KIB);
    assert_gb_s(row, per_cycle / (DRAM_CYCLES + BULK_FLOW_CYCLES));
    assert_near(row, "latency_cycles", DRAM_CYCLES + BULK_FLOW_CYCLES, 0.01);
    assert_gb_s(row_of("in-flight", "DRAM", "cp-async-cg", 32 * KIB), FAKE_DRAM_GB_S);
    /* The most that fits: all of a block's registers, but less than its shared memory. */
    assert_gb_s(row_of("one-sm", "L2", "cg", 128 * KIB), FAKE_SM_GB_S);
    assert_row(row_of("one-sm", "L2", "bulk", FAKE_SHARED_BYTES - 4 * KIB), "sms", 1);
}

/* 95% of 160 GB/s for 320 ns is 11.9 KiB on each of four SMs, and 13.4 KiB for 360 ns. */
static void it_ends_with_the_answer(void **state)
{
    (void)state;
    use_larger_l2();
    assert_int_equal(drive("bandwidth -o rows.json"), STATUS_OK);
    const char *json = scratch_read("rows.json");
    assert_non_null(strstr(json,
                           "Keep 16 KiB in flight per SM for 95% of the peak from DRAM (12 KiB "
                           "with loads, 12 KiB with cp.async). The fastest mode peaks at 160"));
    assert_non_null(strstr(json, "One SM alone gets up to 250 GB/s from L2 and 160 GB/s from"));
    assert_null(strstr(json, "still rising"));
    assert_null(strstr(json, "More can be slower"));
    assert_non_null(strstr(json, "83% of the 192 GB/s that a bus of 512 bits allows at 1500 MHz"));
}

/* In the small L2, 16 KiB on each SM is all that fits, and there a bulk hop's extra time shows. */
static void a_mode_that_stays_far_below_the_peak_is_named(void **state)
{
    (void)state;
    assert_int_equal(drive("bandwidth --mode cg,bulk -o rows.json"), STATUS_OK);
    assert_non_null(
        strstr(scratch_read("rows.json"), "With bulk copies the most is 77% of that peak."));
}

static void a_curve_that_never_levels_off_says_so(void **state)
{
    (void)state;
    assert_int_equal(drive("bandwidth --mode cg -o rows.json"), STATUS_OK);
    assert_non_null(strstr(scratch_read("rows.json"), "468 GB/s. Bandwidth was still rising"));
}

static void more_in_flight_that_is_slower_is_named(void **state)
{
    (void)state;
    machine->gpus->slow_in_flight_bytes = 32 * KIB;
    assert_int_equal(drive("bandwidth --mode bulk -o rows.json"), STATUS_OK);
    assert_non_null(
        strstr(scratch_read("rows.json"), "with bulk copies, 32 KiB gives only 80 GB/s"));
}

static void a_coarse_list_says_that_less_may_do(void **state)
{
    (void)state;
    assert_int_equal(drive("bandwidth --in-flight 4K --mode cg -o rows.json"), STATUS_OK);
    assert_non_null(strstr(scratch_read("rows.json"), "Keep 128 KiB in flight"));
    assert_non_null(
        strstr(scratch_read("rows.json"), "nothing between 4 KiB and 128 KiB was tried"));
}

static void a_peak_above_the_drivers_figures_gets_no_share(void **state)
{
    (void)state;
    machine->gpus->memory_clock_mhz = 1000;
    assert_int_equal(drive("bandwidth --mode cg -o rows.json"), STATUS_OK);
    assert_non_null(strstr(scratch_read("rows.json"), "not given as a share"));
    assert_null(strstr(scratch_read("rows.json"), "DRAM's peak is"));
}

static void a_missing_instruction_is_skipped_or_refused_with_the_reason(void **state)
{
    (void)state;
    machine->gpus->profile.capability = 86;
    assert_refused("bandwidth --mode cg,bulk", STATUS_DEVICE, "needs compute capability 9.0");
    assert_int_equal(drive("bandwidth --in-flight 8K -o rows.json"), STATUS_OK);
    assert_non_null(strstr(scratch_read("rows.json"), "Skipped bulk copies: mode bulk needs"));
    machine->gpus->code_capability = 75;
    assert_refused("bandwidth --mode cp-async-cg", STATUS_DEVICE, "ARCHITECTURES=86");
}

static void bad_sizes_are_refused(void **state)
{
    (void)state;
    assert_refused("bandwidth --ws 4K", STATUS_USAGE, "--ws 4 KiB is out of range; ask for 8 KiB");
    assert_refused("bandwidth --in-flight 8K:1M", STATUS_USAGE, "1 MiB is out of range");
    assert_refused("bandwidth --mode ca", STATUS_USAGE, "cp-async-cg");
    assert_refused("bandwidth --ws 1G", STATUS_DEVICE, "has room for");
    assert_refused("bandwidth --device cpu", STATUS_DEVICE, "needs a GPU");
}

static void a_stalled_curve_costs_its_level_the_answer(void **state)
{
    (void)state;
    machine->gpus->stalled_flow = FLOW_BULK + 1;
    assert_int_equal(drive("bandwidth --in-flight 8K:32K -o rows.json"), STATUS_OK);
    const char *json = scratch_read("rows.json");
    assert_non_null(strstr(json, "in flight from DRAM are inconclusive"));
    assert_non_null(strstr(json, "of the peak from L2"));
    assert_null(strstr(json, "DRAM's peak is"));
}

static void assert_all_disturbed(const char *cause)
{
    assert_int_equal(drive("bandwidth --ws 64K,8M"), STATUS_UNTRUSTED);
    for (size_t row = 0; row < row_count(); row++)
        assert_true(isnan(number_at(row, "bandwidth_gb_s")));
    assert_said(cause);
}

static void nothing_is_measured_on_a_gpu_that_is_shared(void **state)
{
    (void)state;
    machine->gpus->slice_ns = 2000000;
    assert_all_disturbed("another process");
    machine->gpus->slice_ns = 0;
    machine->gpus->runs_blocks_in_turn = true;
    assert_all_disturbed("disturbed: 6 of 6 rows");
    machine->gpus->runs_blocks_in_turn = false;
    machine->gpus->outside_to_ns = UINT64_MAX;
    assert_all_disturbed("outside traffic");
    machine->gpus->burst_period_ns = 7000000;
    assert_all_disturbed("outside traffic");
}

static uint64_t now_ns(void)
{
    return machine->cycles * 1000 / FAKE_MHZ;
}

/* Bursts of two and of four launches come at each moment of the row in turn. */
static void a_lone_burst_stays_within_the_interval(void **state)
{
    (void)state;
    const char *line = "bandwidth --ws 2M --traffic read --precision 5";
    uint64_t start_ns = now_ns();
    assert_int_equal(drive("%s", line), STATUS_OK);
    uint64_t run_ns = now_ns() - start_ns;
    size_t unseen = 0;
    for (uint64_t i = 0; i < 32; i++) {
        machine->gpus->outside_from_ns = now_ns() + run_ns - i / 2 * 100000;
        machine->gpus->outside_to_ns = machine->gpus->outside_from_ns + (i % 2 ? 500000 : 900000);
        assert_int_equal(drive("%s", line), STATUS_OK);
        assert_near(0, "bandwidth_gb_s", FAKE_DRAM_GB_S,
                    FAKE_DRAM_GB_S * number_at(0, "ci95_pct") / 100 + 0.06);
        unseen += number_at(0, "bandwidth_gb_s") < 0.995 * FAKE_DRAM_GB_S;
    }
    assert_true(unseen > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(the_passes_find_each_level),
        DRIVE_TEST(a_small_l2_has_its_figure_and_no_hits_in_l1),
        DRIVE_TEST(the_chains_follow_littles_law_from_each_level),
        DRIVE_TEST(it_ends_with_the_answer),
        DRIVE_TEST(a_mode_that_stays_far_below_the_peak_is_named),
        DRIVE_TEST(a_curve_that_never_levels_off_says_so),
        DRIVE_TEST(more_in_flight_that_is_slower_is_named),
        DRIVE_TEST(a_coarse_list_says_that_less_may_do),
        DRIVE_TEST(a_peak_above_the_drivers_figures_gets_no_share),
        DRIVE_TEST(a_missing_instruction_is_skipped_or_refused_with_the_reason),
        DRIVE_TEST(bad_sizes_are_refused),
        DRIVE_TEST(a_stalled_curve_costs_its_level_the_answer),
        DRIVE_TEST(nothing_is_measured_on_a_gpu_that_is_shared),
        DRIVE_TEST(a_lone_burst_stays_within_the_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
