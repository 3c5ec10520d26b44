#include "files.h"

#include "app/check_paths.h"
#include "output/console.h"
#include "output/path.h"
#include "output/plot/gnuplot.h"
#include "output/row_sink.h"

bool program_files_read(struct program_files *files, const struct command *command,
                        const struct cli_option *output, const struct cli_args *args)
{
    *files = (struct program_files){command, cli_text(args, output), cli_text(args, &option_plot),
                                    .format = cli_choice(args, &option_format)};
    if (!files->output && cli_given(args, &option_format))
        return failure(STATUS_USAGE, "--format has no file to shape; add -o FILE");
    if (files->output && output_path_kind(files->output) == PATH_STDOUT)
        return failure(STATUS_USAGE, "standard output is the program's; give -o a file's name");
    if (files->plot && !gnuplot_is_installed())
        return failure(STATUS_FAILED,
                       "gnuplot is not installed, so --plot cannot be drawn; keep the "
                       "rows with -o FILE.csv, and draw them with l2chase plot");
    return check_row_paths(command, args, output) &&
           command_read_plot_options(args, &files->plot_options) &&
           (!files->output || atomic_file_check(files->output));
}

static void report_failure(void)
{
    console_error();
    error_clear();
}

static void write_rows(const struct program_files *files, const struct result *result)
{
    struct row_sink sink;
    if (files->output && row_sink_open(&sink, files->output, files->format)) {
        row_sink_put(&sink, result);
        row_sink_close(&sink, result);
    }
    report_failure();
}

void program_files_finish(const struct program_files *files, const struct result *result,
                          const char *answer)
{
    bool is_json =
        files->format == FORMAT_JSON || (files->format == FORMAT_UNCHOSEN && files->output &&
                                         text_has_extension(files->output, ".json"));
    const char *const empty[] = {is_json ? NULL : files->output, files->plot};
    if (is_json)
        write_rows(files, result);
    for (size_t i = 0; result->rows.row_count == 0 && i < COUNT_OF(empty); i++)
        if (empty[i])
            console_line("warning", "'%s' was not written, as there was no %s", empty[i], answer);
}

void program_files_write(const struct program_files *files, const struct result *result)
{
    write_rows(files, result);
    const struct plot_source source = {.rows = &result->rows};
    if (files->plot)
        plot_draw(files->command->plot, &source, 1, files->plot_options, files->plot);
    report_failure();
}
