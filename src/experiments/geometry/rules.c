#include "rules.h"

#include "base/stats.h"

#include <math.h>

#define HIT_SHARE 0.85
#define MISS_SHARE 0.15
#define WHOLE_SHARE 0.98

/* The line size lies between the last stride that leaves the capacity unchanged and the first that
 * raises it. As a check, no wider stride may raise the capacity by more than skipping lines of that
 * size would. A capacity that dips a little is unchanged: an edge of L2 moves with the pages. */
double dimension_line(const struct geometry_sample *samples, size_t count)
{
    double base_bytes = samples[0].capacity_bytes;
    size_t grown = 1;
    while (grown < count && samples[grown].capacity_bytes > 0.86 * base_bytes &&
           samples[grown].capacity_bytes < 1.06 * base_bytes)
        grown++;
    if (grown + 1 >= count)
        return NAN;
    double line_bytes = exp2(ceil(log2(samples[grown - 1].x_bytes)));
    for (size_t i = grown; i < count; i++) {
        double growth = samples[i].capacity_bytes / base_bytes;
        if (!(growth > 1.1 && growth < 1.1 * samples[i].x_bytes / line_bytes))
            return NAN;
    }
    return line_bytes;
}

double dimension_period(const struct geometry_sample *samples, size_t count)
{
    size_t period = 1;
    while (period < count && samples[period].hit_share >= HIT_SHARE)
        period++;
    for (size_t i = 0; i < count; i++)
        if (!(i % period ? samples[i].hit_share >= HIT_SHARE : samples[i].hit_share <= MISS_SHARE))
            return NAN;
    return period > 1 && period < count ? samples[period].x_bytes : NAN;
}

double dimension_first_hit(const struct geometry_sample *samples, size_t count)
{
    size_t first = 0;
    while (first < count && samples[first].hit_share <= MISS_SHARE)
        first++;
    for (size_t i = first; i < count; i++)
        if (!(samples[i].hit_share > 2 * MISS_SHARE))
            return NAN;
    return first > 0 && first < count ? samples[first].x_bytes : NAN;
}

double dimension_last_hit(const struct geometry_sample *samples, size_t count)
{
    size_t whole = count;
    while (whole > 0 && !(samples[whole - 1].hit_share >= WHOLE_SHARE))
        whole--;
    for (size_t i = 0; i < whole; i++)
        if (!(samples[i].hit_share >= 0.95))
            return NAN;
    return whole > 0 && samples[count - 1].hit_share <= HIT_SHARE ? samples[whole - 1].x_bytes
                                                                  : NAN;
}

double dimension_capacity(const struct geometry_sample *samples, size_t count)
{
    return count > 0 ? samples[0].capacity_bytes : NAN;
}

static double excess_pct(const struct geometry_sample *pair)
{
    return 100 * (pair[0].latency_cycles / pair[1].latency_cycles - 1);
}

static bool is_slower(const struct geometry_sample *pair)
{
    return excess_pct(pair) > fmax(1, stats_combine(pair[0].ci95_pct, pair[1].ci95_pct));
}

double dimension_reach(const struct geometry_sample *samples, size_t count)
{
    size_t parted = count;
    while (parted >= 2 && is_slower(&samples[parted - 2]))
        parted -= 2;
    bool is_clear = parted >= 2 && parted + 4 <= count && excess_pct(&samples[count - 2]) > 2;
    return is_clear ? samples[parted - 2].x_bytes : NAN;
}

double geometry_judge(const struct geometry_sample *samples, size_t count, dimension_fn *dimension)
{
    for (size_t i = 0; i < count; i++)
        if (samples[i].disturbed)
            return NAN;
    return count > 0 ? dimension(samples, count) : NAN;
}
