/* Work that the program gives to a stream, as opposed to work that is captured: a kernel, a graph,
 * a large copy or memset, or a wait that only the host may be able to end. */
#pragma once

#include "device/cuda/driver.h"

#include <stdint.h>

struct kernel_call {
    void *kernel; /* a CUfunction or a CUkernel */
    void **arguments, **extra;
    unsigned grid[3];
};

struct program_launch {
    struct queue *queue; /* of its context */
    CUstream stream;
    uint64_t token; /* 0 if the call only uses the stream; a watcher is not told of that */
    struct kernel_call call;
    CUgraphExec graph;                      /* in place of the call */
    const CUaccessPolicyWindow *own_window; /* that the program has given this launch */
    bool waits_for_host;
    bool is_past; /* it was made during a nap */
    /* How long hooks on this thread have kept the GPU idle since the watcher's last launch on it,
     * if it set `times_hooks` there. */
    double held_ns;
    bool times_hooks;
    bool is_streamed;       /* a watcher has given it a window */
    CUgraphExec substitute; /* that a watcher wants to run in place of the graph */
    uint64_t nap;           /* how many of the next launches a watcher can hear of late */
};
