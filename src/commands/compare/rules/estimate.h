/* What one recording says about one level, and how well it knows it. */
#pragma once

#include "analysis/clock_change.h"
#include "checks.h"

/* A level as the recordings under comparison have it. */
struct level_span {
    const char *name;
    double from_bytes, to_bytes; /* the sizes that their plateaus share; reversed if none */
    bool is_single_size;         /* that one of them measured by itself, and not in a sweep */
    const char *next_name;       /* the level that follows it in most; "" if none does */
};

struct estimate estimate_unknown(enum remark remark);
/* Whether a CPU's rows are so noisy that other work must have shared its caches. */
bool estimate_is_busy_host(const struct compared_curve *curve);

const struct level *estimate_find_level(const struct levels *levels, const char *name);
const char *estimate_next_name(const struct levels *levels, const struct level *level);

/* `scratch` has room for every point of the recording. The curve may be NULL. */
struct estimate estimate_level(const struct compared_curve *curve, const struct level_span *span,
                               enum quantity quantity, double *scratch);
/* The latency at the span's sizes, whatever level the curve has there. */
struct estimate estimate_sizes(const struct compared_curve *curve, const struct level_span *span,
                               enum quantity unit, double *scratch);
struct estimate estimate_clock_mhz(const struct compared_run *compared, double *scratch);
struct clock_range estimate_clock_range(const struct compared_run *compared);
