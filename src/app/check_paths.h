/* What can be refused before any work: stray operands, and paths that clash. */
#ifndef L2CHASE_PREFLIGHT_H
#define L2CHASE_PREFLIGHT_H

#include "command.h"

bool preflight_check(const struct command *command, const struct cli_args *args);

#endif
