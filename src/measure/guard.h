/* Decides whether a measurement had the GPU to itself. Others can disturb it in two ways.
 *
 * Another process's kernels take turns with ours. The device notices that as gaps in the clock and
 * as launches that have to wait.
 *
 * "Outside traffic" runs at the same time as our kernels: copies to and from the host, the driver's
 * clearing of freed memory, or an MPS client. It shows as evicted canaries, which are lines that L2
 * evicts before any other (see struct canaries).
 *
 * An attempt at a measurement is guard_begin, its steps, and guard_end. Use guard_chase for the
 * timed steps. */
#pragma once

#include "device/device.h"

enum disturbance {
    DISTURBED_BY_TURNS = 1,
    DISTURBED_BY_OUTSIDE_TRAFFIC = 2,
    DISTURBED_WITHOUT_TRAFFIC = 4, /* our own traffic did not run beside the chase */
};

enum outside_traffic {
    OUTSIDE_NONE,
    OUTSIDE_LIGHT, /* it evicts lines, but is far too little to make a hit slower */
    OUTSIDE_HEAVY,
};

struct guard {
    /* Of the present attempt. */
    enum outside_traffic outside;
    bool is_watched;
    unsigned cause; /* an enum disturbance, or 0 */

    unsigned causes; /* of all the results that stayed disturbed */
    bool has_seen_outside, has_looked_ahead;
    size_t blind_count; /* attempts during which the canaries could not be watched */
    double quiet_ns;    /* watched since outside traffic was last seen, or since the start */
    /* Spent waiting for outside traffic to stop, less the quiet time since. */
    double waited_ns;
    double calm_wait_ns; /* spent waiting for the present bursts to end */
};

struct measure_context;

void guard_begin(struct measure_context *context);
/* For steps that fill the GPU, beside which no canary can be watched. A burst during them would go
 * unseen, so this waits a little for bursts to end, and the attempt is disturbed if they do not. */
void guard_begin_unwatched(struct measure_context *context);
/* Runs device_chase while another SM watches the canaries, unless the chase's own misses would
 * evict them. */
bool guard_chase(struct measure_context *context, struct chase_step *step,
                 struct chase_timing *timing);
/* The outside traffic during the attempt. If the canaries were not watched during any of its
 * chases, this watches them now, which flushes L2. */
enum outside_traffic guard_outside(struct measure_context *context);
/* Forgets the attempt's outside traffic. Call it when the result is known to be the same as without
 * that traffic. */
void guard_excuse(struct measure_context *context);
/* Whether the attempt was undisturbed; if not, it sets the device's `disturbed`. After outside
 * traffic it waits for that to stop, for up to two seconds in all. */
bool guard_end(struct measure_context *context);

/* Whether outside traffic was seen lately. The canaries cannot be watched during a warm-up, so a
 * short burst there goes unseen; but bursts recur, so a recent one is a reason to doubt the
 * warm-up. If the canaries have been watched for too short a time to tell, this watches them
 * first. */
bool guard_expects_bursts(struct measure_context *context);
