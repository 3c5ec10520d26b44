/* The public interface, as a program that has its own use for the GPU would call it. */
#include "drive.h"
#include "l2chase.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static struct l2chase_point points[1024];
static struct l2chase_level levels[8];
static char names[64];
static size_t point_count, level_count, most_points;

static int keep_point(const struct l2chase_point *point, void *user)
{
    assert_ptr_equal(user, points);
    points[point_count++] = *point;
    return point_count == most_points;
}

static void keep_level(const struct l2chase_level *level, void *user)
{
    (void)user;
    levels[level_count++] = *level;
    snprintf(names + strlen(names), sizeof names - strlen(names), "%s:%s ", level->mode,
             level->name);
}

static int sweep(int index, const void *options)
{
    struct l2chase_device *device = NULL;
    point_count = level_count = 0;
    names[0] = '\0';
    error_clear();
    int status = l2chase_open(index, &device);
    status = status ? status : l2chase_sweep(device, options, keep_point, points);
    l2chase_close(device);
    machine_end_process();
    assert_string_equal(machine->misuse, "");
    most_points = 0;
    return status;
}

#define OPTIONS(...)                                                                               \
    (&(struct l2chase_sweep_options){sizeof(struct l2chase_sweep_options), __VA_ARGS__})

static void a_sweep_and_its_levels_are_those_of_the_machine(void **state)
{
    (void)state;
    assert_int_equal(sweep(0, OPTIONS(1024, 32 << 20, .steps = 4)), L2CHASE_OK);
    assert_int_equal(point_count, 2 * 61);
    assert_int_equal(l2chase_levels(NULL, points, point_count, keep_level, NULL), L2CHASE_OK);
    assert_string_equal(names, "ca:L1 ca:L2 ca:DRAM cg:L2 cg:DRAM ");
    assert_float_equal(levels[0].latency_cycles, L1_CYCLES, 0.01);
    assert_float_equal(levels[1].fits_bytes, FAKE_L2_BYTES, 0);
    assert_float_equal(levels[2].latency_ns, 1e3 * DRAM_CYCLES / FAKE_MHZ, 0.1);
}

static void a_size_that_is_left_out_takes_its_default(void **state)
{
    (void)state;
    assert_int_equal(sweep(0, OPTIONS(.to_bytes = 8192, .mode = "cg", .steps = 1)), L2CHASE_OK);
    assert_int_equal(point_count, 4);
    assert_int_equal(points[0].ws_bytes, 1024);
    assert_int_equal(points[3].ws_bytes, 8192);
    assert_int_equal(sweep(0, OPTIONS(.to_bytes = 512, .mode = "cg")), L2CHASE_OK);
    assert_int_equal(point_count, 1);
    assert_int_equal(sweep(0, OPTIONS(.from_bytes = 8192, .mode = "cg")), L2CHASE_OK);
    assert_int_equal(point_count, 1);
}

static void the_callers_gpu_and_pinned_lines_are_left_as_they_were(void **state)
{
    (void)state;
    machine->gpu_count = 2;
    machine->gpus[1].has_persisting_lines = true;
    machine->gpus[1].flags = cudaDeviceScheduleBlockingSync;
    most_points = 3;
    assert_int_equal(sweep(1, OPTIONS(.mode = "cs")), L2CHASE_OK);
    assert_int_equal(point_count, 3);
    assert_int_equal(machine->current, 0);
    assert_false(machine->gpus[0].was_used);
    assert_true(machine->gpus[1].has_persisting_lines);
    assert_int_equal(machine->gpus[1].flags, cudaDeviceScheduleBlockingSync);
    assert_int_equal(machine->capture_mode, cudaStreamCaptureModeGlobal);
}

static void structs_of_earlier_and_later_releases_are_understood(void **state)
{
    (void)state;
    const size_t shorter[] = {2 * sizeof(size_t), 4096};
    assert_int_equal(sweep(0, shorter), L2CHASE_OK);
    assert_int_equal(points[1].ws_bytes, 4096);
    struct {
        struct l2chase_sweep_options known;
        uint64_t added;
    } longer = {{sizeof longer, .from_bytes = 4096}, 0};
    assert_int_equal(sweep(0, &longer), L2CHASE_OK);
    longer.added = 1;
    assert_int_equal(sweep(0, &longer), L2CHASE_USAGE);

    struct {
        struct l2chase_point known;
        uint64_t added;
    } wide[8] = {0};
    for (size_t i = 0; i < 8; i++)
        wide[i].known = (struct l2chase_point){sizeof *wide, 1024U << i, .latency_cycles = 32,
                                               .latency_ns = NAN};
    assert_int_equal(l2chase_levels(NULL, &wide->known, 8, keep_level, NULL), L2CHASE_OK);
    assert_string_equal(names, ":L1 ");
}

static void *read_error(void *text)
{
    snprintf(text, 64, "%s", l2chase_last_error());
    return NULL;
}

static void a_failure_has_its_status_and_a_message_on_its_own_thread(void **state)
{
    (void)state;
    const struct {
        const void *options;
        int index, status;
        const char *words;
    } cases[] = {{NULL, 5, L2CHASE_DEVICE, "no GPU 5"},
                 {&(struct l2chase_sweep_options){0}, 0, L2CHASE_USAGE, "sizeof"},
                 {OPTIONS(.from_bytes = 100), 0, L2CHASE_USAGE, "fewer than two nodes"},
                 {OPTIONS(8192, .to_bytes = 4096), 0, L2CHASE_USAGE, "smaller size first"},
                 {OPTIONS(.mode = "evict-last"), 0, L2CHASE_USAGE, "no mode 'evict-last'"},
                 {OPTIONS(.mode = "cg"), L2CHASE_CPU, L2CHASE_USAGE, "choose plain"},
                 {OPTIONS(.from_bytes = 1ULL << 36), 0, L2CHASE_DEVICE, "has room for"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(sweep(cases[i].index, cases[i].options), cases[i].status);
        if (!strstr(l2chase_last_error(), cases[i].words))
            fail_msg("'%s' lacks '%s'", l2chase_last_error(), cases[i].words);
    }
    char other[64] = "?";
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_error, other), 0);
    pthread_join(thread, NULL);
    assert_string_equal(other, "");
    machine->gpus->slice_ns = 2000000;
    assert_int_equal(sweep(0, OPTIONS(.from_bytes = 4096)), L2CHASE_UNTRUSTED);
    assert_string_equal(points->status, "disturbed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(a_sweep_and_its_levels_are_those_of_the_machine),
        DRIVE_TEST(a_size_that_is_left_out_takes_its_default),
        DRIVE_TEST(the_callers_gpu_and_pinned_lines_are_left_as_they_were),
        DRIVE_TEST(structs_of_earlier_and_later_releases_are_understood),
        DRIVE_TEST(a_failure_has_its_status_and_a_message_on_its_own_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
