/* Runs one command: listens to its result, has it written, and says where things went. */
#include "command.h"

#include "app/help/help.h"
#include "base/text.h"
#include "check_paths.h"
#include "output/console.h"
#include "output/plot/gnuplot.h"
#include "output/plot/plot.h"
#include "output/row_sink.h"
#include "select_device.h"

#include <string.h>
#include <unistd.h>

struct run {
    const struct command *command;
    const struct cli_args *args;
    bool quiet;
    struct result result;
    struct progress progress;
    struct row_sink sink;             /* for OUTPUT_ROWS only */
    struct plot_options plot_options; /* likewise */
};

static bool on_row(void *context, const struct result *result)
{
    struct run *run = context;
    if (run->sink.to_terminal && !row_sink_holds_rows(&run->sink, result))
        progress_hide(&run->progress);
    return row_sink_put(&run->sink, result) && error_none();
}

static void on_warning(void *context, const char *text)
{
    struct run *run = context;
    progress_hide(&run->progress);
    console_line("warning", "%s", text);
}

static void on_progress(void *context, const char *what, size_t done, size_t total)
{
    struct run *run = context;
    progress_show(&run->progress, what, done, total);
}

static void run_command(struct run *run)
{
    run->progress = progress_start(run->quiet);
    const struct command *command = run->command;
    if (!error_none() ||
        !(command->run ? command->run(run->args, &run->result)
                       : measure_as_asked(command, run->args, NULL, &run->result))) {
        error_none(); /* records a caught signal as the cause, if there is no other */
        error_record(STATUS_FAILED, "%s stopped and gave no cause; please report this",
                     run->command->name);
    }
    progress_hide(&run->progress);
}

/* Where the summary goes. NULL if it is not shown, or was already written with a table on standard
 * output. */
static FILE *summary_stream(const struct run *run)
{
    if (run->quiet)
        return NULL;
    if (!run->sink.to_stdout)
        return stdout;
    return run->sink.format == FORMAT_TABLE || !isatty(STDERR_FILENO) ? NULL : stderr;
}

static void show_summary(const struct run *run)
{
    FILE *stream = summary_stream(run);
    if (!stream)
        return;
    write_summary(stream, &run->result, console_style(stream));
    fflush(stream);
}

static void say_written(const struct run *run, const char *what, const char *path)
{
    bool ends_table = !run->quiet && run->sink.to_stdout && run->sink.format == FORMAT_TABLE;
    FILE *stream = ends_table ? stdout : summary_stream(run);
    if (!stream)
        return;
    fprintf(stream, "Wrote %s to ", what);
    text_put(stream, path, strlen(path));
    fputc('\n', stream);
}

static struct phrase count_rows(size_t count)
{
    return phrase_of("%zu row%s", count, count == 1 ? "" : "s");
}

/* The one line of a run that stopped early: why, and where its rows are. */
static int report_stop(const struct run *run)
{
    const struct row_sink *sink = &run->sink;
    if (sink->rows > 0 && (!sink->broken || sink->file.draft[0]))
        console_line(NULL, "%s; kept %s %s %s", error_text(), count_rows(sink->rows).text,
                     sink->to_stdout ? "on" : "in",
                     sink->file.draft[0] ? sink->file.draft : sink->file.name);
    else if (sink->broken && cli_given(run->args, &option_plot))
        console_line(NULL, "%s; the plot was not drawn", error_text());
    else
        console_error();
    return error_status();
}

/* Returns a CSV file from which the plot can be drawn later, making one if there is none. */
static const char *keep_for_plot(const struct run *run, const char *plot, struct atomic_file *spare)
{
    if (run->sink.format == FORMAT_CSV && run->sink.to_disk)
        return run->sink.to_stdout ? NULL : run->sink.file.name;
    if (run->result.rows.row_count == 0 || !atomic_file_open_beside(spare, plot, ".csv"))
        return NULL;
    write_csv(spare->stream, &run->result.rows);
    bool kept = atomic_file_commit(spare);
    atomic_file_discard(spare);
    return kept ? spare->target : NULL;
}

static int draw_plot(const struct run *run, const char *plot)
{
    const struct plot_source source = {.rows = &run->result.rows};
    const char *kind = source.rows->row_count ? table_text(source.rows, 0, COL(kind)) : "";
    if (error_none() &&
        plot_draw(command_plot_of(kind, run->command), &source, 1, run->plot_options, plot)) {
        say_written(run, "the plot", plot);
        return STATUS_OK;
    }
    struct atomic_file spare;
    const char *data = keep_for_plot(run, plot, &spare);
    console_line(NULL, "%s%s%s", error_text(), data ? "; the rows are kept in " : "",
                 data ? data : "");
    return error_status() > STATUS_SIGNAL ? error_status() : STATUS_FAILED;
}

static int conclude(const struct run *run)
{
    atomic_file_flush_stdout();
    return error_status() != STATUS_OK ? console_error() : run->result.status;
}

static bool read_plot_options(struct run *run)
{
    if (cli_given(run->args, &option_plot_size) && !cli_given(run->args, &option_plot))
        return failure(STATUS_USAGE, "--plot-size has no picture to size; add --plot FILE");
    return command_read_plot_options(run->args, &run->plot_options);
}

static int run_with_rows(struct run *run)
{
    const char *output = cli_text(run->args, &option_output);
    const char *plot = cli_text(run->args, &option_plot);
    if (!read_plot_options(run) ||
        !row_sink_open(&run->sink, output ? output : "-", cli_choice(run->args, &option_format)))
        return console_error();
    if (plot && !gnuplot_is_installed())
        result_warn(&run->result,
                    "gnuplot is not installed, so '%s' cannot be drawn; the rows "
                    "will be kept as CSV to draw later",
                    plot);
    run->result.listener.row = on_row;
    run_command(run);
    bool finished = row_sink_close(&run->sink, &run->result);
    show_summary(run);
    if (!finished)
        return report_stop(run);
    if (!run->sink.to_stdout)
        say_written(run, count_rows(run->sink.rows).text, run->sink.file.name);
    int status = plot ? draw_plot(run, plot) : STATUS_OK;
    return status != STATUS_OK ? status : conclude(run);
}

static int run_with_own_output(struct run *run)
{
    run_command(run);
    show_summary(run);
    return conclude(run);
}

static int run_parsed(const struct command *command, const struct cli_args *args)
{
    struct run run = {.command = command, .args = args, .quiet = cli_given(args, &option_quiet)};
    result_init(&run.result, command->name);
    run.result.shown = command->shown;
    run.result.summary_place = command->summary_place;
    run.result.listener = (struct result_listener){NULL, on_warning, on_progress, &run};
    int status = command->output == OUTPUT_ROWS ? run_with_rows(&run) : run_with_own_output(&run);
    result_free(&run.result);
    return status;
}

int driver_run(const struct command *command, int argc, char **argv)
{
    const struct command_options options = command_options(command);
    struct cli_args *args =
        check_dashes(command, argc, argv) ? cli_parse(options.list, argc, argv) : NULL;
    int status;
    if (args && cli_given(args, &option_help)) {
        help_command(stdout, command);
        atomic_file_flush_stdout();
        status = console_error();
    } else {
        status = args && check_operands_and_paths(command, args) ? run_parsed(command, args)
                                                                 : console_error();
    }
    cli_free(args);
    return status;
}
