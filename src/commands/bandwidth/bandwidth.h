/* What the files of `l2chase bandwidth` share. */
#pragma once

#include "app/rows.h"
#include "summary.h"

struct bandwidth_request {
    bool has_traffic[FLOW_TRAFFICS];  /* none leaves the working sets out */
    bool has_mode[FLOW_MODES];        /* none leaves the bytes in flight out */
    bool needs_every_mode;            /* they were named, so one that the GPU lacks is refused */
    struct size_list sets, in_flight; /* empty for the defaults */
    struct memory memories[MOST_MEMORIES]; /* those across a link; none for the GPU's own */
    size_t memory_count;
    int steps;
    double precision_pct;
};

/* The sizes per doubling of the default working sets, and the precision, unless they are given. */
enum { BANDWIDTH_STEPS = 2, LINK_STEPS = 1, BANDWIDTH_PRECISION_PCT = 1 };

bool bandwidth_measure(const struct device_run *run);
/* Adds the findings of the last `row_count` rows. */
void bandwidth_conclude(const struct device_run *run, size_t row_count);
