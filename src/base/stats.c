#include "stats.h"

#include "error.h"

#include <math.h>
#include <stdlib.h>

void stats_add(struct stats *stats, double value)
{
    double step = value - stats->mean;
    stats->count++;
    stats->mean += step / (double)stats->count;
    stats->squares += step * (value - stats->mean);
}

double stats_deviation(const struct stats *stats)
{
    return stats->count < 2 ? NAN : sqrt(stats->squares / (double)(stats->count - 1));
}

double stats_ci95(const struct stats *stats)
{
    if (stats->count < 2)
        return NAN;
    return stats_t95(stats->count - 1) * stats_deviation(stats) / sqrt((double)stats->count);
}

double stats_combine(double a, double b)
{
    return sqrt(a * a + b * b);
}

double stats_ci95_pct(const struct stats *stats)
{
    return 100 * stats_ci95(stats) / fabs(stats->mean);
}

double stats_t95(size_t degrees)
{
    static const double exact[] = {NAN, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365};
    if (degrees < COUNT_OF(exact))
        return exact[degrees];
    double inverse = 1 / (double)degrees; /* Fisher's expansion, within 0.001 from here on */
    return 1.95996 + inverse * (2.37227 + inverse * (2.8225 + inverse * 2.5558));
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void stats_sort(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

double stats_quantile(const double *sorted, size_t count, double share)
{
    if (count == 0)
        return NAN;
    double position = share * (double)(count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

/* Moves the values below `pivot`, or also those equal to it, to the front. Returns their number. */
static size_t move_to_front(double *values, size_t count, double pivot, bool takes_equal)
{
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[moved];
        values[moved] = value;
        moved += takes_equal ? value <= pivot : value < pivot;
    }
    return moved;
}

/* Narrows the part that holds the middle, as quickselect does, and sorts only that part. */
double stats_median_of_many(double *values, size_t count)
{
    size_t first = 0, end = count, lower = (count - 1) / 2, upper = count / 2;
    for (int round = 0; round < 32 && end - first > 16; round++) {
        double pivot = values[first + (end - first) / 2];
        size_t less = first + move_to_front(values + first, end - first, pivot, false);
        if (upper < less) {
            end = less;
            continue;
        }
        size_t equal = less + move_to_front(values + less, end - less, pivot, true);
        if (less <= lower && upper < equal)
            return pivot;
        if (lower < equal)
            break;
        first = equal;
    }
    if (end > first)
        stats_sort(values + first, end - first);
    return stats_quantile(values, count, 0.5);
}

double stats_median(double *values, size_t count)
{
    stats_sort(values, count);
    return stats_quantile(values, count, 0.5);
}
