/* A decision that outlives its process. It knows a buffer by a launch of the step and that launch's
 * argument, and never by its address. Pure. */
#pragma once

#include "decision.h"
#include "experiments/profile/picture.h"

struct plan_buffer {
    uint32_t launch; /* its place in the step, from 0 */
    uint32_t symbol; /* its kernel's place in `symbols`; mangled */
    uint64_t blocks; /* of that launch */
    int32_t word;    /* of eight bytes in its arguments, from 0; -1 if none leads to the buffer */
    uint64_t bytes;
};

enum { PLAN_SYMBOL_BYTES = 512 << 10 };

/* It does nothing if it neither clears, pins nor streams. It has no pointers. */
struct saved_plan {
    char device[256];
    uint64_t l2_bytes;
    uint32_t launch_count;             /* of the step; 0 if steps vary */
    uint32_t kernels_hash, grids_hash; /* of all its launches, in their order */
    bool clears_graphs;
    double step_us, change_pct; /* before all of it, and by all of it, when it was found */
    /* As in struct tune_choice. */
    bool is_spread;
    uint64_t pinned_bytes, set_aside_bytes, unstreamed_bytes;
    uint32_t pin_count, stream_count;
    struct plan_buffer pins[TUNE_MAX_BUFFERS], streams[TUNE_MAX_STREAMS];
    char symbols[PLAN_SYMBOL_BYTES]; /* each ends with a zero */
};

/* Adds a symbol unless it is there. False if there is no room. */
bool plan_add_symbol(struct saved_plan *plan, const char *symbol, uint32_t *place);
/* False, with the error, if its kernels' names do not fit. */
bool plan_make(struct saved_plan *plan, const struct decision *decision,
               const struct picture *picture);
/* Fills the buffers, labels' places and streams of the decision's space, and `outcome.best.choice`.
 * False, with the reason as the error, if the plan is for another program, shape or GPU. */
bool plan_match(const struct saved_plan *plan, const struct picture *picture,
                struct decision *decision);
