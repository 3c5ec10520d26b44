/* Runs a command's measurement on the devices that --device names. */
#pragma once

#include "command.h"

/* Opens each device in turn, and closes it whatever happens. One of several that fails does not
 * stop the others. Warns of rows that are not ok, and sets the exit status if most are disturbed.
 */
bool measure_devices(const struct command *command, const struct settings *settings,
                     struct result *result);
/* Reads the settings from the options, then calls measure_devices. `own` becomes settings->own. */
bool measure_as_asked(const struct command *command, const struct cli_args *args, const void *own,
                      struct result *result);
/* Calls backend->count. If there is no device, it adds --device cpu to the error as a remedy. */
int count_devices(const struct backend *backend);
