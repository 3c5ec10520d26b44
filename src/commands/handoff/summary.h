/* What the rows of `handoff` come to. The command's summary and the figures both read it. */
#pragma once

#include "measure/point.h"
#include "results/table.h"

/* Where the groups are not known, no pair is within or between them. */
enum pair_class { PAIRS_ALL, PAIRS_WITHIN, PAIRS_BETWEEN, PAIR_CLASSES };

const char *pair_class_name(enum pair_class class);
const char *handoff_mode_name(size_t mode); /* NULL after the last */

struct pair_spread {
    size_t count;
    double least, median, most; /* NAN if there are none, or too many pairs are missing */
};

struct handoff_summary {
    struct pair_spread pairs[PAIR_CLASSES];
    double slowest_at_least; /* the highest of the lower ends of the pairs' intervals */
    size_t group_count;
    /* Disturbed if over a tenth of the pairs are, or are missing; noisy if most are not ok. */
    enum point_status status;
};

/* Of the `count` rows of one map: those listed in `rows`, or if that is NULL those from `first` on.
 * `unit` is the column of their latency. */
struct handoff_summary handoff_summary_of(const struct table *table, const size_t *rows,
                                          size_t first, size_t count, const char *unit);
