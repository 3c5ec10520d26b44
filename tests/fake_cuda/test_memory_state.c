/* Rows record each GPU's own memory clock and ECC state. */
#include "drive.h"

#include <math.h>

static void every_command_records_them(void **state)
{
    (void)state;
    static const char *const lines[] = {"sweep --ws 4K",
                                        "hist --ws 128K",
                                        "map",
                                        "load --traffic read",
                                        "geometry",
                                        "explain graphs",
                                        "persist --ws 16K --reuse cyclic"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(drive("%s", lines[i]), STATUS_OK);
        assert_row(row_count() - 1, "memory_clock_mhz", FAKE_MEMORY_MHZ);
        assert_string_equal(text_at(row_count() - 1, "ecc"), "on");
    }
}

static void each_gpu_has_its_own_and_the_cpu_has_none(void **state)
{
    (void)state;
    machine->gpu_count = 2;
    machine->gpus[1].memory_clock_mhz = 900;
    machine->gpus[1].has_ecc = false;
    static const char *const lines[] = {"sweep --ws 4K --mode cg -d all", "devices"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(drive("%s", lines[i]), STATUS_OK);
        assert_row(0, "memory_clock_mhz", FAKE_MEMORY_MHZ);
        assert_string_equal(text_at(0, "ecc"), "on");
        assert_row(1, "memory_clock_mhz", 900);
        assert_string_equal(text_at(1, "ecc"), "off");
    }
    assert_string_equal(text_at(2, "uuid"), "cpu");
    assert_true(isnan(number_at(2, "memory_clock_mhz")));
    assert_string_equal(text_at(2, "ecc"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {DRIVE_TEST(every_command_records_them),
                                       DRIVE_TEST(each_gpu_has_its_own_and_the_cpu_has_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
