/* A figure is one number that an experiment draws from its rows. A report and `compare` read
 * figures, and know nothing of the rows behind them. */
#pragma once

#include "base/text.h"
#include "table.h"

/* The two latencies come first, so that a loop can go over them. */
enum quantity {
    QUANTITY_CYCLES,
    QUANTITY_NS,
    QUANTITY_BYTES,
    QUANTITY_CLOCK,
    QUANTITY_BANDWIDTH,
    QUANTITY_PERCENT,
    QUANTITY_SMS,
    QUANTITY_PARTITIONS,
    QUANTITY_GROUPS,
    QUANTITY_NONE,
};

struct quantity_info {
    const char *column; /* in the rows of `compare`, and for a latency in all rows */
    const char *unit;
    int decimals;
};

extern const struct quantity_info quantity_infos[QUANTITY_NONE + 1];

static inline bool quantity_is_latency(enum quantity quantity)
{
    return quantity <= QUANTITY_NS;
}

/* docs/report.md defines these for the readers of summary.json. */
enum interval_kind {
    INTERVAL_NONE,
    INTERVAL_CI95,
    INTERVAL_RESOLUTION,
    INTERVAL_RANGE,
    INTERVAL_EXACT
};
enum trust { TRUST_OK, TRUST_NOISY, TRUST_INCONCLUSIVE, TRUST_DISTURBED };

struct reading {
    double value, low, high;
    enum interval_kind interval;
    enum trust trust;
};

/* What `compare` matches the figures of two recordings by, and shows in its columns. */
struct check_key {
    const char *name; /* for people, and no part of the match: "slowest SM" */
    const char *statistic, *memory, *mode, *level,
        *traffic;         /* left out or "" where they do not apply */
    double ws_bytes;      /* where it takes the chain's size to tell two figures apart; else 0 */
    bool is_other_memory; /* from a report's sweep of the other memories, or a cluster */
    bool is_ranked;       /* one of a list whose length is compared too, so it may be absent */
    bool names_sm;        /* the figure is of one SM */
    size_t experiment;    /* this and the quantity are filled in from the figure */
    enum quantity quantity;
};

/* What `compare` makes of a figure that is disturbed. */
enum if_disturbed {
    DISTURBED_IS_MISSING,
    DISTURBED_IS_IGNORED, /* another figure tells of the same gap */
    DISTURBED_IS_LOWER_BOUND,
};

struct figure {
    enum quantity quantity;
    struct reading reading;
    /* A figure with a key is in summary.json. The key ends in the unit. */
    const char *key, *meaning;
    const char *text; /* in place of a reading, for a finding that is no number */
    /* A figure whose check has a name is compared. */
    struct check_key check;
    double allowance_pct; /* added to the tolerance, where healthy cards differ by more */
    enum if_disturbed if_disturbed;
    double sm;
    size_t experiment; /* its place in the table, which is filled in */
};

/* A zeroed one is empty. */
struct figures {
    struct figure *list;
    size_t count;
    size_t experiment; /* whose figures are being added */
    struct table texts;
};

/* If memory runs out, these record the error and do nothing. A figure's texts must last: they are
 * literals, cells of its rows, or from figures_text. A key is turned into snake case, and one that
 * is there already stays with its first figure. */
void figures_add(struct figures *figures, struct figure figure);
/* Adds a figure in cycles, and for `compare` alone the same in nanoseconds. */
void figures_add_latency(struct figures *figures, struct figure cycles, struct reading ns);
const char *figures_text(struct figures *figures, const char *format, ...) PRINTF_LIKE(2);
void figures_free(struct figures *figures);

const struct figure *figures_find(const struct figures *figures, const char *key); /* or NULL */
/* The reading as it may be shown. A figure that is absent reads as inconclusive. */
struct reading figures_get(const struct figures *figures, const char *format, ...) PRINTF_LIKE(2);
struct phrase figure_key(const char *words); /* "L2-mixed" gives "l2_mixed" */

/* Without its numbers, unless it is ok or noisy. */
struct reading reading_shown(struct reading reading);
/* For people: "16.2", "682" and "24 MiB"; after "about" if the reading is noisy. */
struct phrase reading_number(struct reading reading);
struct phrase reading_size(struct reading reading);

static inline struct reading reading_of(double value, enum trust trust)
{
    return (struct reading){value, NAN, NAN, INTERVAL_NONE, trust};
}

static inline struct reading reading_exact(double value, enum trust trust)
{
    return (struct reading){value, value, value, INTERVAL_EXACT, trust};
}

static inline struct reading reading_within(double value, double half_width, enum trust trust)
{
    return (struct reading){value, value - half_width, value + half_width, INTERVAL_CI95, trust};
}

static inline struct reading reading_between(double value, double low, double high,
                                             enum trust trust)
{
    return (struct reading){value, low, high, INTERVAL_RESOLUTION, trust};
}

static inline struct reading reading_scaled(struct reading reading, double factor)
{
    return (struct reading){factor * reading.value, factor * reading.low, factor * reading.high,
                            reading.interval, reading.trust};
}

/* What the row's status says. */
enum trust row_trust(const struct table *rows, size_t row);
/* A column of one row, with that row's ci95_pct. */
struct reading row_reading(const struct table *rows, size_t row, const char *name);
/* A row's latency. A row that has none in either unit counts as disturbed. */
struct reading row_latency(const struct table *rows, size_t row, enum quantity unit);
bool row_has(const struct table *rows, size_t row, const char *name, const char *text);
/* Whether two rows agree in a column. */
bool rows_agree(const struct table *rows, size_t row, size_t other, const char *name);

static inline enum trust trust_worse(enum trust a, enum trust b)
{
    return a > b ? a : b;
}
