/* The values of options: what cli.c needs from value.c. */
#pragma once

#include "cli.h"

bool cli_check_value(const struct cli_option *option, const char *text);
