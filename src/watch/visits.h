/* A visit is the probes that are queued around one piece of the program's work. A pass visits each
 * launch of some steps for one purpose, and is collected into the ledger once the GPU has run it.
 */
#pragma once

#include "arguments.h"
#include "experiments/profile/ledger.h"
#include "measure/prober.h"
#include "readable.h"

enum pass {
    PASS_PACE,   /* times whole steps, and visits nothing */
    PASS_SETTLE, /* lets L2 come back to what the program makes of it */
    PASS_TIME,
    PASS_FOOTPRINT,
    PASS_RESIDENCY,
    PASS_COLD,
    PASS_WARM,
};

#define GRAPH_GATE_NS 20e6 /* the longest that the host may take to launch one */

struct visitor {
    struct prober prober;
    struct readable readable;
    struct ledger *ledger;
    enum pass pass;
    uint32_t pass_number, seed;
    uint32_t graph; /* the mark of the one that is being woven */
    /* The pass's visits in order. They lie in the prober's arena. */
    struct visit *first, *last, *awaited;
    size_t count;
    bool is_incomplete; /* the arena was too small for some */
};

/* Once all visits have arrived. */
void visits_begin_pass(struct visitor *visitor, enum pass pass);
/* Call these two around the launch. The visit may be NULL. */
struct visit *visits_begin(struct visitor *visitor, const struct launched *work);
void visits_end(struct visitor *visitor, struct visit *visit);
/* A visit that only reads the clock, into `close_ns`. NULL if there is no room. */
struct probe_stamp *visits_read_clock(struct visitor *visitor);

/* The visits after `kept`, or all if that is NULL, will not count. */
void visits_discard(struct visitor *visitor, struct visit *kept);
/* Likewise, for those that were never launched. */
void visits_forget(struct visitor *visitor, struct visit *kept);
/* Moves `awaited` past those that the GPU has finished. True if that is all of them. */
bool visits_have_arrived(struct visitor *visitor);
void visits_collect(struct visitor *visitor);
bool visits_read_memory(const struct visitor *visitor); /* the program's, in this pass */
