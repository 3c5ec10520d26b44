/* The levels of curves and the verdict between their modes, as findings and for people. */
#pragma once

#include "results/curves.h"
#include "results/result.h"

/* Adds the findings `levels` and `verdict` to the result, with their summary. */
bool levels_summary_add(struct result *result, const struct table *rows,
                        const struct curves *curves);
/* Warns of the rows of a recording that were left out, and of the noisy ones that were kept. */
void levels_summary_warn(struct result *result, const struct curves *curves);
/* Puts a level's name, latencies and capacities in the last row. */
void levels_summary_put_level(struct table *table, const struct level *level, int decimals);
