/* Reduces the rows of all experiments but the sweep to the figures that are compared. */
#pragma once

#include "commands/compare/rules/checks.h"
#include "results/table.h"

/* The rows of one run that share their size, mode and traffic: one map, or one curve under load. Of
 * `bandwidth`, all its rows. */
struct series {
    const struct table *table;
    const size_t *rows;
    size_t count;
    struct topic topic; /* with the experiment and the words of these rows */
    double *scratch;    /* one per row */
    bool is_cut_short;  /* the run stopped before it had written all rows of this curve */
    bool is_first_size; /* the run has no smaller chain in this level */
};

bool figures_add_map(struct compared_run *compared, const struct series *series);
bool figures_add_load(struct compared_run *compared, const struct series *series);
bool figures_add_hop(struct compared_run *compared, const struct series *series);
bool figures_add_addresses(struct compared_run *compared, const struct series *series);
bool figures_add_handoff(struct compared_run *compared, const struct series *series);
bool figures_add_bandwidth(struct compared_run *compared, const struct series *series);

/* Adds the figures of one run, whose rows are listed in `rows`. `texts` keeps their words. */
bool figures_add(struct compared_run *compared, enum experiment experiment,
                 const struct table *table, size_t *rows, size_t count, struct table *texts);

/* qsort_r for the numbers of rows, which most files already have in order. */
void rows_sort(size_t *rows, size_t count, int (*order)(const void *, const void *, void *),
               void *context);

size_t figures_count_disturbed(const struct table *table, const size_t *rows, size_t count);
bool figures_row_is_disturbed(const struct table *table, size_t row);
/* A row's latency with its interval; unknown if the row lacks that unit. */
struct estimate figures_row_latency(const struct table *table, size_t row, enum quantity unit);
