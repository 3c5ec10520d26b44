/* Compares recordings with a baseline or with their fleet: their clocks, levels and curves, and the
 * figures of their other experiments. Pure. */
#pragma once

#include "analysis/levels.h"
#include "commands/experiment.h"
#include "profile.h"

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

/* What one recording says under one key, and the bounds within which it knows it. */
struct estimate {
    double value, low, high; /* NAN when the recording does not tell */
    enum remark remark;
    bool is_busy_host;
    double edge_factor; /* of a lone point: how far a slightly moved edge could change it */
    double sm;          /* the one SM that it is about, for the fastest and the slowest */
};

struct check {
    struct check_key key;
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
struct compared_figure {
    struct check_key key;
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
    struct compared_figure *figures;
    size_t figure_count;
    double figures_clock_mhz; /* the clock of a recording that has no sweep; 0 if unknown */
    /* Filled by a comparison. The clock comes first, and the checks of one level are adjacent. */
    struct check *checks;
    size_t check_count, check_room;
};

static inline bool compared_has(const struct compared_run *compared, size_t experiment)
{
    return compared->experiments & 1U << experiment;
}

/* A key of this experiment whose words are all "". */
struct check_key check_key_of(size_t experiment, enum quantity quantity);
/* Of a stretch of a curve. */
#define STATISTIC_CURVE "curve"
bool key_is_curve(const struct check_key *key);
/* Whether two keys differ in nothing, or at most in their quantity. */
bool key_equal(const struct check_key *one, const struct check_key *other);
bool key_equal_but_quantity(const struct check_key *one, const struct check_key *other);

struct check check_without_values(const struct check_key *key, enum outcome outcome,
                                  enum remark remark);

/* Adds a copy of a curve whose levels have been found. Its texts must outlive the run. */
bool compared_add_curve(struct compared_run *compared, struct compared_curve curve);
/* Of two figures with one key, the first that has a value is kept. */
bool compared_add_figure(struct compared_run *compared, struct compared_figure figure);
/* If not, their main sweeps are compared. */
bool compared_share_a_memory(const struct compared_run *one, const struct compared_run *other);
void compared_free(struct compared_run *compared);

/* Gives `other` its checks. Their outcomes are the same whichever of the two is the base. */
bool compare_pair(const struct compared_run *base, struct compared_run *other, double tolerance_pct,
                  bool is_other_model);
/* Gives each member its checks. One alone gets none. */
bool compare_fleet(struct compared_run *const *members, size_t count, double tolerance_pct);

/* The bandwidths of an experiment count too, if it need not time a load. */
bool compare_saw_latency(const struct compared_run *compared);
/* The worst of its checks, and at best inconclusive if no latency was compared. */
enum outcome compare_outcome(const struct compared_run *compared);
