/* Runs a command's measurement on the devices that --device names. */
#pragma once

#include "rows.h"

bool targets_are_cpu(const struct cli_args *args);
/* Refuses the CPU, for a command that has nothing to measure there. */
bool targets_need_gpu(const struct cli_args *args, const struct result *result);

/* Opens each device in turn, and closes it whatever happens. One of several that fails does not
 * stop the others. Warns of rows that are not ok, and sets the exit status if most are disturbed.
 */
bool targets_measure(const struct cli_args *args, struct result *result,
                     bool (*measure)(const struct device_run *run));
