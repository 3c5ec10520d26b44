/* Finds the addresses of allocations among the arguments of kernels and graphs. */
#pragma once

#include "buffers.h"
#include "device/cuda/driver.h"

struct kernel_call {
    void *kernel; /* a CUfunction or a CUkernel */
    void **arguments, **extra;
    const char *name; /* may be NULL */
};

void arguments_of_kernel(const struct allocations *allocations, const struct kernel_call *call,
                         struct uses *uses);

/* An executable graph cannot be asked for its kernels, so they are noted when it is made. Only the
 * latest graphs are remembered. */
void arguments_note_graph(const struct allocations *allocations, CUgraphExec executable,
                          CUgraph graph);
void arguments_of_graph(CUgraphExec executable, struct uses *uses);
