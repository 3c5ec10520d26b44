/* An experiment is a section of a report, and what `compare` reads of it. Each is defined in its
 * own folder, and has one entry in the table of experiments.c. */
#pragma once

#include "device/device.h"
#include "results/figure.h"

/* Rows of one run on one device that share their size, memory, mode and traffic: one map, or one
 * curve under load. For an experiment that is not split into series, all rows of the run. */
struct series {
    const struct table *table;
    const size_t *rows;
    size_t count;
    const char *memory, *mode, *level, *traffic; /* of the first row */
    double ws_bytes;                             /* 0 for none */
    bool is_first_size;                          /* the run has no smaller chain in this level */
    size_t longest_other;                        /* the most rows in any other series of the run */
    double *scratch;                             /* one per row */
};

/* What a section of the page shows above its folded details. */
enum section_view { VIEW_WORDS, VIEW_PLOT, VIEW_LEVELS, VIEW_HOPS, VIEW_ANSWERS, VIEW_SIZES };

/* The allowance for a figure that depends on which SMs and which slices of L2 a card has. A fault
 * that matters shows in the sweep or in `load` too. */
enum { LAYOUT_ALLOWANCE_PCT = 5 };

struct experiment {
    const char *name; /* of its section and its files, and in the column `experiment` */
    const char *title;
    const char *method; /* a line under the title; may be NULL */

    const struct command *command;    /* which a report runs, with no options, and plots by */
    const enum memory_kind *memories; /* it runs once for each; NULL runs it once, as it is */
    size_t memory_count;
    bool is_optional; /* reports of earlier versions lack it */

    /* The `kind` of the rows that `compare` reads; NULL if it reads none. */
    const char *compared_kind;
    /* For one that shares that kind with the sweep: whether the rows of a run are its own. */
    bool (*owns)(const struct table *table, const size_t *rows, size_t count);
    bool has_curves;            /* its rows are sweeps, which are read as levels */
    bool has_series;            /* `reduce` gets one series at a time */
    bool is_from_one_sm;        /* rows from another SM are another run */
    bool has_rows_without_time; /* a row with no latency is sound */

    /* Any of these may be NULL. Sentences take every number from the figures. */
    void (*reduce)(const struct series *series, struct figures *figures);
    struct phrase (*say)(const struct figures *figures);      /* at the top of its section */
    struct phrase (*headline)(const struct figures *figures); /* on the first screen */
    enum section_view view;
};

/* In the order of a report. The first is the sweep. */
enum { EXPERIMENT_SWEEP, EXPERIMENTS_MAX = 24 };
extern const struct experiment *const experiments[];
extern const size_t experiment_count;

enum series_order { SERIES_AS_RECORDED, SERIES_SORTED };

/* Adds the figures of one run, whose `count` rows are listed in `rows`. It reorders that list. */
bool experiment_reduce(const struct experiment *experiment, const struct table *table, size_t *rows,
                       size_t count, enum series_order order, struct figures *figures);

/* qsort_r for the numbers of rows, which most files already have in order. */
void rows_sort(size_t *rows, size_t count, int (*order)(const void *, const void *, void *),
               void *context);
