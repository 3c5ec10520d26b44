/* `check` finds each fault that is built into the stand-in, and leaves room for healthy cards. */
#include "drive.h"

#include "base/units.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define GPU (machine->gpus)

static size_t row_of(const char *check, const char *basis)
{
    for (size_t row = 0; row < row_count(); row++)
        if (!strcmp(text_at(row, "check"), check) && !strcmp(text_at(row, "basis"), basis))
            return row;
    fail_msg("no row of %s", check);
    return 0;
}

/* `others` lists every line that is not ok, as "sm-clock:fault dram-read:unknown". */
static void expect(const char *options, int status, const char *others)
{
    int found = drive("check%s", options);
    char list[512] = "";
    for (size_t row = 0; row < row_count(); row++)
        if (strcmp(text_at(row, "verdict"), "ok") != 0)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s%s:%s", *list ? " " : "",
                     strcmp(text_at(row, "basis"), "card") ? "base/" : "", text_at(row, "check"),
                     text_at(row, "verdict"));
    assert_string_equal(list, others);
    assert_int_equal(found, status);
}

static void assert_reason(const char *check, const char *words)
{
    if (!strstr(text_at(row_of(check, "card"), "reason"), words))
        fail_msg("%s says '%s'", check, text_at(row_of(check, "card"), "reason"));
}

static void halve_clock(unsigned reasons)
{
    GPU->rated_mhz = 2 * FAKE_MHZ;
    GPU->reasons = reasons;
}

static void a_healthy_gpu_has_each_figure_and_what_was_expected(void **state)
{
    (void)state;
    static const struct {
        const char *check;
        double value, reference;
    } lines[] = {{"sm-clock", FAKE_MHZ, FAKE_MHZ},
                 {"dram-read", FAKE_DRAM_GB_S, 192},
                 {"slowest-sm", L2_CYCLES, L2_CYCLES},
                 {"link-generation", FAKE_GENERATION, FAKE_GENERATION},
                 {"link-width", FAKE_LANES, FAKE_LANES},
                 {"copy-to-gpu", FAKE_TO_GPU_GB_S, 63},
                 {"copy-from-gpu", FAKE_FROM_GPU_GB_S, 63},
                 {"ecc-errors", 0, 0},
                 {"row-remaps", 0, 0}};
    GPU->reasons = REASON_IDLE;
    GPU->passing_polls = 5;
    expect("", STATUS_OK, "");
    assert_int_equal(row_count(), COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_near(row_of(lines[i].check, "card"), "value", lines[i].value, 0.2);
        assert_near(row_of(lines[i].check, "card"), "reference", lines[i].reference, 0.1);
    }
    assert_string_equal(scratch_read("err"), "");
    /* Scripts take these by their place. */
    const char start[] = "index,check,verdict,reason,value,reference,limit,unit,basis,";
    assert_memory_equal(scratch_read("out"), start, strlen(start));
    assert_int_equal(drive("check -o rows.json"), STATUS_OK);
    assert_non_null(strstr(scratch_read("out"), "GPU 0, Fake 0: healthy\n"));
    assert_non_null(strstr(scratch_read("out"), "160 GB/s     192 GB/s, at least 154     ok\n"));
}

static void a_brake_or_heat_is_a_fault_and_is_named(void **state)
{
    (void)state;
    halve_clock(REASON_SLOWDOWN | REASON_BRAKE);
    expect("", STATUS_DIFFERENT, "sm-clock:fault");
    assert_reason("sm-clock", "held down by power-brake");
    assert_string_equal(text_at(0, "throttle"), "power-brake");
    machine->nvml = NVML_OLD;
    halve_clock(REASON_SLOWDOWN | REASON_VERY_HOT | REASON_SETTING);
    expect("", STATUS_DIFFERENT, "sm-clock:fault");
    assert_reason("sm-clock", "held down by heat locked-clocks");
    GPU->rated_mhz = FAKE_MHZ;
    GPU->reasons = REASON_HOT;
    expect("", STATUS_DIFFERENT, "sm-clock:fault");
    GPU->reasons = 0;
    GPU->passing_polls = 64; /* a whole round of measuring, but not the second */
    expect("", STATUS_OK, "");
}

