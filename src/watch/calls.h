/* What calls.def says of each function, and what follows from that for a call. */
#pragma once

#include "driver_call.h"
#include "launch.h"

/* Fills in what the call says of a zeroed launch. It asks the driver nothing. */
typedef void call_reader(const struct driver_call *call, struct program_launch *launch);

struct hook {
    call_reader *read; /* for a call that gives a stream work, in place of `before` */
    void (*before)(const struct driver_call *);
    void (*after)(const struct driver_call *); /* if the call has succeeded */
    uint8_t stream;
    struct {
        uint64_t unit_bytes;
        uint8_t count, rows;
    } size;
};

const struct hook *hook_of(const struct driver_call *call); /* in hooks.c */
CUstream call_stream(const struct driver_call *call);
uint64_t call_bytes(const struct driver_call *call);

call_reader read_stream, read_kernel, read_configured_kernel, read_graph, read_host_wait;
call_reader read_transfer, read_copy_2d, read_copy_3d, read_copies;
