#include "rules.h"

#include "base/stats.h"

#include <math.h>

#define HIT_SHARE 0.85
#define MISS_SHARE 0.15
#define WHOLE_SHARE 0.98

/* The line lies between the last stride that leaves the capacity alone and the first that raises
 * it. No later stride may raise it by more than leaving out lines of that size explains. */
double soundings_line(const struct sounding *soundings, size_t count)
{
    double base_bytes = soundings[0].capacity_bytes;
    size_t grown = 1;
    while (grown < count && fabs(soundings[grown].capacity_bytes / base_bytes - 1) < 0.06)
        grown++;
    if (grown + 1 >= count)
        return NAN;
    double line_bytes = exp2(ceil(log2(soundings[grown - 1].x_bytes)));
    for (size_t i = grown; i < count; i++) {
        double growth = soundings[i].capacity_bytes / base_bytes;
        if (!(growth > 1.1 && growth < 1.1 * soundings[i].x_bytes / line_bytes))
            return NAN;
    }
    return line_bytes;
}

double soundings_period(const struct sounding *soundings, size_t count)
{
    size_t period = 1;
    while (period < count && soundings[period].hit_share >= HIT_SHARE)
        period++;
    for (size_t i = 0; i < count; i++)
        if (!(i % period ? soundings[i].hit_share >= HIT_SHARE
                         : soundings[i].hit_share <= MISS_SHARE))
            return NAN;
    return period > 1 && period < count ? soundings[period].x_bytes : NAN;
}

double soundings_first_hit(const struct sounding *soundings, size_t count)
{
    size_t first = 0;
    while (first < count && soundings[first].hit_share <= MISS_SHARE)
        first++;
    for (size_t i = first; i < count; i++)
        if (!(soundings[i].hit_share > 2 * MISS_SHARE))
            return NAN;
    return first > 0 && first < count ? soundings[first].x_bytes : NAN;
}

double soundings_last_hit(const struct sounding *soundings, size_t count)
{
    size_t whole = count;
    while (whole > 0 && !(soundings[whole - 1].hit_share >= WHOLE_SHARE))
        whole--;
    for (size_t i = 0; i < whole; i++)
        if (!(soundings[i].hit_share >= 0.95))
            return NAN;
    return whole > 0 && soundings[count - 1].hit_share <= HIT_SHARE ? soundings[whole - 1].x_bytes
                                                                    : NAN;
}

double soundings_capacity(const struct sounding *soundings, size_t count)
{
    return count > 0 ? soundings[0].capacity_bytes : NAN;
}

static double excess_pct(const struct sounding *pair)
{
    return 100 * (pair[0].latency_cycles / pair[1].latency_cycles - 1);
}

static bool is_slower(const struct sounding *pair)
{
    return excess_pct(pair) > fmax(1, stats_combine(pair[0].ci95_pct, pair[1].ci95_pct));
}

double soundings_reach(const struct sounding *soundings, size_t count)
{
    size_t parted = count;
    while (parted >= 2 && is_slower(&soundings[parted - 2]))
        parted -= 2;
    bool is_clear = parted >= 2 && parted + 4 <= count && excess_pct(&soundings[count - 2]) > 2;
    return is_clear ? soundings[parted - 2].x_bytes : NAN;
}

double soundings_judge(const struct sounding *soundings, size_t count, dimension_fn *dimension)
{
    for (size_t i = 0; i < count; i++)
        if (soundings[i].disturbed)
            return NAN;
    return count > 0 ? dimension(soundings, count) : NAN;
}
