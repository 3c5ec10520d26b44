/* Finds commands, and adds the options that they all share. */
#include "command.h"

#include "output/row_sink.h"

#include <string.h>

static const struct command *const *commands;
static size_t command_count;

void command_set_list(const struct command *const *list)
{
    commands = list;
    for (command_count = 0; list[command_count];)
        command_count++;
}

const struct command *command_at(size_t index)
{
    return index < command_count ? commands[index] : NULL;
}

const char *command_name_at(size_t index)
{
    const struct command *command = command_at(index);
    return command ? command->name : NULL;
}

const struct command *command_find(const char *name)
{
    int index = cli_find_choice(command_name_at, name);
    return index < 0 ? NULL : command_at((size_t)index);
}

struct plot_spec command_plot_of(const char *kind, const struct command *usual)
{
    for (size_t i = 0; i < command_count; i++)
        if (commands[i]->other_rows.kind && strcmp(commands[i]->other_rows.kind, kind) == 0)
            return commands[i]->other_rows.plot;
    return usual ? usual->plot : (struct plot_spec){0};
}

static const char *format_name(size_t index)
{
    static const char *const names[] = {
        [FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *unit_name(size_t index)
{
    static const char *const names[] = {"cycles", "ns"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const struct cli_option option_output = {
    .name = "output",
    .letter = 'o',
    .type = CLI_PATH,
    .value_name = "FILE",
    .help = "write the rows to FILE, and only the summary to standard output"};

const struct cli_option option_format = {
    .name = "format",
    .type = CLI_CHOICE,
    .value_name = "FORMAT",
    .help = "how rows are written, by default as the extension of -o says, else as a table on a "
            "terminal and as CSV elsewhere",
    .choice = format_name};

const struct cli_option option_plot = {
    .name = "plot",
    .type = CLI_PATH,
    .value_name = "FILE",
    .help = "also draw the result with gnuplot, as .svg, .png or .pdf"};

const struct cli_option option_unit = {
    .name = "unit",
    .type = CLI_CHOICE,
    .value_name = "UNIT",
    .help = "the unit of latency in plots, by default cycles where the rows have them",
    .choice = unit_name};

const struct cli_option option_plot_size = {
    .name = "plot-size",
    .type = CLI_TEXT,
    .value_name = "W[xH]",
    .help = "the size of plots in in, cm, mm, pt or px, such as 85mm or 3.3x2.5in; they are laid "
            "out anew, so that text stays legible"};

bool command_read_plot_options(const struct cli_args *args, struct plot_options *options)
{
    *options = (struct plot_options){.unit = cli_choice(args, &option_unit)};
    const char *size = cli_text(args, &option_plot_size);
    const char *problem = size ? plot_size_read(size, &options->size) : NULL;
    return !problem || failure(STATUS_USAGE, "--plot-size '%.100s' %s", size, problem);
}

const struct cli_option option_quiet = {
    .name = "quiet",
    .letter = 'q',
    .type = CLI_FLAG,
    .help = "show no progress, and no summary beside the data; warnings and errors still appear"};

const struct cli_option option_help = {
    .name = "help", .letter = 'h', .type = CLI_FLAG, .help = "show this help"};

/* An option that is there already is not added again. */
static void add_options(struct command_options *all, const struct cli_option *const *options)
{
    for (; options && *options; options++) {
        size_t at = 0;
        while (all->list[at] && strcmp(all->list[at]->name, (*options)->name) != 0)
            at++;
        if (!all->list[at] && at < COMMAND_MAX_OPTIONS)
            all->list[at] = *options;
    }
}

struct command_options command_options(const struct command *command)
{
    static const struct cli_option *const for_rows[] = {&option_output, &option_format,
                                                        &option_plot, PLOT_OPTIONS, NULL};
    static const struct cli_option *const for_all[] = {&option_quiet, &option_help, NULL};
    struct command_options all = {{NULL}};
    add_options(&all, command->options);
    add_options(&all, command->output == OUTPUT_ROWS ? for_rows : NULL);
    add_options(&all, for_all);
    return all;
}
