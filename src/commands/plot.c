/* l2chase plot: draws recordings. */
#include "output/plot/plot.h"
#include "app/columns_option.h"
#include "app/command.h"
#include "base/alloc.h"
#include "output/atomic_file.h"
#include "results/csv_read.h"

#include <stdlib.h>
#include <string.h>

static const struct cli_option option_picture = {.name = "output",
                                                 .letter = 'o',
                                                 .type = CLI_PATH,
                                                 .value_name = "FILE",
                                                 .help =
                                                     "the picture to write, as .svg, .png or .pdf"};

static const struct cli_option option_picture_as_plot = {
    .name = "plot", .type = CLI_PATH, .value_name = "FILE", .help = "the same as --output"};

static const char *picture_path(const struct cli_args *args)
{
    const char *output = cli_text(args, &option_picture);
    const char *plot = cli_text(args, &option_picture_as_plot);
    if (cli_operand_count(args) == 0)
        error_record(STATUS_USAGE, "plot needs a recording; try: l2chase plot run.csv -o run.svg");
    else if (!output && !plot)
        error_record(STATUS_USAGE, "plot needs a name for the picture; add -o FILE.svg");
    else if (output && plot)
        error_record(STATUS_USAGE, "--output and --plot both name the picture; give one of them");
    else
        return output ? output : plot;
    return NULL;
}

static bool read_source(const char *name, const char *columns, const char *picture,
                        struct table *rows, struct plot_source *source)
{
    bool is_stdin = strcmp(name, "-") == 0;
    if (atomic_file_same(picture, is_stdin ? "/dev/stdin" : name))
        return failure(STATUS_USAGE,
                       "the picture '%.500s' would replace an input file; choose "
                       "another name",
                       picture);
    *source = (struct plot_source){rows, is_stdin ? "standard input" : name};
    return csv_read_file_as(name, columns, rows);
}

static void warn_of_disturbed_rows(struct result *result, const struct plot_source *source)
{
    size_t count = table_count(source->rows, 0, COL(status), "disturbed");
    if (count > 0)
        result_warn(result, "%s: %zu disturbed %s left out", source->name, count,
                    count == 1 ? "row is" : "rows are");
}

static bool run_plot(const struct cli_args *args, struct result *result)
{
    const char *picture = picture_path(args);
    struct plot_options plot_options;
    if (!picture || !command_read_plot_options(args, &plot_options) || !plot_check_path(picture))
        return false;
    size_t count = cli_operand_count(args);
    struct table *tables = alloc_array(count, sizeof *tables);
    struct plot_source *sources = alloc_array(count, sizeof *sources);
    bool ok = tables && sources;
    for (size_t i = 0; ok && i < count; i++)
        ok = read_source(cli_operand(args, i), cli_text(args, &option_columns), picture, &tables[i],
                         &sources[i]);
    const char *kind = ok ? plot_kind_of(sources, count) : NULL;
    ok = kind && plot_draw(command_plot_of(kind, command_find(kind)), sources, count, plot_options,
                           picture);
    for (size_t i = 0; ok && i < count; i++)
        warn_of_disturbed_rows(result, &sources[i]);
    if (ok)
        result_verbatim(result, "Wrote the plot to %s", picture);
    for (size_t i = 0; tables && i < count; i++)
        table_free(&tables[i]);
    free(tables);
    free(sources);
    return ok;
}

static const struct cli_option *const options[] = {&option_picture, &option_picture_as_plot,
                                                   &option_columns, PLOT_OPTIONS, NULL};

const struct command command_plot = {
    .name = "plot",
    .summary = "draw recordings, or lay several runs over each other",
    .details = "Draws the CSV files of any one command through gnuplot. Several runs or GPUs share "
               "the picture, and the legend says what tells them apart. It needs no GPU. A FILE "
               "of - is standard input.",
    .examples = "l2chase plot h100.csv -o h100.svg\n"
                "l2chase plot h100.csv a100.csv --unit ns -o both.pdf\n"
                "l2chase plot h100.csv --plot-size 85mm -o column.pdf",
    .operands = "FILE...",
    .options = options,
    .output = OUTPUT_OWN,
    .run = run_plot,
};
