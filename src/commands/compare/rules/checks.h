/* Compares recordings with a baseline or with their fleet: their clocks, levels and curves, and the
 * figures of their other experiments. Pure. */
#pragma once

#include "analysis/levels.h"
#include "profile.h"

enum experiment {
    EXPERIMENT_SWEEP,
    EXPERIMENT_MAP,
    EXPERIMENT_LOAD,
    /* These are optional: a report of an earlier version lacks them, and is whole all the same. */
    EXPERIMENT_HOPS,
    EXPERIMENT_ADDRESSES,
    EXPERIMENT_HANDOFF,
    EXPERIMENT_BANDWIDTH,
    EXPERIMENT_COUNT,
};

static inline bool experiment_is_optional(enum experiment experiment)
{
    return experiment > EXPERIMENT_LOAD;
}

/* The two latencies come first, in the order of a profile's units. */
enum quantity {
    QUANTITY_CYCLES,
    QUANTITY_NS,
    QUANTITY_CAPACITY,
    QUANTITY_CLOCK,
    QUANTITY_BANDWIDTH,
    QUANTITY_SMS,
    QUANTITY_PARTITIONS,
    QUANTITY_NONE, /* of an experiment that one side lacks altogether */
};

/* How a figure was drawn from its rows. */
enum statistic {
    STATISTIC_NONE, /* the clock, a level or a count */
    STATISTIC_CURVE,
    STATISTIC_FASTEST,
    STATISTIC_P10,
    STATISTIC_MEDIAN,
    STATISTIC_P90,
    STATISTIC_SLOWEST,
    STATISTIC_PARTITION,
    STATISTIC_IDLE,
    STATISTIC_BUSY,
    STATISTIC_PEAK,
    STATISTIC_RUNTIME_COPY,
    STATISTIC_HOP,
    STATISTIC_NEAR, /* an atomic's home */
    STATISTIC_FAR,
    STATISTIC_PASS,
    STATISTIC_ONE_SM,
    STATISTIC_WITHIN, /* the median pair within a group of SMs */
    STATISTIC_BETWEEN,
};

/* STATISTIC_BUSY is the latency while the other SMs use this share of the most bandwidth. */
enum { BUSY_PCT = 80 };

/* From best to worst. */
enum outcome { OUTCOME_SAME, OUTCOME_INCONCLUSIVE, OUTCOME_DIFFERENT };

/* Why a check is inconclusive, or what explains its difference. */
enum remark {
    REMARK_NONE,
    REMARK_CLOCK,        /* the changed clock accounts for it */
    REMARK_NO_PLATEAU,   /* only one side has this level; the same sizes were compared */
    REMARK_NOT_MEASURED, /* one side has no usable row for it */
    REMARK_BUSY_HOST,
    REMARK_LONE_POINT,
    REMARK_UNCERTAIN,  /* the margin reaches across the tolerance */
    REMARK_SPLIT,      /* the fleet disagrees, and has no majority that could settle it */
    REMARK_EDGE,       /* a slightly moved edge could account for it */
    REMARK_INCOMPLETE, /* rows are missing, so the true value may be larger */
};

/* What a check is about. Words that do not apply are "". */
struct topic {
    const char *memory, *mode, *level, *traffic;
    enum experiment experiment;
    enum statistic statistic;
    enum quantity quantity;
    int rank;             /* of a partition among the others, from 1 for the largest; else 0 */
    double ws_bytes;      /* where it takes the chain's size to tell two figures apart; else 0 */
    bool is_other_memory; /* from a report's sweep of the other memories, or a cluster */
};

/* What one recording says of one topic, and the bounds within which it knows it. */
struct estimate {
    double value, low, high; /* NAN when the recording does not tell */
    enum remark remark;
    bool is_busy_host;
    double edge_factor; /* of a lone point: how far a slightly moved edge could change it */
    double sm;          /* the one SM that it is about, for the fastest and the slowest */
};

struct check {
    struct topic topic;
    double value, reference, difference_pct;
    double margin_pct; /* what noise or the choice of sizes could account for */
    double limit_pct;  /* the largest difference in this direction that counts as the same */
    double from_bytes, to_bytes; /* for a stretch of a curve */
    double sm;                   /* as in the estimate */
    enum outcome outcome;
    enum remark remark;
    bool is_one_sided; /* it is of a level that only one side has, whatever its remark */
};

struct compared_curve {
    struct curve curve;
    struct levels levels;
    size_t noisy_count;
    bool has_single_sizes; /* it is too short to show levels, so each size stands for one */
    bool is_other_memory;
    struct profile profile;
};

/* One number from an experiment that is no sweep. */
struct figure {
    struct topic topic;
    struct estimate estimate;
    double allowance_pct; /* added to the tolerance, where healthy cards differ by more */
};

/* What was measured on one device with one set of settings. It owns its arrays, but no text. */
struct compared_run {
    unsigned experiments;      /* a bit for each that it holds */
    unsigned experiments_read; /* and for those that were too disturbed to use */
    bool is_report;            /* a folder or several experiments, so it is meant to lack none */
    struct compared_curve *curves; /* one per memory and mode */
    size_t curve_count;
    struct figure *figures;
    size_t figure_count;
    double figures_clock_mhz; /* the clock of a recording that has no sweep; 0 if unknown */
    /* Filled by a comparison. The clock comes first, and the checks of one level are adjacent. */
    struct check *checks;
    size_t check_count, check_room;
};

static inline bool compared_has(const struct compared_run *compared, enum experiment experiment)
{
    return compared->experiments & 1U << experiment;
}

static inline bool quantity_is_latency(enum quantity quantity)
{
    return quantity <= QUANTITY_NS;
}

const char *experiment_name(enum experiment experiment); /* its section of a report */

/* A topic of this experiment whose words are all "". */
struct topic topic_of(enum experiment experiment, enum quantity quantity);
/* Whether two topics differ in nothing, or at most in their quantity. */
bool topic_equal(const struct topic *one, const struct topic *other);
bool topic_equal_but_quantity(const struct topic *one, const struct topic *other);

struct check check_without_values(const struct topic *topic, enum outcome outcome,
                                  enum remark remark);

/* Adds a copy of a curve whose levels have been found. Its texts must outlive the run. */
bool compared_add_curve(struct compared_run *compared, struct compared_curve curve);
/* Of two figures on one topic, the first that has a value is kept. */
bool compared_add_figure(struct compared_run *compared, struct figure figure);
void compared_free(struct compared_run *compared);

/* Gives `other` its checks. Their outcomes are the same whichever of the two is the base. */
bool compare_pair(const struct compared_run *base, struct compared_run *other, double tolerance_pct,
                  bool is_other_model);
/* Gives each member its checks. One alone gets none. */
bool compare_fleet(struct compared_run *const *members, size_t count, double tolerance_pct);

/* The bandwidths of `bandwidth` count too, since they are all that it gives. */
bool compare_saw_latency(const struct compared_run *compared);
/* The worst of its checks, and at best inconclusive if no latency was compared. */
enum outcome compare_outcome(const struct compared_run *compared);
