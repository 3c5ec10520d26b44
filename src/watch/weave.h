/* Puts probes between the kernels of a graph.
 *
 * Kernels that may run side by side may also wait for each other. So they are never put in a row:
 * each stretch of the graph that branches stays as it is, and counts as one piece of work. */
#pragma once

#include "visits.h"

/* A variant of the graph with a visit around each piece of work, uploaded in the stream. NULL, with
 * no error, if CUDA refuses it. */
CUgraphExec weave_graph(struct visitor *visitor, CUgraph graph, CUstream stream);

/* Like a prober's, for stamps in a graph. */
struct weave_costs {
    double overhead_ns, empty_ns;
};

/* It waits for the stream, which must be the guest's. */
bool weave_calibrate(struct prober *prober, CUstream stream, struct weave_costs *costs);
