/* The section of a report on hops that are no plain load. */
#pragma once

#include "results/table.h"

/* Whether these rows of one sweep are such a section: they have its two sizes and its modes. */
bool report_rows_are_hops(const struct table *table, const size_t *rows, size_t count);
