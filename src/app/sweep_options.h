/* Reads a series from the options, without a device. */
#pragma once

#include "sweep_rows.h"

/* Close the list also if this fails. */
bool series_read(const struct cli_args *args, bool is_cpu, uint64_t line_bytes,
                 struct series_list *list);
