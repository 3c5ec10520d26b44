/* The driver, with a command that ends in ways that a real device cannot be made to. */
#include "app/command.h"

#include "app/signals.h"
#include "scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct cli_option option_end = {.name = "end", .type = CLI_TEXT, .preset = "well"};

static bool run_scripted(const struct cli_args *args, struct result *result)
{
    const char *end = cli_text(args, &option_end);
    if (strcmp(end, "refused") == 0)
        return failure(STATUS_DEVICE, "no device");
    if (strcmp(end, "at-once") == 0)
        return raise(SIGINT) == 0 && error_none();
    for (int i = 1; i <= 2; i++) {
        table_add_row(&result->rows);
        table_put_real(&result->rows, "sm", i, 0);
        result_end_row(result);
    }
    result_warn(result, "noisy");
    if (strcmp(end, "lost") == 0)
        return failure(STATUS_FAILED, "device lost");
    result_say(result, "All is well.");
    result->status = strcmp(end, "different") == 0 ? STATUS_DIFFERENT : STATUS_OK;
    return strcmp(end, "mute") != 0;
}

static const struct command scripted = {
    .name = "map",
    .operands = "[FILE...]",
    .options = (const struct cli_option *const[]){&option_end, NULL},
    .plot = {.script = "map.gp"},
    .run = run_scripted,
};

/* Returns the exit status, and leaves the output in the files `out` and `err`. */
static int drive(char **argv)
{
    int argc = 0;
    while (argv[argc])
        argc++;
    fflush(NULL);
    if (fork() == 0) {
        dup2(creat("out", 0600), STDOUT_FILENO);
        dup2(creat("err", 0600), STDERR_FILENO);
        signals_catch();
        _exit(driver_run(&scripted, argc, argv));
    }
    int status = 0;
    wait(&status);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

#define DRIVE(...) drive((char *[]){"map", __VA_ARGS__, NULL})

static void assert_holds(const char *path, const char *text)
{
    if (!strstr(scratch_read(path), text))
        fail_msg("%s lacks '%s':\n%s", path, text, scratch_read(path));
}

static void a_conclusion_is_the_exit_status_and_the_file_is_complete(void **state)
{
    (void)state;
    assert_int_equal(DRIVE("--end", "different", "-o", "a.csv"), STATUS_DIFFERENT);
    assert_holds("a.csv", "\n2,map,1,r");
    assert_string_equal(scratch_read("out"), "All is well.\nWrote 2 rows to a.csv\n");
}

static void quiet_keeps_warnings(void **state)
{
    (void)state;
    assert_int_equal(DRIVE("-qo", "a.csv"), STATUS_OK);
    assert_string_equal(scratch_read("out"), "");
    assert_string_equal(scratch_read("err"), "l2chase: warning: noisy\n");
}

static void a_failure_keeps_its_rows_and_the_earlier_file(void **state)
{
    (void)state;
    scratch_write("a.json", "old");
    assert_int_equal(DRIVE("--end", "lost", "-o", "a.json"), STATUS_FAILED);
    assert_string_equal(scratch_read("a.json"), "old");
    assert_holds("err", "l2chase: device lost; kept 2 rows in a.json.partial\n");
    assert_holds("a.json.partial", "{\"sm\": 2, ");
    assert_holds("a.json.partial", "\"complete\": false,\n  \"error\": \"device lost\"\n}\n");
}

static void a_refusal_leaves_only_its_error(void **state)
{
    (void)state;
    assert_int_equal(DRIVE("--end", "refused", "-o", "a.csv"), STATUS_DEVICE);
    assert_string_equal(scratch_names(), "err out ");
    assert_int_equal(DRIVE("--end", "refused", "--format", "json"), STATUS_DEVICE);
    assert_string_equal(scratch_read("out"), "");
    assert_string_equal(scratch_read("err"), "l2chase: no device\n");
}

static void json_is_whole_after_a_signal_before_the_first_row(void **state)
{
    (void)state;
    assert_int_equal(DRIVE("--end", "at-once", "--format", "json"), STATUS_SIGNAL + SIGINT);
    assert_holds("out", "\"command\": \"map\",\n  \"rows\": [\n  ],");
    assert_holds("out", "\"error\": \"interrupted by SIGINT\"\n}\n");
}

static void a_failure_without_a_cause_is_still_a_failure(void **state)
{
    (void)state;
    assert_int_equal(DRIVE("--end", "mute", "-o", "a.csv"), STATUS_FAILED);
    assert_string_equal(scratch_names(), "a.csv.partial err out ");
}

static void an_input_is_never_the_output(void **state)
{
    (void)state;
    scratch_write("in.csv", "old");
    assert_int_equal(symlink("in.csv", "p.svg"), 0);
    assert_int_equal(DRIVE("in.csv", "-o", "./in.csv"), STATUS_USAGE);
    assert_int_equal(DRIVE("in.csv", "--plot", "p.svg"), STATUS_USAGE);
    assert_holds("err", "--plot 'p.svg' would replace an input file");
    assert_string_equal(scratch_read("in.csv"), "old");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_conclusion_is_the_exit_status_and_the_file_is_complete),
        SCRATCH_TEST(quiet_keeps_warnings),
        SCRATCH_TEST(a_failure_keeps_its_rows_and_the_earlier_file),
        SCRATCH_TEST(a_refusal_leaves_only_its_error),
        SCRATCH_TEST(json_is_whole_after_a_signal_before_the_first_row),
        SCRATCH_TEST(a_failure_without_a_cause_is_still_a_failure),
        SCRATCH_TEST(an_input_is_never_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
