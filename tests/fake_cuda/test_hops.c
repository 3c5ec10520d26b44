/* The modes whose hops are more than a load, the GPUs and settings that refuse them, and the
 * atomics of map --addresses. */
#include "drive.h"

#include "base/text.h"
#include "l2chase.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    int capability;
} modes[] = {{"cas", 70}, {"acquire", 70}, {"cp-async-ca", 80}, {"cp-async-cg", 80}, {"bulk", 90}};

static void assert_shown(const char *words)
{
    if (!strstr(scratch_read("out"), words))
        fail_msg("no '%s' in:\n%s", words, scratch_read("out"));
}

static void each_gpu_measures_a_mode_or_says_why_not(void **state)
{
    (void)state;
    static const int capabilities[] = {70, 75, 80, 86, 89, 90, 120};
    for (size_t i = 0; i < COUNT_OF(capabilities) * COUNT_OF(modes); i++) {
        const char *mode = modes[i % COUNT_OF(modes)].name;
        int needed = modes[i % COUNT_OF(modes)].capability;
        machine->gpus->profile.capability = capabilities[i / COUNT_OF(modes)];
        struct phrase line = phrase_of("sweep --ws 16K,192K,4M --mode %s", mode);
        if (machine->gpus->profile.capability < needed) {
            assert_refused(line.text, STATUS_DEVICE,
                           phrase_of("%s needs compute capability %d.0", mode, needed / 10).text);
            continue;
        }
        assert_int_equal(drive("%s", line.text), STATUS_OK);
        assert_row(0, "latency_cycles", strcmp(mode, "cp-async-ca") ? L2_CYCLES : L1_CYCLES);
        assert_row(1, "latency_cycles", L2_CYCLES);
        assert_row(2, "latency_cycles", DRAM_CYCLES);
    }
    machine->gpus->code_capability = 80;
    assert_refused("sweep --mode bulk", STATUS_DEVICE,
                   "rebuild with -DCMAKE_CUDA_ARCHITECTURES=120");
}

static void the_summary_says_what_a_hop_is_and_sets_it_against_a_load(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep --ws 16K --mode acquire,atomic,bulk,cg --copy 64 --format table"),
                     STATUS_OK);
    assert_shown("A hop in mode acquire is");
    assert_shown("64 B long");
    assert_shown("Against cg, bulk");
    assert_null(strstr(scratch_read("out"), "A hop in mode cg"));
    assert_int_equal(drive("sweep --ws 16K --mode cg,atomic --format table"), STATUS_OK);
    assert_shown("Against atomic, cg");
}

static void only_a_run_with_bulk_copies_records_their_length(void **state)
{
    (void)state;
    static const char *const commands[] = {"sweep", "hist", "map"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_int_equal(drive("%s --ws 16K --mode cg,cp-async-cg", commands[i]), STATUS_OK);
        assert_null(strstr(scratch_read("out"), "copy_bytes"));
        assert_int_equal(drive("%s --ws 16K --mode cg,bulk", commands[i]), STATUS_OK);
        assert_shown(",ecc,copy_bytes,throttle\n");
        assert_row(0, "copy_bytes", 16);
        assert_row(row_count() - 1, "copy_bytes", 16);
    }
}

/* The stand-in takes a cycle for each line after the first. */
static void long_copies_lie_side_by_side_and_their_levels_are_read(void **state)
{
    (void)state;
    assert_int_equal(drive("sweep --mode bulk --copy 2000 --ws 4K:8M -o long.csv"), STATUS_OK);
    read_rows_of("long.csv");
    assert_row(0, "stride_bytes", 2048);
    assert_row(0, "line_bytes", GPU_LINE_BYTES);
    assert_int_equal(drive("levels long.csv"), STATUS_OK);
    assert_int_equal(row_count(), 2);
    assert_string_equal(text_at(0, "level"), "L2");
    assert_row(0, "latency_cycles", L2_CYCLES + 15);
    assert_row(0, "fits_bytes", FAKE_L2_BYTES);
    assert_row(0, "copy_bytes", 2000);
    assert_string_equal(text_at(1, "level"), "DRAM");
    assert_row(1, "latency_cycles", DRAM_CYCLES + 15);

    assert_int_equal(drive("sweep --mode bulk --copy 2K --stride 8K --ws 1M,2M"), STATUS_OK);
    assert_row(0, "latency_cycles", L2_CYCLES + 15);
    assert_row(1, "latency_cycles", DRAM_CYCLES + 15);
}

