/* Names of commands, options and choices are plain words, so they need no quoting here. */
#include "help.h"

static const char start[] =
    "# bash completion for l2chase, written by `l2chase help --bash`\n"
    "_l2chase() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command=${COMP_WORDS[1]} options='' words='' files='' chosen=''\n"
    "    if [[ $current == = ]]; then\n"
    "        current=''\n"
    "    elif [[ $option == = ]]; then\n"
    "        option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n";

static const char end[] =
    "    esac\n"
    "    [[ $current == -* ]] && words=$options files=''\n"
    "    if [[ $files ]]; then\n"
    "        compopt -o filenames 2>/dev/null\n"
    "        mapfile -t COMPREPLY < <(compgen -f -- \"$current\")\n"
    "    else\n"
    "        mapfile -t COMPREPLY < <(compgen -P \"$chosen\" -W \"$words\" -- "
    "\"${current#\"$chosen\"}\")\n"
    "    fi\n"
    "}\n"
    "complete -F _l2chase l2chase\n";

static void put_value_case(FILE *stream, const struct cli_option *option)
{
    fprintf(stream, "        --%s", option->name);
    if (option->letter)
        fprintf(stream, " | -%c", option->letter);
    fprintf(stream, ") words='%s' files='%s'%s ;;\n",
            option->choice ? cli_join_choices(option->choice, " ").text : "",
            option->type == CLI_PATH ? "yes" : "",
            option->type == CLI_CHOICES ? " chosen=${current%\"${current##*,}\"}" : "");
}

static void put_option_names(FILE *stream, const struct cli_option *const *options)
{
    fputs("        options='", stream);
    for (size_t i = 0; options[i]; i++)
        fprintf(stream, "%s--%s", i ? " " : "", options[i]->name);
    fputs("'\n", stream);
}

static void put_command_case(FILE *stream, const struct command *command, const char *pattern)
{
    const struct command_options options = command_options(command);
    fprintf(stream, "    %s)\n", pattern);
    put_option_names(stream, options.list);
    fputs("        case $option in\n", stream);
    for (size_t i = 0; options.list[i]; i++)
        if (options.list[i]->type != CLI_FLAG)
            put_value_case(stream, options.list[i]);
    if (command->operand_choice)
        fprintf(stream, "        *) words='%s' ;;\n",
                cli_join_choices(command->operand_choice, " ").text);
    else
        fprintf(stream, "        *) %s ;;\n", command->operands ? "files=yes" : "words=$options");
    fputs("        esac\n", stream);
}

void help_bash_completion(FILE *stream)
{
    const struct phrase commands = cli_join_choices(command_name_at, " ");
    fprintf(stream, "%s    ((COMP_CWORD == 1)) && command=''\n    case $command in\n    help)\n",
            start);
    put_option_names(stream, help_options);
    fprintf(stream, "        words='%s'\n        ;;\n", commands.text);
    for (size_t i = 1; command_at(i); i++) {
        put_command_case(stream, command_at(i), command_at(i)->name);
        fputs("        ;;\n", stream);
    }
    put_command_case(stream, command_at(0), "*");
    fprintf(stream,
            "        ((COMP_CWORD == 1)) && words='%s help' options+=' --version'\n        ;;\n%s",
            commands.text, end);
}
