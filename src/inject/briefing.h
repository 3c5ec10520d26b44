/* The brief profile that `tune` takes before a search. */
#pragma once

#include "base/text.h"
#include "watch/profiler.h"

struct briefing {
    const struct allocations *allocations;
    struct picture *picture;
    const struct watcher *profiler; /* takes the program's calls while it is not NULL */
    bool has_picture;               /* that no search has used yet; else `failure` says why */
    struct phrase failure;
    uint64_t last_allocation; /* when it began to measure */
    double began_ns;
};

/* One at a time. */
void briefing_begin(struct briefing *briefing, double delay_ns);
/* Passes a launch on, and sets `profiler` to NULL once that has left. True if it wants to see the
 * launch's end. */
bool briefing_before_launch(struct briefing *briefing, struct program_launch *launch);
