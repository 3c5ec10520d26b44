/* An executable graph cannot be read or changed into another. So this keeps a copy of each one's
 * graph, in step with the program's updates, from which a variant can be made to run in its place.
 * A graph that cannot be followed loses its copy for good, and then only runs as it is. */
#pragma once

#include "device/cuda/driver.h"

#include <stdint.h>

void graph_copies_add(CUgraphExec executable, CUgraph graph, uint64_t flags);
void graph_copies_replace(CUgraphExec executable, CUgraph graph);
/* The copy's node for one of the program's, to repeat an update on. NULL if there is none. */
CUgraphNode graph_copies_node(CUgraphExec executable, CUgraphNode node);
void graph_copies_lose(CUgraphExec executable);
void graph_copies_lose_all(void);
struct queue;
/* Those of a context that ends, and may take them with it, so the driver is not called. */
void graph_copies_forget(const struct queue *queue);

/* Call it for every launch. CUDA runs the launches of one executable in order, in any streams, and
 * would not do so for a variant. So a graph that changes its stream loses its copy, and this
 * returns false: variants of it may still be queued. */
bool graph_copies_note_launch(CUgraphExec executable, CUstream stream);
CUgraph graph_copies_find(CUgraphExec executable); /* NULL if it has none */

/* An executable of the copy as `change` leaves it. It is kept until the program updates the graph
 * or another `key` is asked for. NULL if there can be none, or if updates come so often that making
 * variants would slow the program. */
CUgraphExec graph_copies_variant(CUgraphExec executable, uint64_t key,
                                 void (*change)(void *user, CUgraph graph), void *user);
