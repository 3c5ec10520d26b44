/* `bandwidth --memory` finds the stand-in's links to the host and to a peer. */
#include "drive.h"

#include "base/units.h"

#include <string.h>

/* Both ways, the slower direction sets the time. */
static const double link_gb_s[] = {FAKE_TO_GPU_GB_S, FAKE_FROM_GPU_GB_S, 2 * FAKE_FROM_GPU_GB_S,
                                   FAKE_DIRECT_GB_S};
static const char *const traffics[] = {"to-gpu", "from-gpu", "both-ways", "direct-read"};

static void each_traffic_has_its_rate_less_the_cost_of_a_call(void **state)
{
    (void)state;
    machine->gpu_count = 2;
    assert_int_equal(drive("bandwidth --memory host,peer:1 --ws 1M,64M"), STATUS_OK);
    assert_int_equal(row_count(), 16);
    for (size_t row = 0; row < row_count(); row++) {
        double bytes = (double)(row / 4 % 2 ? 64 * MIB : MIB), ways = row % 4 == 2 ? 2 : 1;
        double gb_s = link_gb_s[row % 4] * (row < 8 ? 1 : FAKE_PEER_FACTOR);
        double expected = ways * bytes / (ways * bytes / gb_s + FAKE_TRANSFER_NS);
        assert_string_equal(text_at(row, "memory"), row < 8 ? "host" : "peer:1");
        assert_string_equal(text_at(row, "traffic"), traffics[row % 4]);
        assert_string_equal(text_at(row, "kind"), "bandwidth-link");
        assert_row(row, "ws_bytes", bytes);
        assert_near(row, "bandwidth_gb_s", expected, expected / 200);
    }
}

static void the_default_sizes_fit_the_gpu(void **state)
{
    (void)state;
    assert_int_equal(drive("bandwidth --memory host"), STATUS_OK);
    assert_row(0, "ws_bytes", 8 * KIB);
    assert_row(4, "ws_bytes", 16 * KIB);
    assert_row(row_count() - 1, "ws_bytes", FAKE_MEMORY_BYTES / 4.0);
}

static void compare_finds_a_slow_link(void **state)
{
    (void)state;
    assert_int_equal(drive("bandwidth --memory host -o base.csv"), STATUS_OK);
    machine->gpus->link_share = 0.9;
    assert_int_equal(drive("bandwidth --memory host -o new.csv"), STATUS_OK);
    assert_int_equal(drive("compare base.csv new.csv"), STATUS_OK);
    machine->gpus->link_share = 0.5;
    assert_int_equal(drive("bandwidth --memory host -o new.csv"), STATUS_OK);
    assert_int_equal(drive("compare base.csv new.csv -o rows.csv"), STATUS_DIFFERENT);
    assert_non_null(strstr(scratch_read("out"), "host copies to the GPU -49.9%"));
}

static void the_copies_of_another_process_disturb_it(void **state)
{
    (void)state;
    machine->gpus->outside_to_ns = UINT64_MAX;
    assert_int_equal(drive("bandwidth --memory host --ws 1M"), STATUS_UNTRUSTED);
    for (size_t row = 0; row < 4; row++)
        assert_string_equal(text_at(row, "status"), "disturbed");
}

static void what_cannot_be_measured_is_refused(void **state)
{
    (void)state;
    assert_refused("bandwidth --memory shared", STATUS_USAGE, "'shared'");
    assert_refused("bandwidth --memory device,host", STATUS_USAGE, "device alone");
    assert_refused("bandwidth --memory host --mode bulk", STATUS_USAGE, "--mode applies only");
    assert_refused("bandwidth --memory peer:1", STATUS_DEVICE, "there is no GPU 1");
    assert_refused("bandwidth --memory peer:0", STATUS_DEVICE, "itself");
    assert_refused("bandwidth --memory host --ws 1G", STATUS_DEVICE, "ask for less");
    assert_int_equal(drive("bandwidth --memory device --ws 16K"), STATUS_OK);
    assert_string_equal(text_at(0, "kind"), "bandwidth");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(each_traffic_has_its_rate_less_the_cost_of_a_call),
        DRIVE_TEST(the_default_sizes_fit_the_gpu), DRIVE_TEST(compare_finds_a_slow_link),
        DRIVE_TEST(the_copies_of_another_process_disturb_it),
        DRIVE_TEST(what_cannot_be_measured_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
