#include "check_paths.h"

#include "base/text.h"
#include "output/atomic_file.h"
#include "output/plot/plot.h"

#include <string.h>

static bool check_operand(const struct command *command, const char *word)
{
    if (!command->operands && command_find(word))
        return failure(STATUS_USAGE,
                       "unexpected argument '%s'; the command comes first: l2chase %s", word, word);
    if (!command->operands)
        return failure(STATUS_USAGE,
                       "unexpected argument '%.200s'; %s takes only options, see --help", word,
                       command->name);
    if (command->operand_choice && cli_find_choice(command->operand_choice, word) < 0)
        return failure(STATUS_USAGE, "%s does not know '%.200s'; choose from %s", command->name,
                       word, cli_join_choices(command->operand_choice, ", ").text);
    return true;
}

static bool check_operands(const struct command *command, const struct cli_args *args)
{
    for (size_t i = 0; i < cli_operand_count(args); i++)
        if (!check_operand(command, cli_operand(args, i)))
            return false;
    return true;
}

bool check_not_input(const struct command *command, const struct cli_args *args,
                     const struct cli_option *option)
{
    const char *path = cli_text(args, option);
    if (!path || command->operand_choice || strcmp(path, "-") == 0)
        return true;
    for (size_t i = 0; i < cli_operand_count(args); i++) {
        const char *input = cli_operand(args, i);
        if (atomic_file_same(path, strcmp(input, "-") == 0 ? "/dev/stdin" : input))
            return failure(STATUS_USAGE,
                           "--%s '%s' would replace an input file; choose another name",
                           option->name, path);
    }
    return true;
}

static bool has_any_extension(const char *path, const char *const *extensions)
{
    while (*extensions && !text_has_extension(path, *extensions))
        extensions++;
    return *extensions != NULL;
}

/* CSV under such a name would not open in the program that the name calls for. */
static bool check_output_extension(const char *path)
{
    static const char *const pictures[] = {".svg", ".png", ".pdf", ".jpg", ".jpeg", ".eps", NULL};
    static const char *const workbooks[] = {".xlsx", ".xlsm",    ".xlsb", ".xls",
                                            ".ods",  ".numbers", NULL};
    static const char *const packed[] = {".gz",  ".bz2",     ".xz",      ".zst",
                                         ".zip", ".parquet", ".feather", NULL};
    if (has_any_extension(path, pictures))
        return failure(STATUS_USAGE, "--output '%s' names a picture, but gets the rows; use --plot",
                       path);
    if (has_any_extension(path, workbooks))
        return failure(STATUS_USAGE,
                       "--output '%s' names a workbook, which l2chase does not write; "
                       "name a .csv file, which spreadsheets open",
                       path);
    return !has_any_extension(path, packed) ||
           failure(STATUS_USAGE,
                   "--output '%s' names a packed format, which l2chase does not write; "
                   "name a .csv or .json file",
                   path);
}

bool check_row_paths(const struct command *command, const struct cli_args *args,
                     const struct cli_option *output_option)
{
    const char *output = cli_text(args, output_option);
    const char *plot = cli_text(args, &option_plot);
    if (plot && !command->plot.script)
        return failure(STATUS_USAGE, "the result of %s has no picture; leave --plot out",
                       command->name);
    if (output && plot && atomic_file_same(output, plot))
        return failure(STATUS_USAGE, "--output and --plot both name '%s'; give each its own file",
                       plot);
    if (output && !check_output_extension(output))
        return false;
    return check_not_input(command, args, output_option) &&
           check_not_input(command, args, &option_plot) && (!plot || plot_check_path(plot));
}

bool check_operands_and_paths(const struct command *command, const struct cli_args *args)
{
    return check_operands(command, args) &&
           (command->output != OUTPUT_ROWS || check_row_paths(command, args, &option_output));
}

bool check_dashes(const struct command *command, int argc, char **argv)
{
    if (!command->operands || strncmp(command->operands, "-- ", 3) != 0)
        return true;
    int dashes = 1;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    const struct command_options options = command_options(command);
    struct cli_args *before = dashes < argc ? cli_parse(options.list, dashes, argv) : NULL;
    bool ok = before && cli_operand_count(before) == 0;
    cli_free(before);
    return ok ||
           failure(STATUS_USAGE, "%s needs -- and then a program; write: l2chase %s [OPTIONS] %s",
                   command->name, command->name, command->operands);
}
