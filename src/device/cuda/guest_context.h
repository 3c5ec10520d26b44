/* Finds and describes the context that a guest works in. */
#pragma once

#include "device/guest.h"
#include "driver.h"

struct memory_owner {
    int index;         /* of the GPU */
    CUcontext context; /* NULL for pools and mapped memory, which all contexts of a GPU share */
};

/* False, with no error, unless the address is in a GPU's own memory. */
bool guest_find_owner(uint64_t address, struct memory_owner *owner);
bool guest_refuse_address(uint64_t address); /* records that it is not; always false */

/* What a guest changes on the calling thread. A zeroed one has changed nothing. */
struct thread_visit {
    bool has_begun, holds_primary;
    CUdevice device;
    CUcontext found_context;
    CUstreamCaptureMode found_mode;
};

bool guest_visit_thread(struct thread_visit *visit, CUcontext context, uint64_t address);
void guest_leave_thread(struct thread_visit *visit);

/* Fills `context` and `info`. */
bool guest_describe_current(struct guest *guest);
