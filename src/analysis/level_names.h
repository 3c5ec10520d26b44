/* Says which level of the hierarchy each plateau is, or that the curve does not tell. */
#pragma once

#include "levels.h"

/* Whether the curve is a CPU's: as recorded, or because `fastest` is faster than any GPU's L1. */
bool level_names_is_cpu(const struct curve *curve, double fastest);

/* Fills name, kind and reported_bytes from each level's latency and points. `slowest` is the
 * latency at the end of the range. Plateaus that are no level are taken out of the list. */
void level_names_give(const struct curve *curve, bool is_cpu, double slowest,
                      struct levels *levels);
