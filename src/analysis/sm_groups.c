#include "sm_groups.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

/* The means of the fast and the slow class must be this many standard deviations apart. A uniform
 * spread that is cut in half already gives 3.5. */
#define LEAST_DEVIATIONS 5
#define LEAST_RATIO 1.05

static void spread_group(const double *times, int count, double below, int first, int *groups)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int sm = first; sm < count; sm++)
            for (int other = first; groups[sm] == groups[first] && other < count; other++)
                if (groups[other] == NO_SM_GROUP && times[sm * count + other] < below) {
                    groups[other] = groups[first];
                    has_grown = true;
                }
    }
}

static int clear_groups(int count, int *groups)
{
    for (int i = 0; i < count; i++)
        groups[i] = NO_SM_GROUP;
    return 0;
}

static int count_times(const double *times, int count, int sm)
{
    int known = 0;
    for (int other = 0; other < count; other++)
        known += other != sm && !isnan(times[sm * count + other]);
    return known;
}

static int join_below(const double *times, int count, double below, int *groups)
{
    int group_count = clear_groups(count, groups);
    for (int sm = 0; sm < count; sm++)
        if (groups[sm] == NO_SM_GROUP && count_times(times, count, sm) > 0) {
            groups[sm] = group_count++;
            spread_group(times, count, below, sm, groups);
        }
    return group_count;
}

int sm_groups_of_links(const double *times, int count, int *groups)
{
    return join_below(times, count, INFINITY, groups);
}

/* Otsu's cut, which leaves the least variance within the two classes; INFINITY if they overlap. */
static double find_cut(double *values, size_t count)
{
    struct stats all = {0}, fast = {0};
    double most_between = 0, cut = INFINITY;
    stats_sort(values, count);
    for (size_t i = 0; i < count; i++)
        stats_add(&all, values[i]);
    for (size_t i = 0; i + 1 < count; i++) {
        stats_add(&fast, values[i]);
        double slow_share = 1 - (double)fast.count / (double)count;
        double gap = (all.mean - fast.mean) / slow_share;
        double between = (double)fast.count * slow_share * gap * gap;
        if (between <= most_between)
            continue;
        most_between = between;
        bool is_clear =
            gap > LEAST_DEVIATIONS * sqrt(fmax(all.squares - between, 0) / (double)count) &&
            fast.mean + gap > LEAST_RATIO * fast.mean;
        cut = is_clear ? (values[i] + values[i + 1]) / 2 : INFINITY;
    }
    return cut;
}

int sm_groups_of_times(const double *times, int count, int *groups)
{
    double *values = alloc_array((size_t)count * (size_t)count, sizeof *values);
    size_t known = 0;
    bool can_tell = values != NULL;
    for (int sm = 0; can_tell && sm < count; sm++) {
        can_tell = 2 * count_times(times, count, sm) >= count;
        for (int other = 0; other < sm; other++)
            if (!isnan(times[sm * count + other]))
                values[known++] = times[sm * count + other];
    }
    double cut = can_tell ? find_cut(values, known) : NAN;
    free(values);
    int group_count = join_below(times, count, cut, groups);
    for (int sm = 0; can_tell && sm < count; sm++)
        for (int other = 0; other < sm; other++)
            can_tell &= groups[sm] != groups[other] || !(times[sm * count + other] >= cut);
    return can_tell ? group_count : clear_groups(count, groups);
}
