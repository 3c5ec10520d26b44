/* Every command on GPUs and hosts that the project cannot run on. This tests the program's logic
 * there; none of it is a measurement. */
#include "drive.h"

#include "base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From NVIDIA's data sheets and the Programming Guide. Under full traffic a hop waits for about
 * half of the 64 KiB that each SM has in flight. */
#define SATURATION(sms, gb_s) ((sms)*32768 / (gb_s) * (FAKE_MHZ / 1000))
static const struct profile t4 = {
    "T4", 75, 1024, 4 * MIB, 16 * GIB, 320, SATURATION(40, 320), .tick_ns = 1024};
static const struct profile a40 = {
    "A40", 86, 1536, 6 * MIB, 48 * GIB, 696, SATURATION(84, 696), .tick_ns = 1024};
static const struct profile l4 = {
    "L4", 89, 1536, 48 * MIB, 24 * GIB, 300, SATURATION(58, 300), .tick_ns = 1024};
static const struct profile rtx5090 = {
    "RTX 5090", 120, 1536, 96 * MIB, 32 * GIB, 1792, SATURATION(170, 1792), .tick_ns = 32};

static struct profile slow_host(void)
{
    struct profile profile = a40;
    profile.launch_ns = 400000;
    profile.wake_ns = 5000000;
    profile.holds_launches_back = true;
    return profile;
}

static size_t count_rows(const char *column, const char *text)
{
    size_t count = 0;
    for (size_t row = 0; row < row_count(); row++)
        count += strcmp(text_at(row, column), text) == 0;
    return count;
}

static void run_undisturbed(const char *line)
{
    if (drive("%s", line) != STATUS_OK || row_count() == 0 ||
        count_rows("status", "disturbed") > 0 || strstr(scratch_read("err"), "unwatched"))
        fail_msg("%s on %s:\n%s", line, machine->gpus->profile.name, scratch_read("err"));
}

static void read_section(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "report/%s.csv", name);
    read_rows_of(path);
    if (count_rows("status", "disturbed") > 0)
        fail_msg("%s on %s is disturbed", name, machine->gpus->profile.name);
}

/* A report runs every measuring command but persist. */
static void run_every_command(struct profile profile, uint64_t shrink)
{
    machine_use(profile, shrink);
    run_undisturbed("devices");
    run_undisturbed("sweep --ws 16K,256K,4M --mode ca");
    assert_row(0, "latency_cycles", L1_CYCLES);
    assert_row(1, "latency_cycles", L2_CYCLES);
    assert_row(2, "latency_cycles", DRAM_CYCLES);
    assert_near(2, "latency_ns", 1e3 * DRAM_CYCLES / FAKE_MHZ, 0.1);
    assert_int_equal(drive("report -o report"), STATUS_OK);
    assert_null(strstr(scratch_read("err"), "unwatched"));
    read_section("sweep");
    read_section("hist");
    read_section("map");
    read_section("geometry");
    read_section("load");
    assert_near(16, "latency_cycles", L2_CYCLES + profile.saturation_cycles, 1);
    read_section("addresses");
    read_section("hops");
    assert_int_equal(count_rows("mode", "cp-async-cg"), profile.capability >= 80 ? 2 : 0);
    read_section("handoff");
    assert_int_equal(count_rows("memory", "cluster"), profile.capability >= 90 ? 3 : 0);
    assert_near(0, "latency_ns", 1e3 * FAR_HANDOFF_CYCLES / FAKE_MHZ, 0.1);
    read_section("bandwidth");
    assert_int_equal(count_rows("mode", "bulk") > 0, profile.capability >= 90);
    assert_int_equal(!strstr(scratch_read("report/report.txt"), "Skipped bulk copies"),
                     profile.capability >= 90);
    assert_non_null(
        strstr(scratch_read("report/summary.json"), "\"dram_peak_gb_s\": {\"value\": 160.0"));
    read_section("link");
    read_section("explain");
    assert_int_equal(count_rows("case", "the kernels did not overlap"), 0);
    assert_int_equal(count_rows("case", "beside Streaming"), profile.capability >= 80);
    run_undisturbed("persist --ws 64K --evict 512K --reuse cyclic,random,update,atomic");
    assert_int_equal(count_rows("effect", "inconclusive"), 0);
    assert_int_equal(drive("check --baseline report"), STATUS_OK);
    assert_int_equal(count_rows("verdict", "ok"), row_count());
    assert_int_equal(drive("levels report/sweep.csv"), STATUS_OK);
    assert_int_equal(drive("compare report/sweep.csv report/sweep.csv"), STATUS_OK);
}

static void on_a_t4(void **state)
{
    (void)state;
    run_every_command(t4, 8);
}

static void on_an_a40(void **state)
{
    (void)state;
    run_every_command(a40, 12);
}

static void on_an_l4(void **state)
{
    (void)state;
    run_every_command(l4, 96);
}

