#include "help.h"

#include <string.h>

/* Text inside single quotes, in a place where zsh gives brackets and colons a meaning. */
static void put_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("[]:\\$`", *text))
            fputc('\\', stream);
        if (*text == '\'')
            fputs("'\\''", stream);
        else
            fputc(*text == '\n' ? ' ' : *text, stream);
    }
}

static void put_value(FILE *stream, const struct cli_option *option)
{
    fputc(':', stream);
    put_escaped(stream, option->value_name ? option->value_name : "VALUE");
    if (!option->choice) {
        fputs(option->type == CLI_PATH ? ":_files" : ": ", stream);
        return;
    }
    fputs(option->type == CLI_CHOICES ? ":_sequence compadd - " : ":compadd - ", stream);
    put_escaped(stream, cli_join_choices(option->choice, " ").text);
}

static void put_option(FILE *stream, const struct cli_option *option)
{
    bool has_value = option->type != CLI_FLAG;
    fputs(" \\\n            ", stream);
    if (option->letter)
        fprintf(stream, "{-%c%s,", option->letter, has_value ? "+" : "");
    fprintf(stream, "--%s%s%s'[", option->name, has_value ? "=" : "", option->letter ? "}" : "");
    put_escaped(stream, option->help);
    fputc(']', stream);
    if (has_value)
        put_value(stream, option);
    fputc('\'', stream);
}

static void put_case(FILE *stream, const char *name, const struct cli_option *const *options,
                     const char *(*operand_choice)(size_t index), bool takes_files)
{
    fprintf(stream, "    %s)\n        _arguments -S", name);
    for (; *options; options++)
        put_option(stream, *options);
    if (operand_choice)
        fprintf(stream, " \\\n            '*:name:(%s)'",
                cli_join_choices(operand_choice, " ").text);
    else if (takes_files)
        fputs(" \\\n            '*:file:_files'", stream);
    fputs("\n        ;;\n", stream);
}

static void put_command_list(FILE *stream)
{
    fputs("    local -a names=(\n", stream);
    for (size_t i = 0; command_at(i); i++) {
        fprintf(stream, "        '%s:", command_at(i)->name);
        put_escaped(stream, command_at(i)->summary);
        fputs("'\n", stream);
    }
    fputs("        'help:show the help of a command'\n    )\n", stream);
}

void help_zsh_completion(FILE *stream)
{
    fputs("#compdef l2chase\n# Written by `l2chase help --zsh`.\n_l2chase() {\n", stream);
    put_command_list(stream);
    fprintf(stream,
            "    local command=%s\n"
            "    if [[ $words[2] != -* ]] && ((CURRENT == 2)); then\n"
            "        _describe command names\n"
            "        return\n"
            "    elif [[ $words[2] != -* ]]; then\n"
            "        command=$words[2]\n"
            "        shift words\n"
            "        ((CURRENT--))\n"
            "    elif ((CURRENT == 2)); then\n"
            "        compadd -- --version\n"
            "    fi\n"
            "    case $command in\n",
            command_at(0)->name);
    for (size_t i = 0; command_at(i); i++) {
        const struct command *command = command_at(i);
        put_case(stream, command->name, command_options(command).list, command->operand_choice,
                 command->operands != NULL);
    }
    put_case(stream, "help", help_options, command_name_at, false);
    fputs("    esac\n}\n\n"
          "if [[ $funcstack[1] == _l2chase ]]; then\n    _l2chase \"$@\"\n"
          "else\n    compdef _l2chase l2chase\nfi\n",
          stream);
}
