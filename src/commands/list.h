#pragma once

#include "app/command.h"

extern const struct command *const command_list[]; /* ends with NULL */
