#include "fleet_outliers.h"

#include "base/stats.h"

#include <math.h>

/* Dropping the values beyond three standard deviations shrinks a normal sample's by this factor. */
static const double clipped_share = 0.9866;
/* Two clusters must lie this many of their own deviations apart. The two halves of a single normal
 * sample lie 2.7 apart. */
static const double cluster_deviations = 5;

/* Healthy devices are taken to scatter by up to this share of the tolerance. The few values of a
 * small fleet then often fall into two tight groups. So a split must be wider than those that such
 * a fleet has by chance, which is shared out among the many ways to split it. A doubt costs less
 * than an alarm, and so may be this many times as likely. */
static const double healthy_scatter_share = 0.4;
static const double doubts_per_alarm = 48;

/* However widely a fleet scatters, a value is in doubt this far beyond the tolerance. A few sick
 * devices that differ from each other could otherwise pass as a healthy, wide scatter. */
static const double most_scatter_pct = 20;

struct sorted_values {
    const double *values; /* ascending */
    size_t count;
};

static double median_of(struct sorted_values run)
{
    return stats_quantile(run.values, run.count, 0.5);
}

static struct sorted_values near(struct sorted_values run, double centre, double reach)
{
    while (run.count > 0 && run.values[0] < centre - reach)
        run = (struct sorted_values){run.values + 1, run.count - 1};
    while (run.count > 0 && run.values[run.count - 1] > centre + reach)
        run.count--;
    return run;
}

static struct stats stats_of(struct sorted_values run)
{
    struct stats stats = {0};
    for (size_t i = 0; i < run.count; i++)
        stats_add(&stats, run.values[i]);
    return stats;
}

/* Drops what lies beyond the tolerance and three robust deviations, until nothing does: outliers
 * would otherwise widen the scatter and hide each other. */
static struct sorted_values core_of(struct sorted_values run, double tolerance_pct, double *scratch)
{
    for (;;) {
        double centre = median_of(run);
        for (size_t i = 0; i < run.count; i++)
            scratch[i] = fabs(run.values[i] - centre);
        double deviation = 1.4826 * stats_median(scratch, run.count);
        struct sorted_values kept =
            near(run, centre, fmax(3 * deviation, centre * tolerance_pct / 100));
        if (kept.count == run.count)
            return run;
        run = kept;
    }
}

static double normal_point(double two_sided_chance)
{
    double low = 0;
    double high = 10;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) > two_sided_chance ? &low : &high) = middle;
    }
    return low;
}

/* Wallace's approximation of the point of Student's t that matches a normal one. */
static double student_point(double normal, size_t degrees)
{
    return sqrt((double)degrees * expm1(normal * normal / ((double)degrees - 0.5)));
}

/* The prediction interval that one more healthy value leaves with a chance of `chance_each`. A
 * handful of values tell so little about the deviation that Student's t would excuse anything. So
 * that doubt may raise the deviation only to half the tolerance, within which the user has said
 * that healthy devices stay. */
static double outlier_limit_pct(struct sorted_values core, double chance_each, double tolerance_pct)
{
    struct stats stats = stats_of(core);
    if (core.count < 2)
        return tolerance_pct;
    double seen_pct = 100 * stats_deviation(&stats) / stats.mean / clipped_share;
    double normal = normal_point(chance_each);
    double doubted_pct = seen_pct * student_point(normal, core.count - 1) / normal;
    double deviation_pct = fmax(seen_pct, fmin(doubted_pct, tolerance_pct / 2));
    return fmax(tolerance_pct, normal * deviation_pct * sqrt(1 + 1 / (double)core.count));
}

/* How many values lie below the cut that explains most of the variance. */
static size_t best_cut(struct sorted_values run)
{
    double mean = stats_of(run).mean;
    double sum_below = 0;
    double best = -1;
    size_t cut = 0;
    for (size_t below = 1; below < run.count; below++) {
        sum_below += run.values[below - 1] - mean;
        double explained = sum_below * sum_below / ((double)below * (double)(run.count - below));
        if (explained > best) {
            best = explained;
            cut = below;
        }
    }
    return cut;
}

static void find_clusters(struct sorted_values run, struct fleet_rules rules,
                          struct fleet_limits *scatter)
{
    size_t cut = best_cut(run);
    if (cut == 0)
        return;
    struct stats lower = stats_of((struct sorted_values){run.values, cut});
    struct stats upper = stats_of((struct sorted_values){run.values + cut, run.count - cut});
    double pooled = sqrt((lower.squares + upper.squares) / fmax(1, (double)run.count - 2));
    double gap = upper.mean - lower.mean;
    if (gap <= fmax(lower.mean * (rules.tolerance_pct + rules.allowance_pct) / 100,
                    cluster_deviations * pooled))
        return;
    double by_chance_pct = normal_point(doubts_per_alarm * rules.alarm_chance /
                                        ((double)run.count * (double)run.count)) *
                           healthy_scatter_share * rules.tolerance_pct *
                           sqrt(1 / (double)lower.count + 1 / (double)upper.count);
    if (run.count > 2 && gap <= lower.mean * (by_chance_pct + rules.margin_pct) / 100)
        return;
    if (lower.count <= upper.count)
        scatter->doubt_below = fmax(scatter->doubt_below, run.values[cut]);
    if (upper.count <= lower.count)
        scatter->doubt_above = fmin(scatter->doubt_above, run.values[cut - 1]);
    scatter->has_equal_clusters = lower.count == upper.count;
}

struct fleet_limits fleet_outliers_find(double *values, size_t count, struct fleet_rules rules,
                                        double *scratch)
{
    double tolerance_pct = rules.tolerance_pct + rules.allowance_pct;
    stats_sort(values, count);
    struct sorted_values all = {values, count};
    struct sorted_values core = core_of(all, tolerance_pct, scratch);
    double limit_pct =
        outlier_limit_pct(core, rules.alarm_chance / (double)count, rules.tolerance_pct);
    double centre = median_of(core), most_factor = 1 + (tolerance_pct + most_scatter_pct) / 100;
    struct fleet_limits scatter = {centre, fmax(limit_pct, tolerance_pct),
                                   .doubt_below = centre / most_factor,
                                   .doubt_above = centre * most_factor};
    find_clusters(near(all, scatter.centre, scatter.centre * scatter.limit_pct / 100), rules,
                  &scatter);
    return scatter;
}

/* A few fast ones that are not far ahead are the odd ones out, as when a lock of the clock was
 * forgotten. Throttling by heat or by a power brake halves a clock, or worse. */
double fleet_least_full_clock(double *clocks, size_t count, double tolerance_pct)
{
    stats_sort(clocks, count);
    for (size_t slower = count; slower-- > 1;) {
        double gap = clocks[slower] / clocks[slower - 1];
        if (gap > 1 + 2 * tolerance_pct / 100 && (4 * (count - slower) >= count || gap > 1.5))
            return clocks[slower];
    }
    return 0;
}
