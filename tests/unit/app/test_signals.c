/* Ctrl-C in the middle of a long chase. Each case runs in a process of its own. */
#include "app/signals.h"
#include "base/error.h"
#include "device/backends.h"
#include "scratch.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int status_of(int (*run)(void))
{
    if (fork() == 0) {
        signal(SIGINT, SIG_DFL);
        signals_catch();
        alarm(120);
        _exit(run());
    }
    int status = 0;
    wait(&status);
    return status;
}

static int chase_for_days(void)
{
    struct device *cpu = cpu_backend.open(0);
    struct chain chain = {.stride_bytes = 64};
    struct buffer *buffer = device_alloc(cpu, (struct memory){.kind = MEMORY_HOST}, 4096);
    struct chase_timing timing = {0};
    chain_resize(&chain, 64);
    device_place(cpu, &(struct place_step){&chain, buffer, .copies = 1});
    raise(SIGINT);
    /* Past the interface's own check, as if the signal came once the chase had begun. */
    cpu->ops->chase(
        cpu, &(struct chase_step){&chain, buffer, .batches = 3, .batch_hops = 1ULL << 48}, &timing);
    return error_status();
}

static void the_first_ends_a_chase_on_the_cpu(void **state)
{
    (void)state;
    int status = status_of(chase_for_days);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), STATUS_SIGNAL + SIGINT);
}

static int interrupt_twice(void)
{
    raise(SIGINT);
    raise(SIGINT);
    return 0;
}

static void the_second_ends_the_process_whatever_it_waits_for(void **state)
{
    (void)state;
    int status = status_of(interrupt_twice);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGINT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_ends_a_chase_on_the_cpu),
        cmocka_unit_test(the_second_ends_the_process_whatever_it_waits_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
