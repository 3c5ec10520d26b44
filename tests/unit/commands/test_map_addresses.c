/* map --addresses on model GPUs whose homes are known. */
#include "commands/addresses/addresses.h"

#include "app/select_device.h"
#include "base/units.h"
#include "model_device.h"
#include "near.h"
#include "scratch.h"

#include <math.h>
#include <string.h>

#define HOMES_TEST(test) cmocka_unit_test_setup_teardown(test, two_partitions, free_result)

enum { NEAR_CYCLES = 200, FAR_CYCLES = 350, ALL_LINES = 6 * 16384 };

static struct model_spec spec;
static struct result result;
static const struct table *const rows = &result.rows;

static int two_partitions(void **state)
{
    (void)state;
    spec = model_spec(256 * KIB);
    spec.far_cycles = FAR_CYCLES - NEAR_CYCLES;
    spec.home_mask = 0x14a800;
    spec.home_block_bytes = 2 * MIB;
    return 0;
}

static int free_result(void **state)
{
    (void)state;
    result_free(&result);
    return 0;
}

static struct device *open_model(int index)
{
    (void)index;
    return &model_device_open(spec)->device;
}

/* Returns the finding. */
static const struct table *measure(const char *verdict, int status)
{
    static const struct command command = {.name = "map", .measure = map_addresses_measure};
    struct backend model = cpu_backend;
    model.kind = DEVICE_GPU;
    model.abilities = GPU_ABILITIES;
    model.open = open_model;
    error_clear();
    result_free(&result);
    result_init(&result, command.name);
    assert_true(measure_devices(&command, &(struct settings){&model, "0", -1, .seed = 1}, &result));
    assert_int_equal(result.status, status);
    assert_int_equal(table_count(rows, 0, COL(verdict), verdict), rows->row_count);
    assert_int_equal(table_count(rows, 0, COL(kind), "map-addresses"), rows->row_count);
    double lines = 0;
    for (size_t row = 0; row < rows->row_count; row++)
        lines += table_number(rows, row, COL(lines));
    assert_near(lines, ALL_LINES, 0);
    const struct result_part *part = result.parts;
    while (part->type != PART_FINDING)
        part = part->next;
    assert_string_equal(table_text(&part->table, 0, COL(verdict)), verdict);
    return &part->table;
}

static void assert_said(const char *words)
{
    const struct result_part *part = result.parts;
    while (part && !strstr(part->text, words))
        part = part->next;
    if (!part)
        fail_msg("'%s' was not said", words);
}

static size_t count_empty(const char *column)
{
    size_t count = 0;
    for (size_t row = 0; row < rows->row_count; row++)
        count += isnan(table_number(rows, row, column)) ? 1 : 0;
    return count;
}

/* The model's buffers do not start at a page, so offsets into them would give other bits. */
static void the_rule_and_both_latencies_are_the_models(void **state)
{
    (void)state;
    spec.slice_cycles = 30;
    spec.load_noise = 0.02;
    const struct table *homes = measure("rule", STATUS_OK);
    assert_string_equal(table_text(homes, 0, COL(address_mask)), "0x14a800");
    assert_near(table_number(homes, 0, COL(grain_bytes)), 2048, 0);
    assert_near(table_number(homes, 0, COL(page_bytes)), 2 * MIB, 0);
    assert_near(table_number(homes, 0, COL(predicted_pct)), 100, 0);
    assert_near(table_number(homes, 0, COL(near_cycles)), NEAR_CYCLES, 0.3);
    assert_near(table_number(homes, 0, COL(far_cycles)), FAR_CYCLES, 0.3);
    assert_near(table_number(homes, 0, COL(near_ci95_pct)), 0.055, 0.02);
    assert_said("bits 11, 13, 15, 18 and 20");
    for (size_t row = 0; row < rows->row_count; row++) {
        double home = table_number(rows, row, COL(partition));
        assert_near(table_number(rows, row, COL(near_sm)), home, 0);
        assert_near(table_number(rows, row, COL(latency_cycles)),
                    table_number(rows, row, home != 0 ? COL(far_cycles) : COL(near_cycles)), 0);
        assert_near(table_number(rows, row, COL(near_cycles)), NEAR_CYCLES, 25);
        assert_near(table_number(rows, row, COL(predicted_lines)),
                    table_number(rows, row, COL(lines)), 0);
        assert_string_equal(table_text(rows, row, COL(role)),
                            table_number(rows, row, COL(offset_bytes)) < 2 * MIB ? "fit" : "check");
    }
}

