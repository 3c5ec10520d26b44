/* What one recording says about one level, and how well it knows it. */
#pragma once

#include "checks.h"

struct estimate {
    double value, low, high; /* NAN when the recording does not tell */
    enum remark remark;
    bool is_busy_host;
};

/* A level as the recordings under comparison have it. */
struct level_span {
    const char *mode, *name;
    double from_bytes, to_bytes; /* the sizes that their plateaus share; reversed if none */
    const char *next_name;       /* the level that follows it in most; "" if none does */
};

const struct level *estimate_find_level(const struct levels *levels, const char *name);
const char *estimate_next_name(const struct levels *levels, const struct level *level);

/* `scratch` has room for every point of the subject. */
struct estimate estimate_level(const struct compared_curve *curve, const struct level_span *span,
                               enum quantity quantity, double *scratch);
struct estimate estimate_clock_mhz(const struct compared_run *compared, double *scratch);
