/* The table that a plot script reads: the rows of all sources, and a few columns more. */
#ifndef L2CHASE_FIGURE_ROWS_H
#define L2CHASE_FIGURE_ROWS_H

#include "plot.h"

enum { FIGURE_MAX_RUNS = 21 }; /* seven colours in three shapes */

/* Sets the column `run` to a name that says only what tells the row's run from the others.
 * `rows` holds the sources' rows in their order. */
bool figure_name_runs(struct table *rows, const struct figure_source *sources, size_t count,
                      const char *kind);

/* Adds the levels, and the difference between two modes, of a source whose rows stand in `rows`
 * from `first_row` on. */
bool figure_mark_curves(struct table *rows, size_t first_row, const struct table *source);

#endif
