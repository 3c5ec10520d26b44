/* Finds the levels of a memory hierarchy in a curve of latency against size. Pure. */
#pragma once

#include "curve.h"

enum { LEVELS_MAX = 8 };

enum level_kind {
    LEVEL_CACHE,
    LEVEL_MIXED,   /* far hits and misses of a partitioned L2 */
    LEVEL_MEMORY,  /* DRAM, or the memory that was asked for */
    LEVEL_SLOWER,  /* a further step within DRAM */
    LEVEL_UNSURE,  /* the range is too short to tell which level this is */
    LEVEL_UNNAMED, /* the settings make it no single level of the hierarchy */
};

struct level {
    char name[24]; /* L1, L2, L2-mixed, L3, DRAM, ... */
    double latency_cycles, latency_ns;
    double fits_bytes;     /* the largest size that is still on the plateau */
    double halfway_bytes;  /* where latency is half-way to the next level */
    double reported_bytes; /* what the driver says of this cache */
    size_t first, last;    /* the plateau's points */
    enum level_kind kind;
};

struct levels {
    struct level level[LEVELS_MAX];
    size_t count;
};

/* Fewer than four sizes, or a slope alone, have no levels. False only when out of memory. */
bool levels_find(const struct curve *curve, struct levels *levels);

static inline double level_latency(const struct level *level)
{
    return isnan(level->latency_cycles) ? level->latency_ns : level->latency_cycles;
}
