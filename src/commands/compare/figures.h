/* Takes the figures of an experiment over into a recording. */
#pragma once

#include "recordings.h"

/* Some rows of one experiment, from one run on one device. */
struct run_rows {
    size_t experiment;
    const struct table *table;
    size_t *rows, count;
};

size_t run_count_disturbed(const struct run_rows *run);
/* Adds those that are compared. `owner` keeps their words. */
bool run_add_figures(const struct run_rows *run, struct compared_run *compared,
                     struct recordings *owner);
