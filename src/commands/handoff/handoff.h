/* What the files of `l2chase handoff` share. */
#pragma once

#include "app/rows.h"
#include "summary.h"

struct handoff_request {
    int memories[CLI_MAX_CHOICES], modes[CLI_MAX_CHOICES];
    size_t memory_count, mode_count;
    double precision_pct;
};

/* Without a request it measures relaxed hand-offs in each memory that the GPU has. */
bool handoff_measure(const struct device_run *run);
