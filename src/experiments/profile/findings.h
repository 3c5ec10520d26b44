/* What a picture shows. Times are in nanoseconds for each step, and what is not known is NAN. */
#pragma once

#include "buffer_map.h"
#include "kernel_name.h"

#define FINDINGS_LEAST_GAIN 0.02 /* of the step; less is not worth a search */

enum kernel_finding {
    FINDING_UNMEASURED,   /* it lacks a time, or had no buffer to load for the warm one */
    FINDING_TRANSFER,     /* a copy or memset */
    FINDING_WHOLE_GRAPH,  /* the state in which it starts says little of its later kernels */
    FINDING_LAUNCH_BOUND, /* it takes little longer than a kernel that does nothing */
    FINDING_WRITE_BACKS,  /* slower than from a cold and clean L2 */
    FINDING_EVICTED,      /* faster warm, and another launch had used what it misses */
    FINDING_STREAMS,      /* what it misses takes most of DRAM's bandwidth */
    FINDING_MISSES,       /* faster warm */
    FINDING_CACHED,       /* slower cold, and either no faster warm or all in L2 */
    FINDING_INDIFFERENT,
    FINDING_UNCLEAR, /* the intervals are too wide for any of these */
};

/* The launches of one name. Its sums are over those that have a time. */
struct merged_kernel {
    const char *symbol;
    struct kernel_name name; /* no other kernel of the picture has it */
    enum kernel_finding finding;
    double per_step;
    struct picture_time time, cold, warm;
    double share; /* of `whole_ns` */
    double saving_ns;
    double touched_bytes, missed_bytes; /* the latter were not in L2 as it started */
    double streamed_bytes;  /* the missed ones, but for written buffers that L2 may have taken */
    double bandwidth_share; /* of DRAM's, by those */
    /* The row with the most missed bytes; NULL unless its buffer has a good part of all. Its memory
     * was last used so many launches earlier; 0 if only by the same launch, or if that is not
     * known. */
    const struct launch_row *most_missed;
    uint32_t launches_since;
    bool was_written; /* by that last use */
};

enum step_advice {
    ADVICE_NONE,    /* too little was measured */
    ADVICE_GRAPH,   /* the GPU waits for plain launches */
    ADVICE_HOST,    /* it waits, though its launches are in graphs or are long */
    ADVICE_TUNE,    /* keeping some buffers in L2 may gain */
    ADVICE_FUSE,    /* much time goes to kernels that are bound by their launches */
    ADVICE_SHRINK,  /* much time goes to streaming */
    ADVICE_KERNELS, /* nothing to win but in the kernels' own code */
};

struct findings {
    const struct picture *picture;
    struct buffer_map map;
    struct merged_kernel *kernels; /* the costliest first */
    size_t kernel_count;
    uint32_t *kernel_of;                                  /* each launch's place in `kernels` */
    double launches, plain_launches, unmeasured_launches; /* in a step: all, in no graph, untimed */
    double busy_ns;                                       /* the sum of the launches' times */
    double whole_ns;   /* the step, or `busy_ns` if that is longer or there is no step */
    double rest_share; /* of the step, which `busy_ns` does not fill */
    double idle_share; /* the same, if every launch has a time and none overlap */
    /* Estimates: the most that any use of L2 could save, and the part of it that is owed to the
     * best buffers which together are no larger than L2. */
    double saving_ns, keepable_ns;
    double unjudged_share; /* what they leave out: whole graphs, and kernels with no cold or warm
                              time */
    enum step_advice advice;
};

/* The picture and the texts of `names` must outlive the findings. Free them after a failure too. */
bool findings_draw(struct findings *findings, const struct picture *picture,
                   const struct named_range *names, size_t name_count);
void findings_free(struct findings *findings);

/* The sum of the shares of the kernels with this finding. */
double findings_share(const struct findings *findings, enum kernel_finding finding);

/* For programs: "launch_bound", "tune". */
const char *findings_kernel_word(enum kernel_finding finding);
const char *findings_advice_word(enum step_advice advice);
