/* The paired difference between two modes that walked the same chains. Pure. */
#pragma once

#include "levels.h"

enum verdict { VERDICT_COSTS, VERDICT_GAINS, VERDICT_SAME, VERDICT_INCONCLUSIVE };

/* One mode against the base mode, on one of the base's levels or at one size. */
struct difference {
    char level[32];       /* the level's name, or the size */
    bool is_l1, is_level; /* a size, or a plateau without a name, is no level */
    size_t pairs;
    double cycles, ns; /* the mean of other minus base; NAN where a curve lacks the unit */
    double pct;        /* the same in percent of the base */
    double ci95_pct;   /* the half-width of its interval, in percent of the base; may be NAN */
    enum verdict verdict;
};

struct differences {
    struct difference at[LEVELS_MAX + 1];
    size_t count;
};

/* One difference for each level that has pairs, and for an L1 that only the other mode uses. A base
 * without levels is compared size by size, or as a whole if it has more than LEVELS_MAX sizes. */
void mode_difference_find(const struct curve *base, const struct levels *levels,
                          const struct curve *other, struct differences *differences);

const char *verdict_word(enum verdict verdict); /* costs, gains, no difference, inconclusive */
