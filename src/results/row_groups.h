/* Sorts rows into groups that share their run, device and settings. */
#pragma once

#include "table.h"

#include <stdint.h>

#define NO_GROUP SIZE_MAX

enum row_grouping {
    GROUP_BY_SETUP,   /* the same run, device and settings */
    GROUP_BY_MODE,    /* and the same mode */
    GROUP_ACROSS_SMS, /* as by setup, but measured from any SM */
};

/* Fills in, for each row, the window that its run was asked for: 0 for none, and INFINITY for the
 * whole chain. A row alone may not tell, as a chain shorter than the window records its own length.
 */
bool row_groups_windows(const struct table *rows, double *windows);

/* Replaces each of `count` row indices, except NO_GROUP, with the number of its group, in order of
 * appearance. `windows` is from row_groups_windows, or NULL to ignore windows. Returns the number
 * of groups, or NO_GROUP on failure. */
size_t row_groups_number(const struct table *rows, const double *windows, enum row_grouping by,
                         size_t *indices, size_t count);

/* Of two rows of one group, the one whose window_bytes is nearer to the window that was asked
 * for. */
size_t row_groups_fuller_row(const struct table *rows, int window_column, size_t row, size_t other);
