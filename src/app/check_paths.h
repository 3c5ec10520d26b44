/* What can be refused before any work: stray operands, and paths that clash. */
#pragma once

#include "command.h"

bool check_operands_and_paths(const struct command *command, const struct cli_args *args);