static void the_longest_copy_is_what_shared_memory_holds(void **state)
{
    (void)state;
    assert_refused("sweep --mode bulk --copy 64K --ws 1M", STATUS_DEVICE, "at most 65408 bytes");
    assert_int_equal(drive("sweep --mode bulk --copy 65408 --ws 128K,40M"), STATUS_OK);
    assert_int_equal(drive("sweep --mode bulk --copy 65408 --ws 1M --evict 1M --persist"),
                     STATUS_OK);
    assert_int_equal(drive("sweep --mode bulk --copy 4K --ws 1M --memory host"), STATUS_OK);
}

static void settings_that_a_copy_cannot_have_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"sweep --copy 1K", "add --mode bulk"},
        {"sweep --mode cp-async-cg --copy 32", "add --mode bulk"},
        {"sweep --mode bulk --copy 24", "multiple of 16"},
        {"sweep --mode bulk --copy 8", "--copy"},
        {"sweep --mode bulk --copy 1M", "--copy"},
        {"sweep --mode bulk,cg --copy 256", "a run of their own"},
        {"sweep --mode bulk --copy 1K --stride 512", "overlap"},
        {"sweep --mode cg,cp-async-ca --stride 24", "copies of mode cp-async-ca"},
        {"sweep --mode bulk --memory shared", "has no mode bulk"},
        {"sweep --mode cas --device cpu", "has no mode cas"},
        {"sweep --evict 1M --evict-mode bulk", "--evict-mode"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], STATUS_USAGE, cases[i][1]);
}

static void single_hops_get_no_peaks_that_were_named_from_loads(void **state)
{
    (void)state;
    assert_int_equal(drive("hist --ws 128K --mode cg,acquire,bulk"), STATUS_OK);
    assert_int_equal(row_count(), 3);
    assert_string_not_equal(text_at(0, "peak"), "");
    assert_string_equal(text_at(1, "peak"), "");
    assert_string_equal(text_at(2, "peak"), "");
}

static void no_hop_is_trusted_beside_other_work(void **state)
{
    (void)state;
    static const char *const hops[] = {"cas", "acquire", "cp-async-ca", "bulk", "bulk --copy 4K"};
    for (size_t i = 0; i < 2 * COUNT_OF(hops); i++) {
        machine->gpus->slice_ns = i % 2 ? 2000000 : 0;
        machine->gpus->outside_to_ns = i % 2 ? 0 : UINT64_MAX;
        assert_int_equal(drive("sweep --ws 224K --mode %s", hops[i / 2]), STATUS_UNTRUSTED);
        assert_said(i % 2 ? "with another process" : "outside traffic");
        assert_row(0, "latency_cycles", NAN);
    }
}

static int keep_cycles(const struct l2chase_point *point, void *cycles)
{
    *(double *)cycles = point->latency_cycles;
    return 0;
}

static void the_library_offers_what_the_gpu_has(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(modes); i++) {
        machine->gpus->profile.capability = i % 2 ? 90 : 80;
        struct l2chase_sweep_options options = {sizeof options, 192 << 10,
                                                .mode = modes[i / 2].name};
        struct l2chase_device *device = NULL;
        double cycles = 0;
        bool has_mode = machine->gpus->profile.capability >= modes[i / 2].capability;
        error_clear();
        assert_int_equal(l2chase_open(0, &device), L2CHASE_OK);
        assert_int_equal(l2chase_sweep(device, &options, keep_cycles, &cycles),
                         has_mode ? STATUS_OK : STATUS_DEVICE);
        assert_float_equal(cycles, (has_mode ? L2_CYCLES : 0), 0);
        l2chase_close(device);
        machine_end_process();
        assert_string_equal(machine->misuse, "");
    }
}

