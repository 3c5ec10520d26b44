#include "drive.h"

#include "app/signals.h"
#include "commands/list.h"
#include "results/csv_read.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char last_line[256];
static struct table rows;
static FILE *real_err;
static int real_out;

int drive_enter(void **state)
{
    machine_reset();
    return scratch_enter(state);
}

/* Descriptor 2 stays where it is, so that a sanitizer's report is seen. */
static void capture_output(void)
{
    fflush(NULL);
    real_err = stderr;
    real_out = dup(STDOUT_FILENO);
    int out = creat("out", 0600);
    dup2(out, STDOUT_FILENO);
    close(out);
    stderr = fopen("err", "w");
}

static void release_output(void)
{
    if (!real_err)
        return;
    fflush(stdout);
    fclose(stderr);
    stderr = real_err;
    real_err = NULL;
    dup2(real_out, STDOUT_FILENO);
    close(real_out);
}

static void forget_rows(void)
{
    table_free(&rows);
    rows = (struct table){0};
}

int drive_leave(void **state)
{
    release_output(); /* if the command crashed */
    machine_end_process();
    forget_rows();
    return scratch_leave(state);
}

static int run_captured(int argc, char **argv)
{
    capture_output();
    error_clear();
    command_set_list(command_list);
    int status = driver_run(command_find(argv[0]), argc, argv);
    machine_end_process();
    release_output();
    return status;
}

/* The program never forgets a signal, so a run that gets one needs a process of its own. The
 * others stay in this one, where LeakSanitizer sees what they leave. */
static int run_in_child(int argc, char **argv)
{
    fflush(NULL);
    if (fork() == 0) {
        signal(machine->signal, SIG_DFL);
        signals_catch();
        _exit(run_captured(argc, argv));
    }
    int status = 0;
    wait(&status);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

int drive_as_is(const char *line)
{
    char words[sizeof last_line];
    char *argv[32] = {NULL};
    int argc = 0;
    snprintf(last_line, sizeof last_line, "%s", line);
    snprintf(words, sizeof words, "%s", line);
    for (char *rest = words; rest;)
        argv[argc++] = strsep(&rest, " ");
    forget_rows();
    int status = machine->signal ? run_in_child(argc, argv) : run_captured(argc, argv);
    if (machine->misuse[0])
        fail_msg("%s (fateful call %zu): %s", line, machine->fateful_call, machine->misuse);
    return status;
}

bool gpus_are_as_found(void)
{
    for (const struct fake_gpu *gpu = machine->gpus; gpu < machine->gpus + FAKE_GPUS; gpu++)
        if (gpu->set_aside_bytes != FAKE_FOUND_SET_ASIDE_BYTES || gpu->has_persisting_lines ||
            gpu->flags)
            return false;
    return true;
}

int drive(const char *format, ...)
{
    char line[sizeof last_line];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    int status = drive_as_is(line);
    if (!gpus_are_as_found())
        fail_msg("%s left a set-aside, persisting lines or its scheduling", line);
    return status;
}

void read_rows_of(const char *path)
{
    forget_rows();
    if (!csv_read_file(path, &rows))
        fail_msg("%s: %s", last_line, error_text());
}

size_t row_count(void)
{
    error_clear();
    if (rows.row_count == 0 && *scratch_read("out") && !csv_read_file("out", &rows))
        fail_msg("%s: %s", last_line, error_text());
    return rows.row_count;
}

double number_at(size_t row, const char *column)
{
    assert_true(row < row_count());
    return table_number(&rows, row, column);
}

const char *text_at(size_t row, const char *column)
{
    assert_true(row < row_count());
    return table_text(&rows, row, column);
}

bool error_holds(const char *words)
{
    static const char warning[] = "l2chase: warning: ";
    const char *line = scratch_read("err");
    while (strncmp(line, warning, strlen(warning)) == 0 && strchr(line, '\n'))
        line = strchr(line, '\n') + 1;
    return strstr(line, "l2chase: ") == line && strstr(line, words) &&
           strcspn(line, "\n") == strlen(line) - 1;
}

void assert_near(size_t row, const char *column, double value, double tolerance)
{
    double found = number_at(row, column);
    if (!(fabs(found - value) <= tolerance) && !(isnan(found) && isnan(value)))
        fail_msg("%s: %s is %g in row %zu, not %g", last_line, column, found, row, value);
}

void assert_said(const char *words)
{
    if (!strstr(scratch_read("err"), words))
        fail_msg("%s did not say '%s':\n%s", last_line, words, scratch_read("err"));
}

void assert_refused(const char *line, int status, const char *words)
{
    int found = drive("%s", line);
    if (found != status || !error_holds(words))
        fail_msg("%s: expected status %d and '%s', got %d and:\n%s", line, status, words, found,
                 scratch_read("err"));
    assert_string_equal(scratch_read("out"), "");
}
