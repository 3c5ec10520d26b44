/* Decides whether a measurement had the GPU to itself.
 *
 * Another process's kernels take turns with ours, which the device notices as gaps and waits.
 * Outside traffic takes no turns: copies to and from the host, the driver's clearing of freed
 * memory, or an MPS client. That shows as evicted canaries (see struct canaries).
 *
 * An attempt is guard_begin, its steps with guard_chase for the timed ones, and guard_end. */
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
    double waited_ns;   /* for it to pass, less the quiet time since */
};

struct measure_context;

void guard_begin(struct measure_context *context);
/* The chase step, with canaries watched beside it unless its own misses would evict them. */
bool guard_chase(struct measure_context *context, struct chase_step *step,
                 struct chase_timing *timing);
/* The outside traffic during the attempt. If no chase could watch for it, it is watched for now,
 * which flushes L2. */
enum outside_traffic guard_outside(struct measure_context *context);
/* For a result that has been shown to be the same as without the outside traffic. */
void guard_excuse(struct measure_context *context);
/* Whether the attempt was undisturbed; if not, the device is marked. After outside traffic it
 * waits for that to pass, for up to two seconds in all. */
bool guard_end(struct measure_context *context);

/* Canaries cannot be watched during a warm-up, so a short burst there goes unseen. But bursts
 * come again and again. This says whether one was seen lately, and watches first if too little
 * has been watched to tell. */
bool guard_expects_bursts(struct measure_context *context);
