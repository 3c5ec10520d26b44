/* What the driver tells of a launch: names, and the arguments of kernels and graphs. */
#pragma once

#include "experiments/profile/allocations.h"
#include "experiments/profile/picture.h"
#include "launch.h"

/* Adds the addresses of allocations among its arguments. */
void arguments_of_launch(const struct allocations *allocations, const struct program_launch *launch,
                         struct uses *uses);

enum { LAUNCHED_MOST_WORDS = 1024 };

struct launched {
    enum picture_work kind;
    const char *name; /* valid until the program's next call */
    unsigned grid[3];
    bool is_in_graph;
    /* Structs are passed by value, so any aligned word of the arguments may be a pointer. */
    size_t word_count;
    uint64_t words[LAUNCHED_MOST_WORDS];
};

void arguments_describe(const struct program_launch *launch, struct launched *work);
/* If the node is a kernel, the work becomes that, and keeps the words that it had. */
void arguments_add_node(CUgraphNode node, struct launched *work);

/* With those of the graphs inside it, up to a limit. They are valid until the next call. */
const CUgraphNode *arguments_list_nodes(CUgraph graph, size_t *count);

/* An executable graph cannot be asked for its kernels, so they are noted when it is made. Only the
 * latest graphs are remembered. */
void arguments_note_graph(const struct allocations *allocations, CUgraphExec executable,
                          CUgraph graph);
enum { NODE_TYPE_CONDITIONAL = 13 }; /* from CUDA 12.3 on */
/* Nor can a conditional node be asked for its bodies. */
void arguments_note_bodies(CUgraphNode node, const CUgraph *graphs_of_node, size_t count);

struct graph_traits {
    uint64_t token;     /* differs from that of other kernels under the same, reused handle */
    uint32_t name_hash; /* of its kernels' names and grids, or if those are unknown of its handle */
    uint32_t nodes;     /* counted up to a limit; 0 if unknown */
    bool waits_for_host;
    bool is_plain; /* it is small enough to copy, and a copy does just the same */
};

struct graph_traits arguments_traits_of_graph(CUgraphExec executable);
