/* Says which level of the hierarchy each plateau is, or that the curve does not tell. */
#pragma once

#include "levels.h"

/* The latencies of the last two sizes. The last may be an outlier, since no later size can confirm
 * it. */
struct range_end {
    double last, before_last;
};

/* Whether the curve is a CPU's: as recorded, or because `fastest` is faster than any GPU's L1. */
bool level_names_is_cpu(const struct curve *curve, double fastest);

/* Fills name, kind, name_doubt and reported_bytes from each level's latency and points. Plateaus
 * that are no level are taken out of the list. */
void level_names_give(const struct curve *curve, bool is_cpu, struct range_end end,
                      struct levels *levels);
