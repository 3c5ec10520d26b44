/* Measures how best to keep hot data in L2 while other data streams past. */
#pragma once

#include "candidates.h"
#include "measure/residency.h"

enum { ADVISOR_MAX_RIVALS = 16 };

struct advisor {
    struct residency_trials *trials;
    struct placed_chain neighbour; /* a third of L2, chased with no window */
    struct persistence_limits limits;
    double round_ns; /* of the present workload, with nothing done */
};

/* A choice, and what a fresh run made of it. */
struct pick {
    const struct candidate *candidate; /* NULL if there is none */
    struct score again;
    enum effect effect; /* against doing nothing; unknown unless both runs agree */
};

struct advice_result {
    struct workload workload;
    struct candidates candidates; /* they end with the first that was disturbed */
    struct score nothing_again;
    struct pick best, best_window;
};

/* Finds the steps of the set-aside and of the ratio. Close the advisor also if this fails. */
bool advisor_open(struct advisor *advisor, struct residency_trials *trials, uint64_t other_bytes);
void advisor_close(struct advisor *advisor);

/* Tries every candidate briefly and the finalists closely, chooses, and confirms. */
bool advisor_advise(struct advisor *advisor, struct workload workload,
                    struct advice_result *advice);
