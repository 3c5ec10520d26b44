/* Options in words, for --help and the man page. */
#include "cli.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum { HELP_COLUMN = 26 };

struct phrase cli_join_choices(const char *(*choice)(size_t index), const char *separator)
{
    struct phrase list = {""};
    for (size_t i = 0; choice(i); i++)
        TEXT_APPEND(list.text, "%s%s", i ? separator : "", choice(i));
    return list;
}

struct phrase cli_option_label(const struct cli_option *option)
{
    struct phrase label = {""};
    if (option->letter)
        TEXT_APPEND(label.text, "-%c, ", option->letter);
    TEXT_APPEND(label.text, "--%s", option->name);
    if (option->type != CLI_FLAG)
        TEXT_APPEND(label.text, " %s", option->value_name ? option->value_name : "VALUE");
    return label;
}

struct phrase cli_option_help(const struct cli_option *option)
{
    struct phrase help = {""};
    TEXT_APPEND(help.text, "%s", option->help);
    size_t length = strlen(help.text);
    if (length > 0 && help.text[length - 1] == '.')
        help.text[length - 1] = '\0';
    if (option->choice)
        TEXT_APPEND(help.text, "; %s %s",
                    option->type == CLI_CHOICES  ? "a list of"
                    : option->type == CLI_CHOICE ? "one of"
                                                 : "such as",
                    cli_join_choices(option->choice, ", ").text);
    if (option->preset)
        TEXT_APPEND(help.text, " (default %s)", option->preset);
    return help;
}

const char *cli_size_help(const struct cli_option *const *options)
{
    for (; *options; options++)
        if ((*options)->type == CLI_SIZE || (*options)->type == CLI_SIZES)
            return "Sizes are binary and ignore case: 4096, 64k, 4M, 1.5G, 4MB, 4MiB, \"4 MiB\". "
                   "Lists use commas and ranges a colon: 16K,4M,32M:64M.";
    return NULL;
}

void cli_write_options(FILE *stream, const struct cli_option *const *options)
{
    for (; *options; options++) {
        int column = fprintf(stream, "%*s%s", (*options)->letter ? 2 : 6, "",
                             cli_option_label(*options).text);
        if (column > HELP_COLUMN - 2) {
            fputc('\n', stream);
            column = 0;
        }
        fprintf(stream, "%*s", HELP_COLUMN - column, "");
        text_wrap(stream, cli_option_help(*options).text, HELP_COLUMN, CLI_HELP_COLUMNS);
    }
}
