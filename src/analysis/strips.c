#include "strips.h"

#include "base/units.h"

#include <math.h>

#define MOST_ERRORS 0.1 /* both kinds together */

size_t strips_spread(uint64_t address, uint64_t bytes, uint32_t seed, struct strip *strips,
                     size_t most)
{
    uint64_t first = address / STRIP_LINE_BYTES;
    uint64_t lines = bytes ? (address + bytes - 1) / STRIP_LINE_BYTES + 1 - first : 0;
    size_t count = min_u64((lines + STRIP_MOST_LINES - 1) / STRIP_MOST_LINES, most);
    for (size_t i = 0; i < count; i++) {
        uint64_t from = lines * i / count, own = lines * (i + 1) / count - from;
        /* A stride is whole lines, so fewer samples cover more of a short stretch. */
        uint64_t stride = (own + STRIP_MOST_LINES - 1) / STRIP_MOST_LINES;
        strips[i] = (struct strip){.address = (first + from) * STRIP_LINE_BYTES,
                                   .stride_lines = (uint32_t)stride,
                                   .count = (uint16_t)(own / stride),
                                   .seed = (uint16_t)(seed * 1021 + i)};
    }
    return count;
}

static double fill_histogram(const struct strip *strips, size_t count, double *histogram)
{
    size_t lines = 0;
    for (const struct strip *strip = strips; strip < strips + count; strip++)
        for (size_t i = 0; strip->is_done && i < strip->count; i++, lines++)
            histogram[strip->delays[i]]++;
    return (double)lines;
}

/* Of thresholds that are equally good, the middle one. */
bool delay_classifier_fit(const struct strip *kept, const struct strip *evicted, size_t count,
                          struct delay_classifier *classifier)
{
    double hits[UINT8_MAX + 1] = {0}, misses[UINT8_MAX + 1] = {0};
    double hit_count = fill_histogram(kept, count, hits);
    double miss_count = fill_histogram(evicted, count, misses);
    double found = 0, mistaken = 0, least = INFINITY;
    int first_best = 0;
    for (int delay = 0; hit_count > 0 && miss_count > 0 && delay < UINT8_MAX; delay++) {
        found += hits[delay];
        mistaken += misses[delay];
        double errors = 1 - found / hit_count + mistaken / miss_count;
        first_best = errors < least ? delay : first_best;
        if (errors <= least)
            *classifier = (struct delay_classifier){(uint8_t)((first_best + delay) / 2),
                                                    mistaken / miss_count, 1 - found / hit_count};
        least = fmin(least, errors);
    }
    return least <= MOST_ERRORS;
}

void strips_tally(const struct delay_classifier *classifier, const struct strip *strips,
                  size_t count, struct strip_tally *tally)
{
    for (const struct strip *strip = strips; strip < strips + count; strip++)
        for (size_t i = 0; strip->is_done && i < strip->count; i++, tally->lines++)
            tally->hits += strip->delays[i] <= classifier->slowest_hit;
}

static double contrast_of(const struct delay_classifier *classifier)
{
    return 1 - classifier->false_hits - classifier->false_misses;
}

double strips_share(const struct delay_classifier *classifier, struct strip_tally tally)
{
    if (tally.lines == 0)
        return NAN;
    double share = ((double)tally.hits / tally.lines - classifier->false_hits);
    return fmin(fmax(share / contrast_of(classifier), 0), 1);
}

/* Agresti and Coull's interval, which does not shrink to nothing at 0 and 1. */
double strips_share_ci95(const struct delay_classifier *classifier, struct strip_tally tally)
{
    double lines = tally.lines + 4.0, share = (tally.hits + 2.0) / lines;
    return tally.lines ? 1.96 * sqrt(share * (1 - share) / lines) / contrast_of(classifier) : NAN;
}
