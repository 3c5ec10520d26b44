/* An executable graph cannot be asked for its kernels, so what matters of them is noted when it is
 * made. Only the latest graphs are remembered. */
#pragma once

#include "arguments.h"
#include "experiments/profile/allocations.h"

struct graph_facts {
    CUgraphExec executable;
    uint64_t token;     /* differs from that of other kernels under the same, reused handle */
    uint32_t name_hash; /* of its kernels' names and grids, or if those are unknown of its handle */
    uint32_t nodes;     /* counted up to a limit; 0 if unknown */
    bool waits_for_host;
    bool is_plain; /* it is small enough to copy, and a copy does just the same */
    size_t address_count;
    uint64_t *addresses; /* those of allocations among its kernels' arguments */
};

void graph_facts_note(const struct allocations *allocations, CUgraphExec executable, CUgraph graph);
struct graph_facts graph_facts_of(CUgraphExec executable);
void graph_facts_forget_all(void);

enum { NODE_TYPE_CONDITIONAL = 13 }; /* from CUDA 12.3 on */
/* Nor can a conditional node be asked for its bodies. */
void graph_facts_note_bodies(CUgraphNode node, const CUgraph *graphs_of_node, size_t count);
/* With those of the graphs inside it, up to a limit. They are valid until the next call. */
const CUgraphNode *graph_facts_list_nodes(CUgraph graph, size_t *count);
