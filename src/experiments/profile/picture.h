/* What was measured of a program's step: its kernels, their times, and their buffers. It is plain
 * data, with no pointers. What is not known is NAN. */
#pragma once

#include "anchor.h"
#include "device/device.h"

enum { PICTURE_MOST_LAUNCHES = 8192, PICTURE_MOST_USES = 32768, PICTURE_NAME_BYTES = 1 << 20 };

enum picture_work {
    WORK_KERNEL,
    WORK_GRAPH,    /* a whole graph, whose kernels cannot be reached */
    WORK_TRANSFER, /* a copy or memset, which has only a time in the step */
};

/* The median of several rounds, and the half-width of its 95% interval. */
struct picture_time {
    double ns, ci95_ns;
};

/* A stretch of memory that one launch touches. Launches that share a tensor have stretches that
 * overlap, and need not be equal: one may get a view, and an end is found to about 1%. All
 * addresses are those of one step, unless the steps vary. */
struct picture_use {
    uint64_t address, bytes;
    /* It starts so far behind where this word of the arguments points, or before. The word is -1 if
     * no argument leads to it. */
    int32_t word;
    int64_t word_offset;
    double touched_share;                 /* of its lines */
    double resident_share, resident_ci95; /* of its lines, in L2 as the launch starts */
    bool is_written;      /* its values were seen to change; writing equal values shows nothing */
    bool is_size_guessed; /* lines may have left L2 before they were looked for */
};

struct picture_launch {
    enum picture_work work;
    uint32_t name;   /* its place in `names`; mangled */
    double per_step; /* how often it runs in a step; 1 unless the steps vary */
    bool is_in_graph;
    uint32_t graph; /* the mark of that graph */
    uint64_t blocks;
    /* As it runs in the step, from a cold and clean L2, and with its buffers loaded beforehand. */
    struct picture_time time, cold, warm;
    uint64_t
        loaded_bytes; /* for `warm`: all of its buffers, or an equal share of each one's start */
    uint32_t first_use, use_count;
};

enum picture_steps {
    STEPS_EQUAL, /* each has the same launches */
    STEPS_VARY, /* a launch here stands for those of one kernel, place in the step and rough size */
    STEPS_NONE, /* likewise, and the "step" is merely a stretch of the run */
};

struct picture {
    struct device_info info;
    enum picture_steps steps;
    struct anchor anchor;     /* tells the first launch */
    struct picture_time step; /* by the GPU's clock, while nothing else was measured */
    double median_step_ns;    /* which leaves out the program's pauses */
    double step_launches;     /* as the host makes them, a graph counting as one */
    double other_share;       /* of the run's time meanwhile, which went to work unlike the step */
    double empty_ns;          /* the time that a kernel gets here if it does nothing */
    double dram_bytes_per_ns; /* measured, by reading */
    double false_hits, false_misses; /* the shares of the controls that were misjudged */
    bool has_overlap; /* several streams or branches; each kernel was timed alone, so their times
                         can add up to more than the step */
    double took_s;
    uint64_t took_steps, borrowed_bytes;
    uint32_t launch_count, use_count;
    struct picture_launch launches[PICTURE_MOST_LAUNCHES]; /* in the order of the step */
    struct picture_use uses[PICTURE_MOST_USES];            /* of each launch, by address */
    char names[PICTURE_NAME_BYTES];                        /* each ends with a zero */
};
