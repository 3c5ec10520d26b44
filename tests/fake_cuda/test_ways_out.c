/* However a command ends, it says why in one line, leaks nothing and leaves the GPU as it was.
 *
 * Each call of a clean run is made fateful in turn. Of those that a loop repeats from one call
 * stack, the first and the last stand for all. */
#include "drive.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define PINNED_SWEEP "sweep --ws 2K --mode cg --evict 256K --persist "

struct fate {
    int signal;
    bool is_sticky;
};

/* Not GPU 0, which is current by default and would hide a call that went to the wrong GPU. */
static void set_up(char *line, size_t size, const char *command)
{
    machine_reset();
    machine->gpu_count = FAKE_GPUS;
    snprintf(line, size, "%s --device 1", command);
}

/* Nothing can be done when the very call that would undo something fails. */
static bool is_last_undoing(const struct machine *clean, const char *name, size_t number)
{
    for (size_t i = 0; i < clean->call_site_count; i++)
        if (clean->call_sites[i].name == name && clean->call_sites[i].last > number)
            return false;
    return !strcmp(name, "cudaDeviceSetLimit") || !strcmp(name, "cudaCtxResetPersistingL2Cache") ||
           !strcmp(name, "cudaSetDeviceFlags");
}

static void meet_fate(const char *command, struct fate fate, const struct machine *clean,
                      const char *name, size_t number)
{
    char line[256];
    set_up(line, sizeof line, command);
    machine->fateful_call = number;
    machine->signal = fate.signal;
    machine->failure_is_sticky = fate.is_sticky;
    int status = drive_as_is(line);
    int expected = fate.signal                           ? STATUS_SIGNAL + fate.signal
                   : !strcmp(name, "cudaGetDeviceCount") ? STATUS_DEVICE
                                                         : STATUS_FAILED;
    bool can_undo = fate.signal || !(fate.is_sticky || is_last_undoing(clean, name, number));
    const char *wrong = status != expected ? "the wrong status"
                        : !error_holds(fate.signal ? "interrupted by SIG" : ": unknown error; ")
                            ? "the wrong message"
                        : can_undo && !gpus_are_as_found() ? "a set-aside or persisting lines left"
                        : machine->gpus[0].was_used        ? "a context on another GPU"
                                                           : NULL;
    if (wrong)
        fail_msg("%s, call %zu (%s): %s; status %d and:\n%s", line, number, name, wrong, status,
                 scratch_read("err"));
}

static void meet_fate_at_each_call(const char *command, struct fate fate)
{
    static struct machine clean;
    char line[256];
    set_up(line, sizeof line, command);
    machine->notes_call_sites = true;
    assert_int_equal(drive("%s", line), STATUS_OK);
    assert_true(row_count() > 0 && machine->call_site_count > 0);
    clean = *machine;
    for (size_t i = 0; i < clean.call_site_count; i++) {
        const struct call_site *site = &clean.call_sites[i];
        meet_fate(command, fate, &clean, site->name, site->first);
        if (site->last != site->first)
            meet_fate(command, fate, &clean, site->name, site->last);
    }
}

static void fail_each_call(const char *command)
{
    meet_fate_at_each_call(command, (struct fate){0});
}

static void a_call_fails_under_each_kind_of_window(void **state)
{
    (void)state;
    fail_each_call(PINNED_SWEEP "--attach stream");
    fail_each_call(PINNED_SWEEP "--attach launch");
    fail_each_call(PINNED_SWEEP "--attach graph");
}

static void a_call_fails_after_loads_that_pin_without_a_window(void **state)
{
    (void)state;
    fail_each_call("sweep --ws 2K --mode evict-last");
}

static void a_call_fails_in_each_memory(void **state)
{
    (void)state;
    fail_each_call("sweep --ws 2K --memory shared,cluster,constant,texture");
    fail_each_call("sweep --ws 2K --mode cg --persist --memory host,host-wc,managed");
    fail_each_call("sweep --ws 2K --mode evict-last --memory peer:2");
}

static void a_call_fails_in_the_other_commands(void **state)
{
    (void)state;
    fail_each_call("load --ws 2K --traffic copy");
    fail_each_call("hist --ws 128K --persist");
    fail_each_call("map --ws 2K");
    fail_each_call("bandwidth --ws 16K --traffic copy --in-flight 8K --mode bulk");
    fail_each_call("bandwidth --ws 64M --memory host,peer:2");
    fail_each_call("handoff --memory device,cluster");
    fail_each_call("explain graphs");
    fail_each_call("persist --ws 2K --evict 256K --reuse random");
}

static void every_call_fails_from_one_on(void **state)
{
    (void)state;
    meet_fate_at_each_call(PINNED_SWEEP "--attach graph", (struct fate){.is_sticky = true});
}

static void a_signal_comes_during_each_call(void **state)
{
    (void)state;
    meet_fate_at_each_call(PINNED_SWEEP "--attach stream", (struct fate){.signal = SIGINT});
    meet_fate_at_each_call(PINNED_SWEEP "--attach graph", (struct fate){.signal = SIGTERM});
    meet_fate_at_each_call("sweep --ws 2K --mode cg --persist --attach launch",
                           (struct fate){.signal = SIGINT});
    meet_fate_at_each_call("sweep --ws 2K --mode evict-last --memory peer:2,device",
                           (struct fate){.signal = SIGHUP});
}

static void the_output_fails(void **state)
{
    (void)state;
    assert_refused(PINNED_SWEEP "-qo /dev/full", STATUS_FAILED, "No space left");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVE_TEST(a_signal_comes_during_each_call), /* forks, so first, while the heap is small */
        DRIVE_TEST(a_call_fails_under_each_kind_of_window),
        DRIVE_TEST(a_call_fails_after_loads_that_pin_without_a_window),
        DRIVE_TEST(a_call_fails_in_each_memory),
        DRIVE_TEST(a_call_fails_in_the_other_commands),
        DRIVE_TEST(every_call_fails_from_one_on),
        DRIVE_TEST(the_output_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
