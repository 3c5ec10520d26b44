/* What the rows of `bandwidth` come to. The command's summary and the figures both read it. */
#pragma once

#include "base/text.h"
#include "measure/point.h"
#include "results/table.h"

/* The values of the column `series`. */
#define SERIES_WORKING_SET "working-set"
#define SERIES_IN_FLIGHT "in-flight"
#define SERIES_ONE_SM "one-sm"

enum flow_level { FLOW_L1, FLOW_L2, FLOW_DRAM, FLOW_LEVELS };
enum { FLOW_MODES = FLOW_KINDS - FLOW_LOADS, FLOW_TRAFFICS = FLOW_LOADS };
enum { ENOUGH_PCT = 95 }; /* of the peak */

const char *flow_level_name(enum flow_level level);
/* Of the chains, in the order of their kinds; NULL after the last. */
const char *flow_mode_name(size_t mode);
const char *flow_mode_words(size_t mode); /* "bulk copies" */

/* A figure is disturbed, and has no value, if any row that could have been it is, or was cut off.
 */
struct flow_figure {
    double value, low, high;
    enum point_status status;
    bool has_rows;
};

struct chain_figures {
    struct flow_figure peak_gb_s, one_sm_gb_s;
    /* The least in flight that gives ENOUGH_PCT of that peak, and as `low` the size before it. */
    struct flow_figure enough_bytes;
    double most_bytes;          /* that were tried */
    double dip_bytes, dip_gb_s; /* the slowest row with more than enough; NAN if there is none */
};

struct level_figures {
    struct flow_figure passes_gb_s[FLOW_TRAFFICS]; /* at the level's largest working set */
    double ws_bytes;                               /* that set */
    struct flow_figure peak_gb_s, one_sm_gb_s;     /* of the chains of all modes */
    struct flow_figure enough_bytes;               /* for every mode whose peak is near that */
    struct chain_figures modes[FLOW_MODES];
};

struct flow_summary {
    struct level_figures levels[FLOW_LEVELS];
    /* What the memory's clock and bus allow. NAN if the driver's figures are missing, or below what
     * was measured. */
    double rated_gb_s;
};

/* Of `count` rows of one run on one device: those listed in `rows`, or the last ones if it is NULL.
 */
struct flow_summary flow_summary_of(const struct table *table, const size_t *rows, size_t count);

/* "Keep 32 KiB in flight per SM for 95% of the peak from DRAM" */
struct phrase flow_keep_words(const char *size, const char *level);
/* That, with what each mode needs; empty where the figures have no values. */
struct phrase flow_summary_advice(const struct flow_summary *summary, enum flow_level level);
