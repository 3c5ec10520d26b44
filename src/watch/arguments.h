/* Finds the addresses of allocations among the arguments of kernels and graphs. */
#pragma once

#include "experiments/profile/allocations.h"
#include "launch.h"

void arguments_of_launch(const struct allocations *allocations, const struct program_launch *launch,
                         struct uses *uses);

/* An executable graph cannot be asked for its kernels, so they are noted when it is made. Only the
 * latest graphs are remembered. */
void arguments_note_graph(const struct allocations *allocations, CUgraphExec executable,
                          CUgraph graph);

struct graph_traits {
    uint64_t token; /* differs from that of other kernels under the same, reused handle */
    bool waits_for_host;
};

struct graph_traits arguments_traits_of_graph(CUgraphExec executable);
