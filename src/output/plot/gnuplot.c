#include "gnuplot.h"

#include "base/alloc.h"
#include "base/error.h"
#include "embedded.h"
#include "output/atomic_file.h"
#include "results/csv_write.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char rows_name[] = "rows.csv", errors_name[] = "errors.txt";

/* A private folder holds the scripts, the rows and what gnuplot says. */
struct drawing {
    const struct gnuplot_job *job;
    const char *path;
    char folder[PATH_MAX - NAME_MAX];
};

struct path {
    char text[PATH_MAX];
};

static struct path inside(const struct drawing *drawing, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", drawing->folder, name);
    return path;
}

/* gnuplot stops at once if GNUTERM names a terminal that it lacks, though every script sets its
 * own. The caller frees the list. */
static char **environment_without_terminal(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept), **end = kept;
    for (size_t i = 0; kept && i < count; i++)
        if (strncmp(environ[i], "GNUTERM=", strlen("GNUTERM=")) != 0)
            *end++ = environ[i];
    return kept;
}

/* Returns 0, or why it could not start. */
static int start(pid_t *child, char *const argv[], int output, const char *errors)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    char **environment = environment_without_terminal();
    error = environment ? posix_spawnp(child, argv[0], &actions, NULL, argv, environment) : ENOMEM;
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool gnuplot_is_installed(void)
{
    pid_t child;
    char *const argv[] = {"gnuplot", "--version", NULL};
    if (start(&child, argv, STDERR_FILENO, "/dev/null") != 0)
        return false;
    waitpid(child, NULL, 0);
    return true;
}

static bool write_script(FILE *stream, const void *text)
{
    fputs(text, stream);
    return true;
}

/* gnuplot reads a backslash in a field as an escape, and lets "&#" and "]]>" into an SVG as
 * markup. An invisible character breaks those up. */
static void protect_text(struct table *rows, size_t row, int column)
{
    static const char word_joiner[] = "\u2060";
    const char *text = table_text_at(rows, row, column);
    if (!strpbrk(text, "\\&]"))
        return;
    char *safe = alloc_array(strlen(text) + 1, sizeof word_joiner), *end = safe;
    for (; safe && *text; text++) {
        bool is_markup = strncmp(text, "&#", 2) == 0 || strncmp(text, "]>", 2) == 0;
        *end++ = *text;
        end = stpcpy(end, *text == '\\' ? "\\" : is_markup ? word_joiner : "");
    }
    table_set_text(rows, row, column, safe);
    free(safe);
}

static bool protect_rows(struct table *rows)
{
    /* An empty last field would be read as whatever stood there in an earlier line. */
    int last = table_add_column(rows, "plot_end", COLUMN_TEXT, 0);
    for (size_t row = 0; row < rows->row_count; row++) {
        for (int column = 0; column < last; column++)
            protect_text(rows, row, column);
        table_set_text(rows, row, last, ".");
    }
    return error_status() == STATUS_OK;
}

static bool fill_folder(const struct drawing *drawing)
{
    for (const struct embedded_file *file = embedded_plots; file->name; file++)
        if (!atomic_file_write(inside(drawing, file->name).text, write_script, file->text))
            return false;
    return protect_rows(drawing->job->rows) &&
           atomic_file_write(inside(drawing, rows_name).text, write_csv, drawing->job->rows);
}

static void remove_folder(const struct drawing *drawing)
{
    for (const struct embedded_file *file = embedded_plots; file->name; file++)
        unlink(inside(drawing, file->name).text);
    unlink(inside(drawing, rows_name).text);
    unlink(inside(drawing, errors_name).text);
    rmdir(drawing->folder);
}

/* The last line of gnuplot's errors is the cause; those before it warn, or quote the script. */
static bool report_error(const struct drawing *drawing, int status)
{
    char line[1024], last[sizeof line] = "";
    FILE *errors = fopen(inside(drawing, errors_name).text, "re");
    while (errors && fgets(line, sizeof line, errors)) {
        line[strcspn(line, "\n")] = '\0';
        const char *folder = strstr(line, drawing->folder);
        const char *words = folder ? folder + strlen(drawing->folder) + 1 : line;
        if (words[strspn(words, " \t")])
            snprintf(last, sizeof last, "%s%s", folder ? "\"" : "", words + strspn(words, " \t"));
    }
    if (errors)
        fclose(errors);
    if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_USAGE) /* too low a --plot-size */
        return failure(STATUS_USAGE, "cannot draw '%.500s': %s", drawing->path, last);
    if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_UNTRUSTED) /* the script's own verdict */
        return failure(STATUS_UNTRUSTED, "nothing to draw in '%.500s': %s; measure again",
                       drawing->path, last);
    return failure(STATUS_FAILED, "gnuplot could not draw '%.500s' (%s); %s", drawing->path,
                   WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                   : *last             ? last
                                       : "it wrote no picture",
                   "it needs such rows as l2chase records, and gnuplot 5.4 or later with cairo");
}

/* The picture passes through here because gnuplot does not notice a full disk. */
static size_t copy_picture(int from, FILE *to)
{
    size_t total = 0;
    struct pollfd source = {.fd = from, .events = POLLIN};
    char bytes[16384];
    while (error_none()) {
        if (poll(&source, 1, 100) <= 0)
            continue;
        ssize_t count = read(from, bytes, sizeof bytes);
        if (count <= 0)
            break;
        fwrite(bytes, 1, (size_t)count, to);
        total += (size_t)count;
    }
    return total;
}

static bool collect(const struct drawing *drawing, pid_t child, int from, FILE *picture)
{
    size_t bytes = copy_picture(from, picture);
    if (!error_none())
        kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    return error_none() && ((status == 0 && bytes > 0) || report_error(drawing, status));
}

static bool cannot_start(const struct drawing *drawing, int error)
{
    if (error == ENOENT)
        return failure(STATUS_FAILED,
                       "gnuplot is not installed, so '%.500s' was not drawn; install "
                       "it, or draw on another machine",
                       drawing->path);
    return failure(STATUS_FAILED,
                   "cannot start gnuplot to draw '%.500s': %s; check its installation",
                   drawing->path, strerror(error));
}

static bool run_gnuplot(FILE *picture, const void *context)
{
    const struct drawing *drawing = context;
    struct path script = inside(drawing, drawing->job->script);
    struct path rows = inside(drawing, rows_name);
    char *const argv[] = {"gnuplot",
                          "-d",
                          "-c",
                          script.text,
                          rows.text,
                          (char *)drawing->job->format,
                          (char *)drawing->job->unit,
                          NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cannot_start(drawing, errno);
    pid_t child;
    int error = start(&child, argv, ends[1], inside(drawing, errors_name).text);
    close(ends[1]);
    bool drawn = error ? cannot_start(drawing, error) : collect(drawing, child, ends[0], picture);
    close(ends[0]);
    return drawn;
}

bool gnuplot_draw(const struct gnuplot_job *job, const char *path)
{
    struct drawing drawing = {.job = job, .path = path};
    const char *temporary = getenv("TMPDIR");
    if (!temporary || temporary[0] != '/') /* a relative name could start with < or - */
        temporary = P_tmpdir;
    snprintf(drawing.folder, sizeof drawing.folder, "%s/l2chase-XXXXXX", temporary);
    if (!mkdtemp(drawing.folder))
        return failure(STATUS_FAILED,
                       "cannot make a folder for gnuplot in '%.500s': %s; set TMPDIR", temporary,
                       strerror(errno));
    bool drawn = fill_folder(&drawing) && atomic_file_write(path, run_gnuplot, &drawing);
    remove_folder(&drawing);
    return drawn;
}
