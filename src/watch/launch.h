/* Work that the program gives to a stream, as opposed to work that is captured: a kernel, a graph,
 * a large copy or memset, or a wait that only the host may be able to end. */
#pragma once

#include "device/cuda/driver.h"
#include "driver_call.h"

#include <stdint.h>

struct kernel_call {
    void *kernel; /* a CUfunction or a CUkernel */
    void **arguments, **extra;
    unsigned grid[3];
};

/* How many of the next launches a watcher can hear of late; see nap.h. */
struct nap_wish {
    uint64_t most;
    uint64_t least; /* after so many, it must also see any launch of `until` in time */
    const void *until;
};

struct program_launch {
    struct queue *queue; /* of its context */
    CUstream stream;
    uint64_t token;
    struct kernel_call call;
    CUgraphExec graph;                      /* in place of the call */
    const CUaccessPolicyWindow *own_window; /* that the program has given this launch */
    bool waits_for_host;
    bool is_past;           /* it was made during a nap */
    bool is_streamed;       /* a watcher has given it a window */
    CUgraphExec substitute; /* that a watcher wants to run in place of the graph */
    struct nap_wish nap;    /* that a watcher wants after it */
};

/* The stream that a call means by `given`, which may be 0. */
CUstream launch_stream(const struct driver_call *call, CUstream given);
/* Each fills in what the call itself says of a zeroed launch, and needs no lock. */
typedef void launch_reader(const struct driver_call *call, struct program_launch *launch);
launch_reader launch_read_kernel, launch_read_configured_kernel, launch_read_graph;
const void *
launch_handle(const struct program_launch *launch);  /* of its kernel or graph, or NULL */
void launch_identify(struct program_launch *launch); /* gives one that was read its token */
