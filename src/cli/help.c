/* Options in words, for --help and the man page. */
#include "cli.h"

#include "base/error.h"
#include "base/text.h"

#include <stdarg.h>
#include <string.h>

enum { HELP_COLUMN = 26 };

PRINTF_LIKE(2) static void append(struct cli_phrase *phrase, const char *format, ...)
{
    size_t used = strlen(phrase->text);
    va_list values;
    va_start(values, format);
    vsnprintf(phrase->text + used, sizeof phrase->text - used, format, values);
    va_end(values);
}

struct cli_phrase cli_join_choices(const char *(*choice)(size_t index), const char *separator)
{
    struct cli_phrase list = {""};
    for (size_t i = 0; choice(i); i++)
        append(&list, "%s%s", i ? separator : "", choice(i));
    return list;
}

struct cli_phrase cli_option_label(const struct cli_option *option)
{
    struct cli_phrase label = {""};
    if (option->letter)
        append(&label, "-%c, ", option->letter);
    append(&label, "--%s", option->name);
    if (option->type != CLI_FLAG)
        append(&label, " %s", option->value_name ? option->value_name : "VALUE");
    return label;
}

struct cli_phrase cli_option_help(const struct cli_option *option)
{
    struct cli_phrase help = {""};
    append(&help, "%s", option->help);
    size_t length = strlen(help.text);
    if (length > 0 && help.text[length - 1] == '.')
        help.text[length - 1] = '\0';
    if (option->choice)
        append(&help, "; %s %s",
               option->type == CLI_CHOICES  ? "a list of"
               : option->type == CLI_CHOICE ? "one of"
                                            : "such as",
               cli_join_choices(option->choice, ", ").text);
    if (option->preset)
        append(&help, " (default %s)", option->preset);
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
