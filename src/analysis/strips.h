/* Which lines of a range to time, and what their delays say. Pure. */
#pragma once

#include "device/probe_jobs.h"

#include <stdbool.h>
#include <stddef.h>

/* Spreads at most `most` strips evenly over a range, and returns how many. Another seed gives other
 * lines. */
size_t strips_spread(uint64_t address, uint64_t bytes, uint32_t seed, struct strip *strips,
                     size_t most);

/* A hit in the far partition of L2 is nearly as slow as a miss in the near one, and both differ
 * from chip to chip. So the threshold is fitted to lines that are known to be there, and gone. */
struct delay_classifier {
    uint8_t slowest_hit;
    double false_hits, false_misses; /* the shares of the controls that it misjudges */
};

/* False if the controls overlap too much. */
bool delay_classifier_fit(const struct strip *kept, const struct strip *evicted, size_t count,
                          struct delay_classifier *classifier);

/* A zeroed one is empty. */
struct strip_tally {
    uint32_t lines, hits;
};

/* Strips that have no results are passed over. */
void strips_tally(const struct delay_classifier *classifier, const struct strip *strips,
                  size_t count, struct strip_tally *tally);
/* The share of the lines that were in L2, corrected for the controls' errors, and the half-width of
 * its 95% interval. NAN for no lines. */
double strips_share(const struct delay_classifier *classifier, struct strip_tally tally);
double strips_share_ci95(const struct delay_classifier *classifier, struct strip_tally tally);
