/* What the driver tells of a launch: names, and the arguments of kernels and graphs. */
#pragma once

#include "experiments/profile/picture.h"
#include "launch.h"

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
/* If the node is a kernel, the work becomes that, and keeps the words that it had. Returns the
 * kernel, or NULL. */
void *arguments_add_node(CUgraphNode node, struct launched *work);
