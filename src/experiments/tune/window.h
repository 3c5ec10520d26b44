/* How many steps one timing runs, and how the time of a step follows from it. A window here is a
 * stretch of time, not an access policy window. */
#pragma once

#include "search.h"

/* The parts of a timing: a warm-up, a short run that shows the cost of waiting for the GPU, and the
 * timed run. Each starts and ends with the GPU idle. */
enum { WINDOW_WARM, WINDOW_SHORT, WINDOW_TIMED, WINDOW_PARTS };

struct tune_window {
    uint64_t steps[WINDOW_PARTS]; /* a brief timing has no short part */
    double took_ns[WINDOW_PARTS];
};

/* What earlier timings have shown. A zeroed one knows nothing. */
struct tune_pace {
    double step_ns; /* with nothing pinned */
    uint64_t timings;
};

/* The share of its budget that a search has used, after this time and this many steps. */
double tune_share_spent(double ns, double steps);
struct tune_window tune_window_next(struct tune_pace *pace, enum tune_length length);
/* Returns the time of a step. */
double tune_window_end(struct tune_pace *pace, const struct tune_window *window, bool is_baseline);
