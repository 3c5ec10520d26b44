/* Runs a command's measurement on the devices that --device names. */
#pragma once

#include "command.h"

/* Opens each device in turn, and closes it whatever happens. One of several that fails does not
 * stop the others. Warns of rows that are not ok, and sets the exit status if most are disturbed.
 */
bool measure_devices(const struct command *command, const struct settings *settings,
                     struct result *result);
/* Reads the settings from the options first. `own` becomes their member of that name. */
bool measure_as_asked(const struct command *command, const struct cli_args *args, const void *own,
                      struct result *result);
/* As the back end's own count, with the remedy of --device cpu if there is none. */
int count_devices(const struct backend *backend);
