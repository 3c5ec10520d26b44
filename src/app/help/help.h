/* The program's own documentation, all made from the tables of commands and options. */
#pragma once

#include "app/command.h"

extern const char help_tagline[];
extern const char help_description[];
/* The options of `l2chase help`, ended by NULL. */
extern const struct cli_option *const help_options[];

void help_overview(FILE *stream);
void help_command(FILE *stream, const struct command *command);
void help_version(FILE *stream);
void help_man_page(FILE *stream);
void help_bash_completion(FILE *stream);
void help_zsh_completion(FILE *stream);

/* `l2chase help [COMMAND]`, to standard output; argv[0] is skipped. */
bool help_run(int argc, char **argv);
/* Records that `word` is no command, and lists the commands. */
bool help_refuse_command(const char *word);
