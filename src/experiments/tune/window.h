/* How many steps a timing runs, and what it makes of their time. */
#pragma once

#include "search.h"

/* Each part starts and ends with the GPU idle. */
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

struct tune_window tune_window_next(struct tune_pace *pace, enum tune_length length);
/* Returns the time of a step. */
double tune_window_end(struct tune_pace *pace, const struct tune_window *window, bool is_baseline);