static void a_limit_that_was_set_excuses_its_own_share_of_bandwidth(void **state)
{
    (void)state;
    halve_clock(REASON_SETTING);
    GPU->dram_share = 0.6;
    expect("", STATUS_OK, "sm-clock:limited dram-read:limited");
    assert_reason("sm-clock", "limited on purpose by locked-clocks");
    GPU->dram_share = 0.3;
    expect("", STATUS_DIFFERENT, "sm-clock:limited dram-read:fault");
    GPU->dram_share = 1;
    GPU->reasons = REASON_CAP;
    GPU->has_lowered_cap = true;
    expect("", STATUS_OK, "sm-clock:limited");
    assert_reason("sm-clock", "limited on purpose by lowered-power-cap");
}

static void the_default_power_cap_is_a_fault_only_without_load(void **state)
{
    (void)state;
    GPU->reasons = REASON_CAP;
    GPU->loaded_clock_share = 0.7;
    expect("", STATUS_OK, "sm-clock:limited");
    assert_reason("sm-clock", "held down by power-cap");
    halve_clock(REASON_CAP);
    expect("", STATUS_DIFFERENT, "sm-clock:fault");
}

static void a_low_clock_without_a_cause_is_in_doubt(void **state)
{
    (void)state;
    GPU->dram_share = GPU->memory_clock_share = 0.6;
    expect("", STATUS_UNTRUSTED, "dram-read:inconclusive");
    assert_reason("dram-read", "the memory clock is low");
    GPU->dram_share = GPU->memory_clock_share = 1;
    halve_clock(0);
    expect("", STATUS_UNTRUSTED, "sm-clock:inconclusive");
    GPU->rated_mhz = FAKE_MHZ * 3 / 4; /* a card that boosts beyond its rating */
    expect("", STATUS_OK, "");
}

static void a_link_that_has_lost_lanes_or_speed_is_a_fault(void **state)
{
    (void)state;
    GPU->lanes = 4;
    GPU->link_share = 0.25;
    expect("", STATUS_DIFFERENT, "link-width:fault");
    assert_row(row_of("link-width", "card"), "value", 4);
    GPU->slot_lanes = 0;
    expect("", STATUS_DIFFERENT, "link-width:fault");
    GPU->lanes = GPU->slot_lanes = FAKE_LANES;
    expect("", STATUS_DIFFERENT, "copy-to-gpu:fault copy-from-gpu:fault");
    GPU->generation = 3;
    expect("", STATUS_DIFFERENT, "link-generation:fault");
}

static void a_link_that_is_narrow_by_design_is_none(void **state)
{
    (void)state;
    GPU->link_share = 0.25;
    GPU->uplink_lanes = 4;
    expect("", STATUS_OK, "");
    GPU->lanes = GPU->slot_lanes = 4;
    expect("", STATUS_OK, "");
    GPU->lanes = 8;
    for (unsigned hidden = 0; hidden <= 32; hidden += 32) {
        GPU->slot_lanes = hidden;
        expect("", STATUS_OK, "link-width:unknown copy-to-gpu:unknown copy-from-gpu:unknown");
    }
    GPU->generation = FAKE_GENERATION - 1;
    GPU->link_share = 0.2;
    expect("", STATUS_OK, "link-generation:unknown link-width:unknown");
    GPU->generation = FAKE_GENERATION;
    GPU->lanes = 1; /* as where NVLink joins the GPU to its CPU */
    expect("", STATUS_OK, "link-width:unknown");
}

static void a_slow_sm_is_named(void **state)
{
    (void)state;
    GPU->slow_sm = 2;
    GPU->slow_sm_cycles = L2_CYCLES / 10;
    expect("", STATUS_OK, "");
    GPU->slow_sm_cycles = L2_CYCLES / 2;
    expect("", STATUS_DIFFERENT, "slowest-sm:fault");
    assert_reason("slowest-sm", "SM 2 ");
}

static void lost_bandwidth_is_a_fault_where_the_cards_share_is_known(void **state)
{
    (void)state;
    GPU->dram_share = 0.8;
    expect("", STATUS_OK, "dram-read:unknown"); /* GDDR with ECC */
    GPU->has_ecc = false;
    expect("", STATUS_DIFFERENT, "dram-read:fault ecc-errors:unknown");
    GPU->has_ecc = true;
    GPU->dram_share = 0.5;
    expect("", STATUS_DIFFERENT, "dram-read:fault");
    GPU->max_set_aside_bytes = 0; /* MIG */
    expect("", STATUS_OK, "dram-read:unknown");
}

