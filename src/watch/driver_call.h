/* How a call to the driver reaches the hooks. It needs none of CUDA's headers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CALL_MOST_WORDS = 11 };

struct driver_call {
    size_t index;            /* in calls.def */
    bool has_thread_streams; /* stream 0 is the thread's own, and not the legacy stream */
    bool is_fixed;           /* the driver will not see a change of the words */
    /* The upper half of a 32-bit argument's word holds anything. */
    uintptr_t words[CALL_MOST_WORDS];
    int result; /* once it has returned; 0 is success */
};

#define WORD(place, type) ((type)call->words[place])

/* The second is called if the first returned true. Calls to the driver that they make themselves
 * must not come here. */
bool hooks_before(struct driver_call *call);
void hooks_after(struct driver_call *call);
/* The program says that a step begins or ends, on the thread that launches it. */
void hooks_note_range(bool begins);
