/* The values of options: what cli.c needs from cli_value.c. */
#ifndef L2CHASE_CLI_VALUE_H
#define L2CHASE_CLI_VALUE_H

#include "cli.h"

bool cli_check_value(const struct cli_option *option, const char *text);

#endif