static void small_pages_bound_the_rule(void **state)
{
    (void)state;
    spec.home_block_bytes = 64 * KIB;
    const struct table *homes = measure("rule", STATUS_OK);
    assert_string_equal(table_text(homes, 0, COL(address_mask)), "0xa800");
    assert_said("Within each aligned 64 KiB");
}

static void homes_without_a_rule_still_have_a_grain_and_latencies(void **state)
{
    (void)state;
    spec.home_mask = 0;
    spec.home_block_bytes = 8 * KIB;
    const struct table *homes = measure("no rule", STATUS_OK);
    assert_string_equal(table_text(homes, 0, COL(address_mask)), "");
    assert_near(table_number(homes, 0, COL(grain_bytes)), 8 * KIB, 0);
    assert_near(table_number(homes, 0, COL(predicted_pct)), 50, 5);
    assert_near(table_number(homes, 0, COL(far_cycles)), FAR_CYCLES, 0);
    assert_int_equal(count_empty(COL(predicted_lines)), rows->row_count);
    assert_said("No parity of address bits");
}

static void slow_slices_are_no_second_partition(void **state)
{
    (void)state;
    spec.far_cycles = 0;
    spec.slice_cycles = 80;
    const struct table *homes = measure("one partition", STATUS_OK);
    assert_near(table_number(homes, 0, COL(near_cycles)), NEAR_CYCLES, 0.5);
    assert_true(isnan(table_number(homes, 0, COL(far_cycles))));
    assert_true(isnan(table_number(homes, 0, COL(grain_bytes))));
    assert_said("L2 has one partition");
}

static void partitions_that_do_not_show_are_inconclusive(void **state)
{
    (void)state;
    spec.has_local_atomics = true;
    measure("inconclusive", STATUS_UNTRUSTED);
    assert_said("does not show which");
    assert_int_equal(count_empty(COL(partition)), rows->row_count);
    spec.has_local_atomics = false;
    spec.far_cycles = 28;
    measure("inconclusive", STATUS_UNTRUSTED);
    assert_said("not clear whether L2 has a second partition");
}

static void passing_trouble_is_retried_and_lasting_trouble_gives_no_rule(void **state)
{
    (void)state;
    for (int is_outside = 0; is_outside < 2; is_outside++) {
        two_partitions(NULL);
        struct model_disturbance *trouble = is_outside ? &spec.outside : &spec.disturbance;
        spec.is_outside_heavy = true;
        *trouble = (struct model_disturbance){100, 3, 50};
        const struct table *homes = measure("rule", STATUS_OK);
        assert_near(table_number(homes, 0, COL(far_cycles)), FAR_CYCLES, 0);
        *trouble = (struct model_disturbance){2500, 1, 6};
        homes = measure("inconclusive", STATUS_UNTRUSTED);
        assert_true(isnan(table_number(homes, 0, COL(near_cycles))));
        assert_in_range(table_count(rows, 0, COL(status), "disturbed"), 1, rows->row_count / 2);
        assert_int_equal(count_empty(COL(latency_cycles)),
                         table_count(rows, 0, COL(status), "disturbed"));
        assert_said(is_outside ? "outside traffic" : "another process");
    }
}

static void rows_say_when_they_are_noisy_or_the_clock_moved(void **state)
{
    (void)state;
    spec.launch_noise = 0.02;
    spec.load_noise = 0.1;
    measure("rule", STATUS_OK);
    assert_true(table_count(rows, 0, COL(status), "noisy") > rows->row_count / 2);
    two_partitions(NULL);
    spec.clock_drift = 0.005;
    measure("rule", STATUS_OK);
    assert_int_equal(table_count(rows, 0, COL(status), "drifted"), rows->row_count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOMES_TEST(the_rule_and_both_latencies_are_the_models),
        HOMES_TEST(small_pages_bound_the_rule),
        HOMES_TEST(homes_without_a_rule_still_have_a_grain_and_latencies),
        HOMES_TEST(slow_slices_are_no_second_partition),
        HOMES_TEST(partitions_that_do_not_show_are_inconclusive),
        HOMES_TEST(passing_trouble_is_retried_and_lasting_trouble_gives_no_rule),
        HOMES_TEST(rows_say_when_they_are_noisy_or_the_clock_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