static void on_an_rtx_5090(void **state)
{
    (void)state;
    run_every_command(rtx5090, 192);
}

static void on_a_host_that_launches_slowly(void **state)
{
    (void)state;
    run_every_command(slow_host(), 12);
}

static void a_busy_gpu_is_not_taken_for_a_slow_host(void **state)
{
    (void)state;
    machine->gpus->slice_ns = 2000000;
    assert_int_equal(drive("sweep --ws 128K --mode cg"), STATUS_UNTRUSTED);
    assert_said("another process");
}

static void a_whole_l4_is_warmed_before_its_traffic_starts(void **state)
{
    (void)state;
    machine_use(l4, 1);
    run_undisturbed("load --ws 96M --traffic read");
    assert_in_range(machine->gpus->longest_warm_up_under_traffic_ns, 1, 10000000);
}

static void traffic_that_never_ran_is_no_measurement_under_load(void **state)
{
    (void)state;
    machine->gpus->serialises = true;
    assert_int_equal(drive("load --ws 16K --traffic read"), STATUS_UNTRUSTED);
    assert_int_equal(count_rows("status", "ok"), 1);
    assert_said("did not run beside the chase");
    assert_said("went unwatched");
}

/* The step is 3.2 microseconds and gains 0.2 of them. The timer's tick is five times that. */
static void a_coarse_timer_still_resolves_a_short_step(void **state)
{
    (void)state;
    struct profile profile = a40;
    profile.l2_bytes = 256 * KIB;
    machine_use(profile, 1);
    run_undisturbed("persist --ws 128K --evict 256K --reuse cyclic --writes 0");
    double gain_ns = 128 * KIB / a40.dram_gb_s, step_ns = 2 * 1300 + 3 * gain_ns;
    assert_near(0, "step_us", step_ns / 1e3, 0.01);
    for (size_t row = 0; row < row_count(); row++)
        if (number_at(row, "recommended") == 1)
            assert_true(number_at(row, "step_change_pct") < -90 * gain_ns / step_ns);
    assert_int_equal(count_rows("effect", "inconclusive"), 0);
}

static void a_build_for_an_older_gpu_credits_no_empty_kernel(void **state)
{
    (void)state;
    machine_use(a40, 12);
    machine->gpus->code_capability = 75;
    assert_refused("sweep --ws 4K --mode evict-first", STATUS_DEVICE,
                   "runs code for 7.5 on A40 0; rebuild with -DCMAKE_CUDA_ARCHITECTURES=86");
    run_undisturbed("explain streaming properties");
    assert_int_equal(count_rows("case", "evict-first") + count_rows("case", "evict_last"), 0);
    assert_int_equal(count_rows("case", "cs"), 1);
    machine->gpus->profile.capability = 90;
    assert_refused("sweep --ws 4K --memory cluster", STATUS_DEVICE, "ARCHITECTURES=90");
}

static void a_gpu_without_code_is_told_what_can_build_for_it(void **state)
{
    (void)state;
    machine->gpus->code_capability = -1;
    machine->gpus->profile.capability = 70;
    assert_refused("sweep", STATUS_DEVICE, "ARCHITECTURES=70 and CUDA Toolkit 12");
    machine->gpus->profile.capability = 61;
    assert_refused("sweep", STATUS_DEVICE, "l2chase needs 7.0");
}

static void copies_by_another_process_are_named_by_every_command(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "sweep --ws 8M --mode cg",     "hist --ws 8M",    "map --ws 8M",
        "load --ws 8M --traffic read", "explain streams", "persist --ws 64K"};
    machine_use(t4, 32);
    machine->gpus->outside_to_ns = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(drive("%s", lines[i]), STATUS_UNTRUSTED);
        assert_int_equal(count_rows("status", "ok"), 0);
        assert_said("outside traffic");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(on_a_t4),
        DRIVE_TEST(on_an_rtx_5090),
        DRIVE_TEST(a_busy_gpu_is_not_taken_for_a_slow_host),
        DRIVE_TEST(a_whole_l4_is_warmed_before_its_traffic_starts),
        DRIVE_TEST(traffic_that_never_ran_is_no_measurement_under_load),
        DRIVE_TEST(a_coarse_timer_still_resolves_a_short_step),
        DRIVE_TEST(a_build_for_an_older_gpu_credits_no_empty_kernel),
        DRIVE_TEST(a_gpu_without_code_is_told_what_can_build_for_it),
        DRIVE_TEST(copies_by_another_process_are_named_by_every_command),
    };
    const struct CMUnitTest long_tests[] = {
        DRIVE_TEST(on_an_a40),
        DRIVE_TEST(on_an_l4),
        DRIVE_TEST(on_a_host_that_launches_slowly),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (getenv("L2CHASE_LONG_TESTS"))
        failed += cmocka_run_group_tests(long_tests, NULL, NULL);
    return failed;
}
