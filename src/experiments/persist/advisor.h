/* Measures how best to keep hot data in L2 while other data streams past. */
#pragma once

#include "candidates.h"
#include "measure/residency.h"

enum { ADVISOR_MAX_RIVALS = 16 };

struct advisor {
    struct residency_trials *trials;
    /* Stands for other kernels' data: a chain over a third of L2, chased with no window. */
    struct placed_chain neighbour;
    struct persistence_limits limits;
    double round_ns; /* an estimate of the present workload's step under STRATEGY_NONE */
};

/* A chosen candidate, and its score when it was timed again. */
struct pick {
    const struct candidate *candidate; /* NULL if there is none */
    struct score again;
    enum effect effect; /* against doing nothing; unknown unless both runs agree */
    /* Of a large copy while the setting holds; NAN unless it helps and raises the set-aside. */
    double copy_change_pct;
};

struct advice_result {
    struct workload workload;
    struct candidates candidates; /* the list ends at the first one that was disturbed */
    struct score nothing_again;
    struct pick best, best_window;
};

/* Finds the steps in which the set-aside and the hit ratio act. Close the advisor even if this
 * fails. */
bool advisor_open(struct advisor *advisor, struct residency_trials *trials, uint64_t other_bytes);
void advisor_close(struct advisor *advisor);

/* Times every candidate briefly and the best few for longer, chooses one, and times it again to
 * confirm it. */
bool advisor_advise(struct advisor *advisor, struct workload workload,
                    struct advice_result *advice);
