#include "help.h"

#include "base/text.h"

#include <string.h>

enum { SUMMARY_COLUMN = 12 };

const char help_tagline[] = "measure the latency of a GPU's caches and memory";
const char help_description[] =
    "l2chase follows a random chain of pointers on an NVIDIA GPU, or on the CPU, and reports how "
    "large and how slow each level of the memory hierarchy is. Without a command it sweeps.";

static const struct cli_option option_man = {.name = "man", .help = "write the man page"};
static const struct cli_option option_bash = {.name = "bash", .help = "write the bash completion"};
static const struct cli_option option_zsh = {.name = "zsh", .help = "write the zsh completion"};
const struct cli_option *const help_options[] = {&option_man, &option_bash, &option_zsh, NULL};

static void put_paragraph(FILE *stream, const char *text)
{
    if (!text)
        return;
    fputc('\n', stream);
    text_wrap(stream, text, 0, CLI_HELP_COLUMNS);
}

static void put_examples(FILE *stream, const char *lines)
{
    if (lines)
        fputs("\nExamples:\n", stream);
    while (lines && *lines) {
        size_t length = strcspn(lines, "\n");
        fprintf(stream, "  %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void put_options_and_examples(FILE *stream, const struct command *command)
{
    const struct command_options options = command_options(command);
    fprintf(stream, "\nOptions of %s:\n", command->name);
    cli_write_options(stream, options.list);
    put_paragraph(stream, cli_size_help(options.list));
    put_examples(stream, command->examples);
}

static void put_entry(FILE *stream, const char *name, const char *summary)
{
    fprintf(stream, "  %-*s", SUMMARY_COLUMN - 2, name);
    text_wrap(stream, summary, SUMMARY_COLUMN, CLI_HELP_COLUMNS);
}

void help_overview(FILE *stream)
{
    fputs("Usage: l2chase [COMMAND] [OPTIONS]\n"
          "       l2chase help [COMMAND | --man | --bash | --zsh]\n"
          "       l2chase --version\n",
          stream);
    put_paragraph(stream, help_description);
    fputs("\nCommands:\n", stream);
    for (size_t i = 0; command_at(i); i++)
        put_entry(stream, command_at(i)->name, command_at(i)->summary);
    if (command_at(0))
        put_options_and_examples(stream, command_at(0));
    put_paragraph(stream, "`l2chase COMMAND --help` shows the options of any other command.");
}

void help_command(FILE *stream, const struct command *command)
{
    fprintf(stream, "Usage: l2chase %s [OPTIONS]%s%s\n", command->name,
            command->operands ? " " : "", command->operands ? command->operands : "");
    put_paragraph(stream, command->details ? command->details : command->summary);
    if (command->operand_choice) {
        fprintf(stream, "\n%s can be:\n  ", command->operands);
        text_wrap(stream, cli_join_choices(command->operand_choice, ", ").text, 2,
                  CLI_HELP_COLUMNS);
    }
    put_options_and_examples(stream, command);
}

void help_version(FILE *stream)
{
    fputs("l2chase " L2CHASE_VERSION "\n", stream);
    if (*L2CHASE_CUDA_VERSION)
        fputs("CUDA " L2CHASE_CUDA_VERSION ", built for " L2CHASE_CUDA_ARCHITECTURES "\n", stream);
    else
        fputs("built without CUDA: it measures only --device cpu\n", stream);
}

bool help_refuse_command(const char *word)
{
    return failure(STATUS_USAGE, "unknown command '%.200s'; choose from %s, help", word,
                   cli_join_choices(command_name_at, ", ").text);
}

static bool write_topic(const struct cli_args *args)
{
    const char *name = cli_operand(args, 0);
    if (cli_given(args, &option_man))
        help_man_page(stdout);
    else if (cli_given(args, &option_bash))
        help_bash_completion(stdout);
    else if (cli_given(args, &option_zsh))
        help_zsh_completion(stdout);
    else if (!name || strcmp(name, "help") == 0)
        help_overview(stdout);
    else if (command_find(name))
        help_command(stdout, command_find(name));
    else
        return help_refuse_command(name);
    return true;
}

bool help_run(int argc, char **argv)
{
    if (argc > 2)
        return failure(STATUS_USAGE,
                       "unexpected argument '%.200s'; help takes one command or option", argv[2]);
    struct cli_args *args = cli_parse(help_options, argc, argv);
    bool ok = args && write_topic(args);
    cli_free(args);
    return ok;
}
