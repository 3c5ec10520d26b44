/* What the files of `l2chase check` share. */
#pragma once

#include "app/rows.h"
#include "device/gpu_state.h"

enum health_check {
    CHECK_CLOCK,
    CHECK_DRAM,
    CHECK_TO_GPU,
    CHECK_FROM_GPU,
    CHECK_SLOWEST_SM,
    MEASURED_CHECKS, /* those before it are measured, and a baseline has them too */
    CHECK_GENERATION = MEASURED_CHECKS,
    CHECK_WIDTH,
    CHECK_ECC,
    CHECK_REMAPS,
    CHECK_CUDA, /* appears only for a GPU that could not be measured */
    HEALTH_CHECKS,
};

struct health_check_info {
    const char *name, *unit;
    int decimals;
    const char *key; /* of the same figure in a report */
    bool is_better_low;
};

extern const struct health_check_info health_checks[HEALTH_CHECKS];

/* What one round of measuring found. A figure is NAN if the GPU was busy. */
struct vitals {
    double figures[MEASURED_CHECKS];
    double slowest_sm, median_cycles;
    double light_mhz; /* the clock while one thread works */
    unsigned causes;  /* of throttling, for most of the time under load */
    struct gpu_state state;
};

bool vitals_measure(const struct device_run *run, struct vitals *vitals);

/* From best to worst. The first three are healthy. */
enum health { HEALTH_OK, HEALTH_UNKNOWN, HEALTH_LIMITED, HEALTH_INCONCLUSIVE, HEALTH_FAULT };

struct health_line {
    enum health_check check;
    double value, reference, limit; /* NAN where unknown */
    bool is_of_baseline;
    enum health verdict;
    struct phrase reason;
};

struct health_lines {
    struct health_line list[HEALTH_CHECKS + MEASURED_CHECKS];
    size_t count;
    enum health worst;
};

/* These add lines, and are pure. `base` has the baseline's figures, and NAN for those it lacks; it
 * is NULL if the baseline has no GPU of this model. */
void health_judge(struct health_lines *lines, const struct device_info *info,
                  const struct vitals *vitals);
void health_judge_baseline(struct health_lines *lines, const struct device_info *info,
                           const struct vitals *vitals, const double *base);
void health_judge_errors(struct health_lines *lines, const struct device_info *info,
                         const struct gpu_state *state); /* the part that needs no measuring */
void health_add(struct health_lines *lines, struct health_line line);

/* Reads the CSV of an earlier check, or turns the folder of a report into such rows. */
bool baseline_read(const char *path, struct table *baseline);
/* The figures of this very GPU, or else of the last of its model. False if there is none. */
bool baseline_find(const struct table *baseline, const struct device_info *info,
                   double figures[MEASURED_CHECKS]);
