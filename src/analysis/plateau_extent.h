/* Finds the sizes at which each plateau starts and ends. */
#pragma once

#include "plateaus.h"

/* Where a plateau is first found: the fit stays in a band of height `band` around `height` for
 * `dwell` doublings. */
struct plateau_core {
    double height, band, dwell;
};

/* Fills `plateaus->at` from as many cores, which are sorted by height. False when out of memory. */
bool plateau_extents_find(const struct monotone_fit *fit, const struct plateau_core *cores,
                          bool is_cpu, struct plateaus *plateaus);
