/* Persistence windows: what reaches the GPU, what the rows record, and where there can be none. */
#include "drive.h"

#include <math.h>
#include <string.h>

#define EVICTED "sweep --ws 16K --mode cg --evict 1M"

static void a_window_keeps_the_chain_by_each_way_of_attaching_it(void **state)
{
    (void)state;
    static const char *const ways[] = {
        [ATTACH_STREAM] = "stream", [ATTACH_LAUNCH] = "launch", [ATTACH_GRAPH] = "graph"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        assert_int_equal(drive(EVICTED), STATUS_OK);
        assert_row(0, "latency_cycles", DRAM_CYCLES);
        assert_row(0, "window_bytes", NAN);
        assert_int_equal(drive(EVICTED " --attach %s", ways[way]), STATUS_OK);
        assert_string_equal(scratch_read("err"), "");
        assert_int_equal(machine->gpus[0].last_attach, way);
        assert_string_equal(text_at(0, "attach"), ways[way]);
        assert_row(0, "latency_cycles", L2_CYCLES);
        assert_row(0, "window_bytes", 16 << 10);
        assert_row(0, "set_aside_bytes", FAKE_MAX_SET_ASIDE_BYTES);
    }
}

static void half_a_window_keeps_half_of_the_chain(void **state)
{
    (void)state;
    assert_int_equal(drive(EVICTED " --window 8K"), STATUS_OK);
    assert_row(0, "latency_cycles", (L2_CYCLES + DRAM_CYCLES) / 2.0);
}

static void its_settings_reach_the_gpu_and_the_row(void **state)
{
    (void)state;
    const struct cudaAccessPolicyWindow *window = &machine->gpus[0].last_window;
    assert_int_equal(drive(EVICTED " --hit-ratio 0.25 --hit-prop streaming --miss-prop normal"),
                     STATUS_OK);
    assert_true(window->hitRatio == 0.25F);
    assert_int_equal(window->hitProp, cudaAccessPropertyStreaming);
    assert_int_equal(window->missProp, cudaAccessPropertyNormal);
    assert_row(0, "hit_ratio", 0.25);
    assert_string_equal(text_at(0, "hit_prop"), "streaming");
    assert_string_equal(text_at(0, "miss_prop"), "normal");
}

static void what_was_granted_is_reported_and_recorded(void **state)
{
    (void)state;
    static const struct {
        const char *options, *warning, *column;
        int bytes;
    } cases[] = {
        {"--set-aside 1M", "set-aside of 1 MiB was clamped to 192 KiB", "set_aside_bytes",
         FAKE_MAX_SET_ASIDE_BYTES},
        {"--set-aside 40K", "set-aside of 40 KiB was rounded to 48 KiB", "set_aside_bytes",
         48 << 10},
        {"--set-aside 0", "an idle GPU will show no difference", "set_aside_bytes", 0},
        {"--window 1M --ws 16K", "clamped to the chain", "window_bytes", 16 << 10},
        {"--persist", "largest, 508 KiB", "window_bytes", FAKE_MAX_WINDOW_BYTES - 4096},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(drive("sweep --mode cg --ws 640K %s", cases[i].options), STATUS_OK);
        assert_said(cases[i].warning);
        assert_row(0, cases[i].column, cases[i].bytes);
    }
    assert_int_equal(machine->gpus[0].last_window.num_bytes, FAKE_MAX_WINDOW_BYTES - 4096);
}

static void evict_last_records_the_set_aside_that_bounds_it(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep --ws 4K --mode cg,evict-last"), STATUS_OK);
    assert_row(0, "set_aside_bytes", FAKE_FOUND_SET_ASIDE_BYTES);
    assert_row(1, "set_aside_bytes", FAKE_FOUND_SET_ASIDE_BYTES);
}

/* This GPU runs one kernel at a time, and its L2 is hardly larger than its L1. */
static void an_experiment_that_could_not_be_set_up_is_inconclusive(void **state)
{
    (void)state;
    machine->gpus->serialises = true;
    assert_int_equal(drive("explain overlap bypass"), STATUS_OK);
    size_t found = 0;
    for (size_t row = 0; row < row_count(); row++)
        if (!strcmp(text_at(row, "question"), "at-once") ||
            !strcmp(text_at(row, "question"), "l2")) {
            assert_string_equal(text_at(row, "verdict"), "inconclusive");
            found++;
        }
    assert_true(found >= 2);
}

