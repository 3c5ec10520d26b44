/* The levels of curves and the verdict between their modes, as findings and for people. */
#pragma once

#include "results/curves.h"
#include "results/result.h"

/* Adds the findings `levels` and `verdict` to the result, with their summary. */
bool levels_summary_add(struct result *result, const struct table *rows,
                        const struct curves *curves);
/* Warns of rows that were left out, of noisy ones that were kept, of repeats that disagree, and of
 * latencies that cannot be absolute. */
void levels_summary_warn(struct result *result, const struct curves *curves);
/* Why a curve has no level, and the remedy. */
struct phrase levels_summary_why_none(const struct read_curve *read);
/* Puts a level's name, latencies and capacities in the last row. */
void levels_summary_put_level(struct table *table, const struct level *level, int decimals);