static void errors_of_memory_are_faults(void **state)
{
    (void)state;
    GPU->ecc_errors = 2;
    GPU->has_failed_remap = true;
    expect("", STATUS_DIFFERENT, "ecc-errors:fault row-remaps:fault");
    assert_reason("row-remaps", "failed");
    machine_reset();
    GPU->has_pending_remap = true;
    for (GPU->profile.capability = 75; GPU->profile.capability <= 80;
         GPU->profile.capability += 5) {
        expect("", STATUS_DIFFERENT, "row-remaps:fault");
        assert_reason("row-remaps", "pending");
    }
}

#define WITHOUT_NVML                                                                               \
    "link-generation:unknown link-width:unknown copy-to-gpu:unknown copy-from-gpu:unknown "        \
    "ecc-errors:unknown row-remaps:unknown"

static void without_nvml_the_rest_still_works(void **state)
{
    (void)state;
    for (machine->nvml = NVML_REFUSES; machine->nvml <= NVML_ABSENT; machine->nvml++) {
        expect("", STATUS_OK, WITHOUT_NVML);
        assert_near(row_of("copy-to-gpu", "card"), "value", FAKE_TO_GPU_GB_S, 0.2);
    }
    machine->nvml = NVML_ABSENT;
    GPU->dram_share = 0.5;
    expect("", STATUS_DIFFERENT, "dram-read:fault " WITHOUT_NVML);
    halve_clock(0);
    GPU->is_integrated = true; /* a Jetson in a mode of low power */
    expect("", STATUS_OK, "sm-clock:unknown dram-read:unknown " WITHOUT_NVML);
}

static void a_busy_gpu_cannot_be_told_but_its_errors_can(void **state)
{
    (void)state;
    GPU->dram_share = 0.3;
    GPU->slice_ns = 2000000;
    expect("", STATUS_UNTRUSTED,
           "sm-clock:inconclusive dram-read:inconclusive slowest-sm:inconclusive "
           "link-generation:inconclusive copy-to-gpu:inconclusive copy-from-gpu:inconclusive");
    GPU->reasons = REASON_BRAKE;
    assert_int_equal(drive("check"), STATUS_DIFFERENT);
    GPU->slice_ns = 0;
    GPU->open_error = cudaErrorDevicesUnavailable;
    expect("", STATUS_UNTRUSTED, "cuda:inconclusive");
    GPU->ecc_errors = 1;
    expect("", STATUS_DIFFERENT, "cuda:inconclusive ecc-errors:fault");
}

static void one_broken_gpu_hides_no_other(void **state)
{
    (void)state;
    machine->gpu_count = 3;
    GPU[0].launch_error = cudaErrorUnknown;
    GPU[2].ecc_errors = 1;
    expect(" -d all", STATUS_DIFFERENT, "cuda:fault ecc-errors:fault");
    assert_reason("cuda", "unknown error");
    assert_row(row_count() - 2, "index", 2);
    assert_string_equal(text_at(row_count() - 2, "verdict"), "fault");
}

static void a_signal_is_no_fault(void **state)
{
    (void)state;
    machine->fateful_call = 500;
    machine->signal = SIGINT;
    assert_refused("check", STATUS_SIGNAL + SIGINT, "interrupted");
}

static void only_worse_than_the_baseline_is_a_fault(void **state)
{
    (void)state;
    const char *against = " --baseline base.csv";
    GPU->dram_share = 1.15;
    assert_int_equal(drive("check -o base.csv"), STATUS_OK);
    GPU->dram_share = 1;
    GPU->link_share = 0.7;
    GPU->slow_sm_cycles = L2_CYCLES / 5;
    expect(against, STATUS_DIFFERENT,
           "base/dram-read:fault base/copy-to-gpu:fault base/copy-from-gpu:fault "
           "base/slowest-sm:fault");
    assert_row(row_of("dram-read", "baseline"), "reference", 1.15 * FAKE_DRAM_GB_S);
    assert_int_equal(drive("check -o base.csv"), STATUS_OK);
    machine_reset();
    GPU->dram_share = 1.15;
    expect(against, STATUS_OK, "");
    GPU->loaded_clock_share = 0.9;
    GPU->rated_mhz = FAKE_MHZ * 3 / 4;
    expect(against, STATUS_DIFFERENT, "base/sm-clock:fault");
    GPU->reasons = REASON_SETTING;
    expect(against, STATUS_OK, "base/sm-clock:limited");
}

