/* Finding, choosing and listing GPUs. */
#include "drive.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#define SWEEP "sweep --ws 4K --mode cg"
#define UUID_OF_2 "f0f1f2f3-0205-0607-0809-0a0b0c0d0e0f"

static const struct {
    int driver_version;
    cudaError_t error;
    const char *cause;
} unusable[] = {
    {0, cudaErrorInsufficientDriver, "no NVIDIA driver is installed"},
    {0, cudaErrorStubLibrary, "is the toolkit's stub"},
    {11080, cudaErrorInsufficientDriver, "the NVIDIA driver runs CUDA 11.8"},
    {CUDART_VERSION, cudaErrorNoDevice, "no GPU is visible"},
    {CUDART_VERSION, cudaErrorUnknown, "CUDA cannot start: unknown error"},
};

static void make_unusable(size_t index)
{
    machine->driver_version = unusable[index].driver_version;
    machine->start_error = unusable[index].error;
}

static void a_gpu_that_cannot_be_used_is_never_replaced_by_the_cpu(void **state)
{
    (void)state;
    static const char *const lines[] = {SWEEP, SWEEP " -d auto", SWEEP " -d all",
                                        SWEEP " -d " UUID_OF_2, "hist -d auto"};
    for (size_t i = 0; i < COUNT_OF(unusable); i++)
        for (size_t line = 0; line < COUNT_OF(lines); line++) {
            make_unusable(i);
            assert_refused(lines[line], STATUS_DEVICE, unusable[i].cause);
            if (strncmp(lines[line], "hist", 4) != 0) /* it cannot run there */
                assert_said("--device cpu");
        }
}

static void nor_is_one_that_is_busy_or_not_built_for(void **state)
{
    (void)state;
    machine->gpus[0].launch_error = cudaErrorNoKernelImageForDevice;
    assert_refused(SWEEP " -d auto", STATUS_DEVICE, "rebuild with this GPU");
    machine->driver_version = 12010;
    machine->gpus[0].launch_error = cudaErrorUnsupportedPtxVersion;
    assert_refused(SWEEP " -d auto", STATUS_DEVICE, "driver of CUDA 12.1 is too old");
    machine->gpus[0].open_error = cudaErrorDevicesUnavailable;
    assert_refused(SWEEP " -d auto", STATUS_DEVICE, "device is busy; wait until it is free");
}

static void auto_takes_the_cpu_only_where_there_is_no_gpu_and_says_so(void **state)
{
    (void)state;
    machine->has_gpu = false; /* not on the bus, as in a sandbox, but the driver has one */
    drive("sweep --ws 4K -d auto");
    assert_string_equal(text_at(0, "device"), "Fake 0");
    make_unusable(0);
    drive("sweep --ws 4K -d auto");
    assert_string_equal(text_at(0, "uuid"), "cpu");
    assert_said("warning: this machine has no NVIDIA GPU");
    assert_refused(SWEEP, STATUS_DEVICE, "--device cpu");
}

static void a_driver_too_old_to_tell_of_mps_will_do(void **state)
{
    (void)state;
    machine->driver_version = 12020;
    assert_int_equal(drive(SWEEP " --persist"), STATUS_OK);
    assert_non_null(strstr(text_at(0, "driver"), "CUDA 12.2"));
}

static void a_gpu_is_chosen_by_number_or_by_the_start_of_its_uuid(void **state)
{
    (void)state;
    static const char *const names[] = {"2", ("GPU-" UUID_OF_2), UUID_OF_2, "gpu-F0F1F2F3-02",
                                        "MIG-f0f1f2f3-02"};
    machine->gpu_count = 3;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_int_equal(drive(SWEEP " --device %s", names[i]), STATUS_OK);
        assert_int_equal(row_count(), 1);
        assert_string_equal(text_at(0, "uuid"), "GPU-" UUID_OF_2);
    }
    assert_false(machine->gpus[0].was_used || machine->gpus[1].was_used);
    assert_refused(SWEEP " -d 3", STATUS_DEVICE, "no GPU 3, as 3 are visible");
    assert_refused(SWEEP " -d GPU-f0f1", STATUS_DEVICE, "more than one GPU");
    assert_refused(SWEEP " -d GPU-f1", STATUS_DEVICE, "no visible GPU");
}

