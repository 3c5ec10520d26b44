/* Finds the levels of a memory hierarchy in a curve of latency against size. Pure. */
#pragma once

#include "curve.h"

enum { LEVELS_MAX = 8, LEVELS_MIN_SIZES = 4 };

enum level_kind {
    LEVEL_CACHE,
    LEVEL_MIXED,   /* far hits and misses of a partitioned L2 */
    LEVEL_MEMORY,  /* DRAM, or the memory that was asked for */
    LEVEL_SLOWER,  /* a further step within DRAM */
    LEVEL_UNSURE,  /* the curve does not tell which level this is; `name_doubt` says why */
    LEVEL_UNNAMED, /* the settings make it no single level of the hierarchy */
};

enum name_doubt {
    NAME_SURE,
    NAME_STARTS_LATE, /* the range shows no cache before this plateau to count from */
    NAME_ENDS_EARLY,  /* the range ends before it shows whether something slower follows */
    NAME_AMBIGUOUS,   /* what follows fits a cache and address translation equally */
    NAME_IN_ZOOM,     /* so little of it is measured that it may be a stair within one edge */
};

/* Why a cache has no capacity, although the range goes past its end. */
enum edge_doubt {
    EDGE_SURE,
    EDGE_IN_GAP,     /* the sizes around the edge are more than a doubling apart */
    EDGE_LONG_CLIMB, /* latency climbs for so long that a level may hide on the way */
};

struct level {
    char name[24]; /* L1, L2, L2-mixed, L3, DRAM, ... */
    double latency_cycles, latency_ns;
    double fits_bytes;     /* the largest size that is still on the plateau */
    double halfway_bytes;  /* where latency is half-way to the next level */
    double reported_bytes; /* what the driver says of this cache */
    size_t first, last;    /* the plateau's points */
    enum level_kind kind;
    enum name_doubt name_doubt;
    enum edge_doubt edge_doubt;
};

/* Sizes whose repeats disagree, as they do when the rows of two curves are mixed. */
struct disagreement {
    size_t sizes;               /* how many; 0 if they are too few to matter */
    double ws_bytes, low, high; /* one of them, and two of its latencies */
};

struct levels {
    struct level level[LEVELS_MAX];
    size_t count;
    size_t sizes;       /* the curve's distinct sizes */
    double end_latency; /* at the last size, if that is well above the last level; else 0 */
    struct disagreement disagreement; /* no level is given where most repeats disagree */
};

/* Fewer than LEVELS_MIN_SIZES sizes, or a slope alone, have no levels. False only when out of
 * memory. */
bool levels_find(const struct curve *curve, struct levels *levels);

static inline double level_latency(const struct level *level)
{
    return isnan(level->latency_cycles) ? level->latency_ns : level->latency_cycles;
}