static void lines_that_a_killed_program_pinned_are_released(void **state)
{
    (void)state;
    machine->gpus[0].has_persisting_lines = true;
    assert_int_equal(drive("sweep --ws 4K"), STATUS_OK);
}

static void assert_only_windows_are_refused(const char *reason)
{
    assert_refused(EVICTED " --persist", STATUS_DEVICE, reason);
    assert_said("plain sweeps still work");
    assert_refused("hist --ws 16K --hit-ratio 0.5", STATUS_DEVICE, reason);
    assert_int_equal(drive(EVICTED), STATUS_OK);
    assert_row(0, "latency_cycles", DRAM_CYCLES);
}

static void assert_no_persistence(const char *reason)
{
    assert_only_windows_are_refused(reason);
    assert_refused("explain windows", STATUS_DEVICE, reason);
    assert_int_equal(drive("explain"), STATUS_OK);
    assert_said("questions on L2 persistence are skipped");
    assert_said(reason);
    assert_true(row_count() > 0);
    for (size_t row = 0; row < row_count(); row++)
        assert_string_not_equal(text_at(row, "topic"), "windows");
    assert_int_equal(drive("persist --ws 16K --reuse random"), STATUS_OK);
    assert_int_equal(machine->gpus[0].last_window.num_bytes, 0);
}

static void there_is_none_before_sm_80(void **state)
{
    (void)state;
    machine->gpus[0].profile.capability = 75;
    assert_no_persistence("compute capability 8.0");
}

static void there_is_none_under_mps(void **state)
{
    (void)state;
    machine->gpus[0].is_under_mps = true;
    assert_no_persistence("under MPS only the server");
    assert_said("under MPS, other clients");
}

/* The runtime has no attribute for MIG, so this test and the next try each way that it may show. */
static void there_is_none_under_mig(void **state)
{
    (void)state;
    machine->gpus[0].limit_policy = LIMIT_UNKNOWN;
    assert_no_persistence("as under MIG");
    machine->gpus[0].limit_policy = LIMIT_GRANTED;
    machine->gpus[0].max_set_aside_bytes = 0;
    assert_no_persistence("as under MIG");
}

static void a_set_aside_that_is_offered_but_not_given_is_refused(void **state)
{
    (void)state;
    for (enum limit_policy policy = LIMIT_IGNORED; policy <= LIMIT_READ_ONLY; policy++) {
        machine->gpus[0].limit_policy = policy;
        assert_no_persistence("as under MIG or MPS");
        assert_refused(EVICTED " --set-aside 64K", STATUS_DEVICE, "as under MIG or MPS");
    }
}

static void the_experiments_stay_within_their_buffers_and_what_cuda_allows(void **state)
{
    (void)state;
    assert_int_equal(drive("persist --ws 640K --reuse random"), STATUS_OK);
    assert_int_equal(drive("geometry"), STATUS_OK);
    assert_int_equal(drive("explain"), STATUS_OK);
    assert_null(strstr(scratch_read("err"), "skipped"));
    assert_int_not_equal(machine->gpus[0].last_window.num_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(a_window_keeps_the_chain_by_each_way_of_attaching_it),
        DRIVE_TEST(half_a_window_keeps_half_of_the_chain),
        DRIVE_TEST(its_settings_reach_the_gpu_and_the_row),
        DRIVE_TEST(what_was_granted_is_reported_and_recorded),
        DRIVE_TEST(evict_last_records_the_set_aside_that_bounds_it),
        DRIVE_TEST(an_experiment_that_could_not_be_set_up_is_inconclusive),
        DRIVE_TEST(lines_that_a_killed_program_pinned_are_released),
        DRIVE_TEST(there_is_none_before_sm_80),
        DRIVE_TEST(there_is_none_under_mps),
        DRIVE_TEST(there_is_none_under_mig),
        DRIVE_TEST(a_set_aside_that_is_offered_but_not_given_is_refused),
        DRIVE_TEST(the_experiments_stay_within_their_buffers_and_what_cuda_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
