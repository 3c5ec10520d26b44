/* What can be refused before any work: stray operands, and paths that clash. */
#pragma once

#include "command.h"

bool check_operands_and_paths(const struct command *command, const struct cli_args *args);
/* Refuses an option's path that is also an operand. */
bool check_not_input(const struct command *command, const struct cli_args *args,
                     const struct cli_option *option);
/* Checks the path of --plot and that of the rows. The driver does so itself, unless the command's
 * output is OUTPUT_OWN. */
bool check_row_paths(const struct command *command, const struct cli_args *args,
                     const struct cli_option *output_option);
/* Where the operands are a program to run, checks that "--" comes before them. Otherwise l2chase
 * would take some of the program's options for its own. */
bool check_dashes(const struct command *command, int argc, char **argv);