static void a_baseline_must_be_a_check_of_this_model(void **state)
{
    (void)state;
    machine->gpu_count = 2;
    assert_int_equal(drive("check -o base.csv"), STATUS_OK);
    assert_int_equal(drive("check -d 1 --baseline base.csv"), STATUS_UNTRUSTED);
    assert_refused("check --baseline base.csv -o base.csv", STATUS_USAGE, "replace the baseline");
    assert_refused("check --baseline none.csv", STATUS_FAILED, "none.csv");
    assert_int_equal(drive("sweep --ws 4K -o base.csv"), STATUS_OK);
    assert_refused("check --baseline base.csv", STATUS_FAILED, "holds no check");
    assert_refused("check -d cpu", STATUS_DEVICE, "needs a GPU");
}

static void a_recording_notes_what_held_its_clock_down(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep -o free.csv"), STATUS_OK);
    assert_int_equal(machine->nvml_loads, 0);
    read_rows_of("free.csv");
    assert_string_equal(text_at(0, "throttle"), "");
    halve_clock(REASON_HOT);
    static const char *const lines[] = {"sweep --ws 4K", "explain graphs", "bandwidth --ws 16K",
                                        "persist --ws 16K --reuse cyclic"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(drive("%s", lines[i]), STATUS_OK);
        assert_string_equal(text_at(row_count() - 1, "throttle"), "heat");
        assert_said("held below its rated 4000 MHz (cause: heat)");
    }
    assert_int_equal(drive("report -o report"), STATUS_OK);
    const char *warning = strstr(scratch_read("err"), "warning: the clock of GPU 0");
    assert_non_null(warning);
    assert_null(strstr(strchr(warning, '\n'), "warning: the clock"));
    assert_null(strstr(scratch_read("err"), "sweep: the clock"));
    assert_non_null(strstr(scratch_read("report/summary.json"), "(cause: heat)"));
    assert_refused("check --baseline report -o report/report.txt", STATUS_USAGE, "replace");
    assert_int_equal(drive("compare free.csv report"), STATUS_OK);
    assert_said("(report): the clock was held down (cause: heat)");
    assert_null(strstr(scratch_read("err"), "(free.csv): the clock"));
    machine->nvml = NVML_ABSENT;
    assert_int_equal(drive("sweep --ws 4K"), STATUS_OK);
    assert_string_equal(text_at(0, "throttle"), "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(a_signal_is_no_fault),
        DRIVE_TEST(a_healthy_gpu_has_each_figure_and_what_was_expected),
        DRIVE_TEST(a_brake_or_heat_is_a_fault_and_is_named),
        DRIVE_TEST(a_limit_that_was_set_excuses_its_own_share_of_bandwidth),
        DRIVE_TEST(the_default_power_cap_is_a_fault_only_without_load),
        DRIVE_TEST(a_low_clock_without_a_cause_is_in_doubt),
        DRIVE_TEST(a_link_that_has_lost_lanes_or_speed_is_a_fault),
        DRIVE_TEST(a_link_that_is_narrow_by_design_is_none),
        DRIVE_TEST(a_slow_sm_is_named),
        DRIVE_TEST(lost_bandwidth_is_a_fault_where_the_cards_share_is_known),
        DRIVE_TEST(errors_of_memory_are_faults),
        DRIVE_TEST(without_nvml_the_rest_still_works),
        DRIVE_TEST(a_busy_gpu_cannot_be_told_but_its_errors_can),
        DRIVE_TEST(one_broken_gpu_hides_no_other),
        DRIVE_TEST(only_worse_than_the_baseline_is_a_fault),
        DRIVE_TEST(a_baseline_must_be_a_check_of_this_model),
        DRIVE_TEST(a_recording_notes_what_held_its_clock_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