static void assert_rows_are_of(const char *first, const char *last)
{
    assert_string_equal(text_at(0, "device"), first);
    assert_string_equal(text_at(row_count() - 1, "device"), last);
}

static void all_measures_every_gpu_into_one_result(void **state)
{
    (void)state;
    machine->gpu_count = 3;
    assert_int_equal(drive(SWEEP " -d all --evict 1M --persist"), STATUS_OK);
    assert_int_equal(row_count(), 3);
    assert_rows_are_of("Fake 0", "Fake 2");
    for (size_t row = 0; row < 3; row++)
        assert_row(row, "latency_cycles", L2_CYCLES);
}

static void one_that_fails_stops_no_other_and_shows_in_the_status(void **state)
{
    (void)state;
    machine->gpu_count = 3;
    machine->gpus[0].launch_error = cudaErrorUnknown;
    assert_int_equal(drive(SWEEP " -d all"), STATUS_FAILED);
    assert_rows_are_of("Fake 1", "Fake 2");
    assert_said("warning: GPU 0: CUDA failed to launch a kernel");
    assert_true(error_holds("1 of 3 GPUs failed"));

    machine->gpus[0].launch_error = cudaSuccess;
    machine->gpus[1].open_error = cudaErrorDevicesUnavailable;
    assert_int_equal(drive(SWEEP " -d all --persist"), STATUS_DEVICE);
    assert_int_equal(row_count(), 2);
    assert_rows_are_of("Fake 0", "Fake 2");
}

static void a_signal_or_a_full_disk_is_no_fault_of_a_gpu_and_stops_all(void **state)
{
    (void)state;
    machine->gpu_count = 3;
    assert_refused(SWEEP " -d all -qo /dev/full", STATUS_FAILED, "No space left");
    machine->fateful_call = machine->call_count + 2;
    machine->signal = SIGTERM;
    assert_refused(SWEEP " -d all", STATUS_SIGNAL + SIGTERM, "interrupted by SIGTERM");
    assert_false(machine->gpus[1].was_used);
}

static void devices_lists_each_gpu_and_the_cpu_and_opens_none(void **state)
{
    (void)state;
    machine->gpu_count = 3;
    machine->gpus[1].profile.capability = 75;
    assert_int_equal(drive("devices"), STATUS_OK);
    assert_int_equal(row_count(), 4);
    assert_string_equal(text_at(2, "uuid"), "GPU-" UUID_OF_2);
    assert_string_equal(text_at(3, "uuid"), "cpu");
    assert_row(0, "sm_count", FAKE_SMS);
    assert_row(0, "l2_bytes", FAKE_L2_BYTES);
    assert_row(0, "memory_bytes", FAKE_MEMORY_BYTES);
    assert_row(0, "peak_mhz", FAKE_MHZ);
    assert_row(0, "max_set_aside_bytes", FAKE_MAX_SET_ASIDE_BYTES);
    assert_row(0, "max_window_bytes", FAKE_MAX_WINDOW_BYTES);
    assert_row(1, "compute_capability", 7.5);
    assert_row(1, "max_window_bytes", NAN);
    assert_string_equal(text_at(0, "persistence"), "yes");
    assert_string_equal(text_at(1, "persistence"), "no");
    assert_false(machine->gpus[0].was_used);
}

static void devices_says_why_it_lists_only_the_cpu(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(unusable); i++) {
        make_unusable(i);
        assert_int_equal(drive("devices"), STATUS_OK);
        assert_int_equal(row_count(), 1);
        assert_said(unusable[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(a_gpu_that_cannot_be_used_is_never_replaced_by_the_cpu),
        DRIVE_TEST(nor_is_one_that_is_busy_or_not_built_for),
        DRIVE_TEST(auto_takes_the_cpu_only_where_there_is_no_gpu_and_says_so),
        DRIVE_TEST(a_driver_too_old_to_tell_of_mps_will_do),
        DRIVE_TEST(a_gpu_is_chosen_by_number_or_by_the_start_of_its_uuid),
        DRIVE_TEST(all_measures_every_gpu_into_one_result),
        DRIVE_TEST(one_that_fails_stops_no_other_and_shows_in_the_status),
        DRIVE_TEST(a_signal_or_a_full_disk_is_no_fault_of_a_gpu_and_stops_all),
        DRIVE_TEST(devices_lists_each_gpu_and_the_cpu_and_opens_none),
        DRIVE_TEST(devices_says_why_it_lists_only_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
