#include "hit_classifier.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

#define MOST_ERRORS 0.1
#define LEAST_FAR_SHARE 0.05

struct sorted {
    double *values;
    size_t count;
};

struct cut {
    double cycles;
    double fast_above, slow_below; /* the shares of the fast and the slow loads on the wrong side */
};

/* The threshold that puts the fewest fast and slow loads on the wrong side; the middle of the gap
 * between them, if there is one. */
static struct cut best_cut(struct sorted fast, struct sorted slow)
{
    struct cut best = {INFINITY, 0, 1};
    size_t below = 0;
    for (size_t i = 0; i < fast.count; i++) {
        while (below < slow.count && slow.values[below] <= fast.values[i])
            below++;
        double next = below < slow.count ? slow.values[below] : fast.values[i];
        struct cut cut = {(fast.values[i] + next) / 2,
                          (double)(fast.count - 1 - i) / (double)fast.count,
                          (double)below / (double)slow.count};
        if (cut.fast_above + cut.slow_below < best.fast_above + best.slow_below)
            best = cut;
    }
    return best;
}

/* Each cycles[i] for which from < by[i] <= to, sorted, in `room`. */
static struct sorted pick(double *room, const float *cycles, size_t count, const float *by,
                          double from, double to)
{
    struct sorted picked = {room, 0};
    for (size_t i = 0; i < count; i++)
        if (by[i] > from && by[i] <= to)
            room[picked.count++] = cycles[i];
    stats_sort(room, picked.count);
    return picked;
}

static struct sorted sort(double *room, const float *cycles, size_t count)
{
    return pick(room, cycles, count, cycles, -INFINITY, INFINITY);
}

static double quantile(struct sorted sorted, double share)
{
    return stats_quantile(sorted.values, sorted.count, share);
}

/* Tukey's upper fence, which the tail itself hardly moves. */
static double fence(struct sorted sorted)
{
    return quantile(sorted, 0.75) + 1.5 * (quantile(sorted, 0.75) - quantile(sorted, 0.25));
}

/* Finds the threshold between near and far misses. A line that was a far hit in the `kept` control
 * belongs to the far partition, so its load in the `evicted` control is a far miss. */
static void part_misses(const struct controls *controls, struct hit_classifier *classifier,
                        double *rooms[2])
{
    double *top = classifier->top_cycles;
    size_t count = controls->count;
    struct sorted near =
        pick(rooms[0], controls->evicted, count, controls->kept, -INFINITY, top[PEAK_NEAR_HIT]);
    struct sorted far = pick(rooms[1], controls->evicted, count, controls->kept, top[PEAK_NEAR_HIT],
                             top[PEAK_FAR_HIT]);
    classifier->is_partitioned =
        classifier->separates && (double)far.count > LEAST_FAR_SHARE * (double)count;
    if (classifier->is_partitioned) {
        top[PEAK_NEAR_MISS] = fmax(best_cut(near, far).cycles, top[PEAK_FAR_HIT]);
        top[PEAK_FAR_MISS] = fmax(fence(far), top[PEAK_NEAR_MISS]);
    } else {
        top[PEAK_NEAR_HIT] = top[PEAK_FAR_HIT];
        top[PEAK_NEAR_MISS] = top[PEAK_FAR_MISS] = fence(sort(rooms[0], controls->evicted, count));
    }
}

bool hit_classifier_fit(const struct controls *controls, struct hit_classifier *classifier)
{
    size_t count = controls->count;
    double *room = alloc_array(2 * count, sizeof *room);
    if (!room)
        return false;
    double *rooms[2] = {room, room + count};
    struct sorted near = sort(rooms[1], controls->near, count);
    double l1_top = (quantile(sort(rooms[0], controls->l1, count), 0.5) + quantile(near, 0.01)) / 2;
    double near_top = fmax(fence(near), 1.03 * quantile(near, 0.99));
    struct cut cut =
        best_cut(sort(rooms[0], controls->kept, count), sort(rooms[1], controls->evicted, count));
    *classifier = (struct hit_classifier){
        .top_cycles = {l1_top, fmin(near_top, cut.cycles), cut.cycles, [PEAK_TAIL] = INFINITY},
        .false_hits = cut.slow_below,
        .false_misses = cut.fast_above,
        .separates = cut.slow_below + cut.fast_above <= MOST_ERRORS,
    };
    part_misses(controls, classifier, rooms);
    free(room);
    return true;
}

enum peak hit_classifier_peak(const struct hit_classifier *classifier, double cycles)
{
    enum peak peak = PEAK_L1;
    while (peak < PEAK_TAIL && cycles > classifier->top_cycles[peak])
        peak++;
    return peak;
}

const char *hit_classifier_peak_name(const struct hit_classifier *classifier, enum peak peak)
{
    static const char *const names[2][PEAKS] = {
        {"L1 hit", "L2 hit", "L2 hit", "miss", "miss", "tail"},
        {"L1 hit", "near hit", "far hit", "near miss", "far miss", "tail"},
    };
    return classifier->separates ? names[classifier->is_partitioned][peak] : "";
}

bool hit_classifier_is_kept(const struct hit_classifier *classifier, double cycles)
{
    return cycles <= classifier->top_cycles[PEAK_FAR_HIT];
}

double hit_classifier_kept_share(const struct hit_classifier *classifier, const float *cycles,
                                 size_t count)
{
    if (!classifier->separates || count == 0)
        return NAN;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        kept += hit_classifier_is_kept(classifier, cycles[i]);
    double share = ((double)kept / (double)count - classifier->false_hits) /
                   (1 - classifier->false_hits - classifier->false_misses);
    return fmin(fmax(share, 0), 1);
}
