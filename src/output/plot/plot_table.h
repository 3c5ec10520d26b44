/* The table that a plot script reads: the rows of all sources, and a few columns more. */
#pragma once

#include "plot.h"

enum { PLOT_MAX_RUNS = 21 }; /* seven colours in three shapes */

/* Sets the column `run` to a name that says only what tells the row's run from the others.
 * `rows` holds the sources' rows in their order. */
bool legend_name_runs(struct table *rows, const struct plot_source *sources, size_t count,
                      enum plot_runs by);

/* Adds the levels, and the difference between two modes, of a source whose rows stand in `rows`
 * from `first_row` on. */
bool level_marks_add(struct table *rows, size_t first_row, const struct table *source);

/* Leaves a long sweep with only the rows that a picture can show. Those of other kinds all matter,
 * so too many of them are refused. `rows` has its levels and its runs. */
bool thinning_apply(struct table *rows, bool is_sweep);
