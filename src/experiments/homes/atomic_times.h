/* Times an atomic on every line of some pages, from one SM or two. */
#pragma once

#include "base/units.h"
#include "measure/point.h"

enum { ATOMIC_PAGES = 6, ATOMIC_PASSES = 3 };
#define ATOMIC_MODE MODE_cas
/* The page size of CUDA's large allocations. If a GPU's pages are smaller, a rule is found for
 * smaller blocks. */
#define ATOMIC_PAGE_BYTES (2 * MIB)

struct line_times {
    float cycles[2][ATOMIC_PASSES]; /* from each SM */
};

/* The lines that one launch times. */
struct stretch {
    enum point_status status; /* never noisy */
    double clock_mhz;
};

/* Set the first two members, and zero the rest. */
struct atomic_times {
    int sms[2];
    size_t sm_count;
    uint64_t line_bytes;
    size_t page_lines, stretch_lines, line_count;
    struct line_times *lines; /* page after page */
    struct stretch *stretches;
};

/* Free the times also if this fails. */
bool atomic_times_measure(struct atomic_times *times, struct measure_context *context);
void atomic_times_free(struct atomic_times *times);
/* A line's offset from the start of the first page. The pages are not adjacent. */
uint64_t atomic_times_offset_bytes(const struct atomic_times *times, size_t line);
