#pragma once

#include "cli.h"

extern const struct cli_option option_traffic; /* its choices are those of enum traffic_kind */
