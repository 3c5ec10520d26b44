/* A launch of a kernel or a graph that runs, as opposed to one that is captured. */
#pragma once

#include "arguments.h"

struct launch {
    uint32_t context_id;
    CUstream stream;
    uint64_t token;
    struct kernel_call call;
    CUgraphExec graph; /* in place of the call */
    /* False while a thread captures a graph or sets the set-aside. No call to CUDA is safe then. */
    bool may_use_cuda;
};
