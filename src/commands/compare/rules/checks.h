/* Compares recordings level by level, with a baseline or with their fleet. Pure. */
#pragma once

#include "analysis/levels.h"

enum quantity { QUANTITY_CYCLES, QUANTITY_NS, QUANTITY_CAPACITY, QUANTITY_CLOCK, QUANTITY_COUNT };

/* From best to worst. */
enum outcome { OUTCOME_SAME, OUTCOME_INCONCLUSIVE, OUTCOME_DIFFERENT };

/* Why a check is inconclusive, or what explains its difference. */
enum remark {
    REMARK_NONE,
    REMARK_CLOCK,        /* the changed clock accounts for it */
    REMARK_NO_PLATEAU,   /* only one side has this level; the same sizes were compared */
    REMARK_NOT_MEASURED, /* no point at this level's sizes */
    REMARK_BUSY_HOST,
    REMARK_LONE_POINT,
    REMARK_UNCERTAIN, /* the margin reaches across the tolerance */
    REMARK_SPLIT,     /* the fleet disagrees, and has no majority that could settle it */
};

struct check {
    const char *mode, *level; /* "" for the clock */
    enum quantity quantity;
    double value, reference, difference_pct;
    double margin_pct; /* what noise or the size grid could account for */
    double limit_pct;  /* the largest difference that counts as the same */
    enum outcome outcome;
    enum remark remark;
};

struct compared_curve {
    struct curve curve;
    struct levels levels;
    size_t noisy_count;
};

/* One run on one device with one set of settings. */
struct compared_run {
    struct compared_curve *curves; /* one per mode */
    size_t curve_count;
    /* Filled by a comparison and freed by the caller. Their names point into the subjects that
     * were compared. The clock comes first, and the checks of one level are adjacent. */
    struct check *checks;
    size_t check_count;
};

/* Readies a curve whose levels have been found: drops wild points, and where a few sizes show no
 * level, lets each stand for one. */
bool compare_prepare(struct compared_curve *read);

/* Checks `other` on every level that either has, in the modes that both have. */
bool compare_pair(const struct compared_run *base, struct compared_run *other, double tolerance_pct,
                  bool is_other_model);
/* Checks each member on the levels that at least half of them have. One alone gets no checks. */
bool compare_fleet(struct compared_run *const *members, size_t count, double tolerance_pct);

/* The worst of its checks; inconclusive if no level was checked. */
enum outcome compare_outcome(const struct compared_run *compared);
