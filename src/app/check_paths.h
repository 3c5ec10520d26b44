/* What can be refused before any work: stray operands, and paths that clash. */
#pragma once

#include "command.h"

bool check_operands_and_paths(const struct command *command, const struct cli_args *args);
/* Those of --plot and of the rows. The driver checks them itself unless the output is OUTPUT_OWN.
 */
bool check_row_paths(const struct command *command, const struct cli_args *args,
                     const struct cli_option *output_option);
/* Operands that are a program must follow "--", or l2chase would take some of its options. */
bool check_dashes(const struct command *command, int argc, char **argv);
