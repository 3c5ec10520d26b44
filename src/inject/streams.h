/* The streams that the program launches into, so that its work can be waited for.
 *
 * A wait for the whole context has no time limit, and would hang a program whose kernel waits for
 * the host. These waits give up. */
#pragma once

#include "device/cuda/driver.h"

void streams_note(CUstream stream);
void streams_forget(CUstream stream);
void streams_forget_all(void);
/* A launch that another thread is in the middle of is not yet in its stream. Needs no lock. */
void streams_count_launches_under_way(int change);

/* False if the stream was still at work at `deadline_ns`. */
bool streams_wait_for(CUstream stream, double deadline_ns);
/* Waits for them all; false, with the error, if one does not finish. `latest` had the last launch.
 */
bool streams_drain(CUstream latest);