/* The stand-in's L2 has one partition. The second GPU is old, has a coarse timer and a slow host.
 */
static void one_partition_is_said_and_its_rows_are_not_taken_for_a_map(void **state)
{
    (void)state;
    machine->gpu_count = 2;
    struct profile *old = &machine->gpus[1].profile;
    old->capability = 75;
    old->tick_ns = 1024;
    old->launch_ns = 400000;
    old->holds_launches_back = true;
    assert_int_equal(drive("map --addresses --device all -o homes.csv"), STATUS_OK);
    assert_shown("L2 has one partition");
    read_rows_of("homes.csv");
    for (size_t row = 0; row < row_count(); row++) {
        assert_string_equal(text_at(row, "status"), "ok");
        assert_string_equal(text_at(row, "verdict"), "one partition");
        assert_row(row, "near_cycles", L2_CYCLES);
    }
    assert_string_not_equal(text_at(0, "uuid"), text_at(row_count() - 1, "uuid"));
    assert_int_equal(drive("compare homes.csv homes.csv"), STATUS_OK);
    assert_shown(",addresses,,,near,");
    assert_refused("levels homes.csv", STATUS_FAILED, "kind map-addresses");
}

static void no_home_is_given_beside_other_work(void **state)
{
    (void)state;
    for (int takes_turns = 0; takes_turns < 2; takes_turns++) {
        machine->gpus->slice_ns = takes_turns ? 2000000 : 0;
        machine->gpus->outside_to_ns = takes_turns ? 0 : UINT64_MAX;
        assert_int_equal(drive("map --addresses"), STATUS_UNTRUSTED);
        assert_said(takes_turns ? "with another process" : "outside traffic");
        assert_string_equal(text_at(0, "verdict"), "inconclusive");
        assert_row(0, "partition", NAN);
    }
}

static void addresses_take_no_chain_and_leave_nothing_when_a_call_fails(void **state)
{
    (void)state;
    assert_refused("map --addresses --ws 1M", STATUS_USAGE, "--ws does not apply to --addresses");
    assert_refused("map --addresses --precision 2", STATUS_USAGE, "--precision does not apply");
    assert_refused("map --addresses --device cpu", STATUS_DEVICE, "needs a GPU");
    machine->call_count = 0;
    assert_int_equal(drive("map --addresses"), STATUS_OK);
    machine->fateful_call = machine->call_count / 2;
    machine->call_count = 0;
    assert_int_equal(drive("map --addresses"), STATUS_FAILED);
    assert_string_equal(scratch_read("out"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(each_gpu_measures_a_mode_or_says_why_not),
        DRIVE_TEST(the_summary_says_what_a_hop_is_and_sets_it_against_a_load),
        DRIVE_TEST(only_a_run_with_bulk_copies_records_their_length),
        DRIVE_TEST(long_copies_lie_side_by_side_and_their_levels_are_read),
        DRIVE_TEST(the_longest_copy_is_what_shared_memory_holds),
        DRIVE_TEST(settings_that_a_copy_cannot_have_are_refused),
        DRIVE_TEST(single_hops_get_no_peaks_that_were_named_from_loads),
        DRIVE_TEST(no_hop_is_trusted_beside_other_work),
        DRIVE_TEST(the_library_offers_what_the_gpu_has),
        DRIVE_TEST(one_partition_is_said_and_its_rows_are_not_taken_for_a_map),
        DRIVE_TEST(no_home_is_given_beside_other_work),
        DRIVE_TEST(addresses_take_no_chain_and_leave_nothing_when_a_call_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
