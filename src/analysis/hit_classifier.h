/* Tells from a load's time where it was served. The thresholds are fitted to controls: loads for
 * which that is known. Pure.
 *
 * A hit in the far partition of L2 and a miss in the near one take nearly the same time, and those
 * times differ from chip to chip, so no fixed threshold can separate them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Single loads' cycles. `kept` and `evicted` are the same lines in the same order. */
struct controls {
    const float *l1;      /* in L1 */
    const float *near;    /* last loaded by the measuring SM */
    const float *kept;    /* last loaded by any SM */
    const float *evicted; /* in no cache */
    size_t count;
};

enum peak { PEAK_L1, PEAK_NEAR_HIT, PEAK_FAR_HIT, PEAK_NEAR_MISS, PEAK_FAR_MISS, PEAK_TAIL, PEAKS };

struct hit_classifier {
    /* The slowest load of each peak. A load belongs to the first peak that it does not exceed. */
    double top_cycles[PEAKS];
    double false_hits, false_misses; /* the shares of the controls that are misclassified */
    bool separates;                  /* whether hits can be told from misses at all */
    bool is_partitioned;
};

bool hit_classifier_fit(const struct controls *controls, struct hit_classifier *classifier);
enum peak hit_classifier_peak(const struct hit_classifier *classifier, double cycles);
const char *hit_classifier_peak_name(const struct hit_classifier *classifier, enum peak peak);
bool hit_classifier_is_kept(const struct hit_classifier *classifier, double cycles);
/* The share that hit in a cache, corrected for the controls' errors; NAN if they overlap. */
double hit_classifier_kept_share(const struct hit_classifier *classifier, const float *cycles,
                                 size_t count);
