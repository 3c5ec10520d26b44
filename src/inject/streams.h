/* The streams that the program launches into, so that its work can be waited for.
 *
 * CUDA's own wait for a context has no time limit, and would hang a program whose kernel waits for
 * the host. These waits give up. */
#pragma once

#include "device/cuda/driver.h"

#include <stdint.h>

/* Call it at each launch. Waits are for the context of the latest one. */
void streams_note(uint32_t context_id, CUstream stream, double now_ns);
void streams_forget(CUstream stream);

/* False if the stream was still at work at `deadline_ns`. */
bool streams_wait_for(CUstream stream, double deadline_ns);
/* Waits for all work; false, with the error, if it does not end. `latest` had the last launch. */
bool streams_drain(CUstream latest);

/* These two need no lock. A launch that a thread is in the middle of is not yet in its stream. */
void streams_count_launches_under_way(int change);
/* For a launch that waits for the lock: true, and counted as under way, if it may go without. A
 * long wait lets launches pass now and then, since the kernel that it waits for may need them. */
bool streams_let_launch_pass(void);
