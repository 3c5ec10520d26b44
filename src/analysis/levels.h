/* Finds the levels of a memory hierarchy in a curve of latency against size. Pure. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* Unknown numbers are NAN throughout. */
struct curve_point {
    double ws_bytes;
    double latency_cycles, latency_ns; /* at least one is known, the same for all points */
    double ci95_pct;
    size_t row; /* where it stands in its table */
};

/* One mode of one run, with what the recording says about its device and chain. */
struct curve {
    struct curve_point *points; /* by ascending size, without disturbed rows */
    size_t count;
    const char *mode, *memory; /* "" when not recorded */
    bool is_cpu;
    bool shows_capacity;      /* a random chain with one node per line, and nothing streamed */
    double reported_bytes[3]; /* L1, L2 and L3 as the driver or the system gives them */
    bool is_evicted;          /* other memory was streamed between visits */
    bool is_blended;          /* a sequential chain that prefetching or shared lines speed up */
    double lines_per_node;    /* stride over line size; it matters only above 1 */
};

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

/* Cycles where they were measured, else nanoseconds. */
static inline double curve_latency(const struct curve_point *point)
{
    return isnan(point->latency_cycles) ? point->latency_ns : point->latency_cycles;
}

static inline double level_latency(const struct level *level)
{
    return isnan(level->latency_cycles) ? level->latency_ns : level->latency_cycles;
}
