/* Finds the stretches of a fitted curve on which latency stays level, or climbs only gently. */
#pragma once

#include "levels.h"
#include "monotone_fit.h"

/* Heights are logarithms of latency, so 0.06 is about 6%. Widths are in doublings of the size. */
struct plateau_rules {
    double band;      /* the height of a flat plateau */
    double min_dwell; /* how long the fit must stay within that band */
    double min_rise;  /* from one plateau to the next */
    double scatter;   /* how far from a flat plateau a point may always lie */
    double tilt;      /* the rise per doubling that still counts as level */
    double reach;     /* how far above or below its median a plateau may end */
};

struct plateau {
    size_t first, last; /* steps of the fit */
    double height;      /* their median */
};

struct plateaus {
    struct plateau_rules rules;
    struct plateau at[LEVELS_MAX]; /* fastest first */
    size_t count;
};

/* The fit has at least LEVELS_MIN_SIZES steps. False only when out of memory. */
bool plateaus_find(const struct monotone_fit *fit, bool is_cpu, struct plateaus *plateaus);
