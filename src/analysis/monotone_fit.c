#include "monotone_fit.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

/* Sizes within 0.4% count as one, so even a million points make only a few thousand steps. */
static const double SAME_SIZE = 1.004;

static void merge_sizes(const struct curve *curve, struct monotone_fit *fit, double *scratch)
{
    const struct curve_point *points = curve->points;
    for (size_t first = 0, end = 0; first < curve->count; first = end) {
        do
            scratch[end - first] = curve_latency(&points[end]);
        while (++end < curve->count && points[end].ws_bytes <= points[first].ws_bytes * SAME_SIZE);
        struct fit_step *step = &fit->step[fit->count++];
        size_t count = end - first;
        double median = stats_median(scratch, count); /* which sorts them */
        *step = (struct fit_step){.ws_bytes = points[first].ws_bytes,
                                  .measured = log(median),
                                  .low = log(scratch[count / 4]),
                                  .high = log(scratch[count - 1 - count / 4]),
                                  .first = first,
                                  .last = end - 1};
        if (first > 0)
            step->doublings =
                step[-1].doublings + fmin(1, log2(step->ws_bytes / step[-1].ws_bytes));
    }
}

static void insert_sorted(double *sorted, size_t count, double value)
{
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

/* Isotonic regression with the least absolute error. A larger set is never truly faster, so this
 * removes wobble and outliers, and unlike a moving average it leaves every edge where it is.
 * `kinks` are the breakpoints of the error as a function of the latest height. */
static void fit_rising(struct monotone_fit *fit, double *kinks)
{
    struct fit_step *step = fit->step;
    for (size_t i = 0; i < fit->count; i++) {
        if (i > 0 && kinks[i - 1] > step[i].measured)
            insert_sorted(kinks, i - 1, step[i].measured);
        insert_sorted(kinks, i, step[i].measured);
        step[i].fitted = kinks[i];
    }
    for (size_t i = fit->count; i > 1; i--)
        step[i - 2].fitted = fmin(step[i - 2].fitted, step[i - 1].fitted);
}

/* The upper quartile of the distances from the fit. Their median would often be 0, since L1 has no
 * noise and makes up half of many curves. */
static double find_noise(const struct monotone_fit *fit, double *scratch)
{
    for (size_t i = 0; i < fit->count; i++)
        scratch[i] = fabs(fit->step[i].measured - fit->step[i].fitted);
    stats_sort(scratch, fit->count);
    return stats_quantile(scratch, fit->count, 0.75);
}

bool monotone_fit_build(const struct curve *curve, struct monotone_fit *fit)
{
    *fit = (struct monotone_fit){.step = alloc_array(curve->count, sizeof *fit->step)};
    double *scratch = fit->step ? alloc_array(curve->count, sizeof *scratch) : NULL;
    if (!scratch)
        return false;
    merge_sizes(curve, fit, scratch);
    fit_rising(fit, scratch);
    fit->noise = find_noise(fit, scratch);
    free(scratch);
    return true;
}

size_t monotone_fit_above(const struct monotone_fit *fit, double height)
{
    size_t low = 0;
    for (size_t high = fit->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (fit->step[middle].fitted > height)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static double doublings_at(const struct monotone_fit *fit, double height)
{
    size_t above = monotone_fit_above(fit, height);
    if (above == 0)
        return 0;
    const struct fit_step *low = &fit->step[above - 1];
    if (above == fit->count)
        return low->doublings;
    double share = (height - low->fitted) / (low[1].fitted - low->fitted);
    return low->doublings + share * (low[1].doublings - low->doublings);
}

double monotone_fit_at(const struct monotone_fit *fit, double doublings)
{
    const struct fit_step *low = fit->step, *high = &fit->step[fit->count - 1];
    if (doublings <= low->doublings || doublings >= high->doublings)
        return doublings <= low->doublings ? low->fitted : high->fitted;
    while (high - low > 1) {
        const struct fit_step *middle = low + (high - low) / 2;
        *(middle->doublings > doublings ? &high : &low) = middle;
    }
    double share = (doublings - low->doublings) / (high->doublings - low->doublings);
    return low->fitted + share * (high->fitted - low->fitted);
}

double monotone_fit_dwell(const struct monotone_fit *fit, double height, double band)
{
    return doublings_at(fit, height + band / 2) - doublings_at(fit, height - band / 2);
}

struct weighted {
    double value, weight;
};

static int by_value(const void *left, const void *right)
{
    double a = ((const struct weighted *)left)->value;
    double b = ((const struct weighted *)right)->value;
    return (a > b) - (a < b);
}

double monotone_fit_median(const struct monotone_fit *fit, const double *values, size_t first,
                           size_t last)
{
    struct weighted *sorted = alloc_array(last - first + 1, sizeof *sorted);
    if (!sorted)
        return NAN;
    const struct fit_step *step = fit->step;
    for (size_t i = first; i <= last; i++)
        sorted[i - first] = (struct weighted){values[i], step[i < last ? i + 1 : i].doublings -
                                                             step[i > first ? i - 1 : i].doublings};
    qsort(sorted, last - first + 1, sizeof *sorted, by_value);
    double half = step[last].doublings - step[first].doublings;
    size_t middle = 0;
    double sum = sorted[0].weight;
    while (sum < half && middle < last - first)
        sum += sorted[++middle].weight;
    double median = sorted[middle].value;
    if (sum == half && middle < last - first)
        median = (median + sorted[middle + 1].value) / 2;
    free(sorted);
    return median;
}
