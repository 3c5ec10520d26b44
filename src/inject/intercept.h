/* Stands between a program and NVIDIA's driver, for the functions of calls.def. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CALL_MOST_WORDS = 11 };

struct driver_call {
    size_t index;            /* in calls.def */
    bool has_thread_streams; /* stream 0 is the thread's own, and not the legacy stream */
    /* The upper half of a 32-bit argument's word holds anything. */
    uintptr_t words[CALL_MOST_WORDS];
    int result; /* once it has returned; 0 is success */
};

/* These two are in hooks.c. The second is called if the first returned true. Calls to the driver
 * that they make themselves are not intercepted. */
bool hooks_before(const struct driver_call *call);
void hooks_after(const struct driver_call *call);
