/* What is in L2 now, and a function's time in known states of it. Each call waits for the guest's
 * whole context, and gives back all that it borrows. */
#pragma once

#include "device/guest.h"

struct resident_share {
    double share, ci95;
    bool has_flushed; /* its controls could not be made in a gentler way */
};

bool cache_states_flush(struct guest *guest);
bool cache_states_resident(struct guest *guest, struct guest_range range,
                           struct resident_share *found);

/* In the order of a round, so that a warm run follows runs that have left no foreign line dirty. */
enum cache_state { CACHE_DIRTY, CACHE_COLD, CACHE_WARM, CACHE_STATES };

struct state_times {
    double ns[CACHE_STATES], ci95_ns[CACHE_STATES];
};

/* `function` queues its work in the guest's stream, and returns 0. */
bool cache_states_time(struct guest *guest, int (*function)(void *user), void *user,
                       struct state_times *times);
