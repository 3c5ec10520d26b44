/* Ends the slow state of graphs, and measures what that gains.
 *
 * Once kernels of two streams have overlapped, an H100 or H200 takes 0.2 microseconds longer for
 * each node of a graph, until it has run another context. A gain counts only if a graph of empty
 * kernels has become faster too, and has stayed so. */
#pragma once

#include "experiments/profile/picture.h"
#include "experiments/tune/decision.h"
#include "timing.h"

enum { CLEARER_ROUNDS = 5 };

struct clearer {
    enum { CLEARER_IS_DONE, CLEARER_TIMES_BEFORE, CLEARER_SWITCHES, CLEARER_TIMES_AFTER } doing;
    size_t rounds;
    double before_ns[CLEARER_ROUNDS], after_ns[CLEARER_ROUNDS], slow_node_ns, switched_ns;
    struct change change;
};

/* Whether the step has so many nodes that it could matter. */
bool clearer_is_worth_trying(const struct picture *picture);
/* Call it with the GPU idle, at the end of each timing of the step as it is, while it is not done.
 */
void clearer_take_timing(struct clearer *clearer, struct guest *guest, CUstream stream,
                         double step_ns, struct decision *decision);
/* Waits until its context is gone: always, or if the program needs the memory that this takes. */
void clearer_wait(void);
void clearer_make_room(uint64_t bytes);
