/* Turns the plateaus of a curve into levels: their latencies, names and edges. */
#include "levels.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "clock_change.h"
#include "level_names.h"
#include "plateaus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double WIDEST_GAP = 2.1; /* sizes further apart do not place an edge */
/* The slowest way to leave a cache is random replacement, with which half of the loads still hit at
 * twice its size. A longer climb must be passing through another level. */
static const double LONGEST_CLIMB = 2;
static const double NOTABLE_RISE = 0.15; /* in the logarithm of latency, so about 16% */

struct curve_reading {
    const struct curve *curve;
    struct monotone_fit fit;
    struct plateaus plateaus;
};

/* Nanoseconds follow from the plateau's median clock, so that the two units agree. */
static double ns_per_cycle(const struct curve_reading *reading, const struct plateau *plateau)
{
    double *values = alloc_array(reading->fit.count, sizeof *values);
    if (!values)
        return NAN;
    for (size_t i = plateau->first; i <= plateau->last; i++) {
        const struct curve_point *point = &reading->curve->points[reading->fit.step[i].first];
        values[i] = point->latency_ns / point->latency_cycles;
    }
    double median = monotone_fit_median(&reading->fit, values, plateau->first, plateau->last);
    free(values);
    return median;
}

/* The plateau's last point. One step of the fit merges sizes up to 0.4% apart, and the largest of
 * them may already be past a sharp edge. */
static size_t last_point(const struct curve_reading *reading, const struct plateau *plateau)
{
    const struct fit_step *step = &reading->fit.step[plateau->last];
    const struct curve_point *points = reading->curve->points;
    size_t last = step->last;
    while (points[last].ws_bytes > step->ws_bytes &&
           log(curve_latency(&points[last])) > step->fitted + reading->plateaus.rules.reach)
        last--;
    return last;
}

static bool measure_level(const struct curve_reading *reading, const struct plateau *plateau,
                          struct level *level)
{
    const struct curve_point *point = reading->curve->points;
    double latency = exp(plateau->height);
    *level = (struct level){.latency_cycles = isnan(point->latency_cycles) ? NAN : latency,
                            .latency_ns = isnan(point->latency_ns) ? NAN : latency,
                            .fits_bytes = NAN,
                            .halfway_bytes = NAN,
                            .reported_bytes = NAN,
                            .first = reading->fit.step[plateau->first].first,
                            .last = last_point(reading, plateau)};
    if (isnan(point->latency_cycles + point->latency_ns))
        return true;
    level->latency_ns *= ns_per_cycle(reading, plateau);
    return !isnan(level->latency_ns);
}

static const struct fit_step *step_of(const struct monotone_fit *fit, size_t point)
{
    const struct fit_step *step = fit->step;
    while (step->last < point)
        step++;
    return step;
}

/* The first size at which latency has plainly left the level; infinity if it never does. */
static double left_bytes(const struct curve_reading *reading, const struct level *level)
{
    const struct monotone_fit *fit = &reading->fit;
    double reach = reading->plateaus.rules.reach;
    size_t left = monotone_fit_above(fit, fmax(log(level_latency(level)) + reach,
                                               step_of(fit, level->last)->fitted + reach / 2));
    return left < fit->count ? fit->step[left].ws_bytes : INFINITY;
}

static void place_halfway(const struct curve_reading *reading, struct level *level)
{
    const struct monotone_fit *fit = &reading->fit;
    double latency = (level_latency(level) + level_latency(level + 1)) / 2;
    size_t above = monotone_fit_above(fit, log(latency));
    if (above == 0 || above == fit->count)
        return;
    const struct fit_step *low = &fit->step[above - 1];
    double gap = low[1].ws_bytes / low->ws_bytes;
    double share = (latency - exp(low->fitted)) / (exp(low[1].fitted) - exp(low->fitted));
    double bytes = round(low->ws_bytes * pow(gap, share));
    if (gap > WIDEST_GAP)
        level->edge_doubt = EDGE_IN_GAP;
    else if (bytes > LONGEST_CLIMB * left_bytes(reading, level) || low->last < level->last)
        level->edge_doubt = EDGE_LONG_CLIMB;
    else
        level->halfway_bytes = bytes;
}

static void place_edge(const struct curve_reading *reading, struct level *level, bool has_next)
{
    const struct curve *curve = reading->curve;
    const struct monotone_fit *fit = &reading->fit;
    double rise = fit->step[fit->count - 1].fitted - log(level_latency(level));
    bool is_cache = level->kind != LEVEL_MEMORY && level->kind != LEVEL_SLOWER;
    if (!is_cache || rise < reading->plateaus.rules.min_rise || level->last + 1 == curve->count)
        return;
    const struct curve_point *last = &curve->points[level->last];
    if (last[1].ws_bytes <= WIDEST_GAP * last->ws_bytes)
        level->fits_bytes = last->ws_bytes;
    else
        level->edge_doubt = EDGE_IN_GAP;
    if (has_next)
        place_halfway(reading, level);
}

static void find_end_rise(const struct monotone_fit *fit, struct levels *levels)
{
    const struct level *last = &levels->level[levels->count - 1];
    const struct fit_step *end = &fit->step[fit->count - 1];
    double top = fmax(log(level_latency(last)), step_of(fit, last->last)->fitted);
    if (end->measured - top >= fmax(NOTABLE_RISE, 5 * fit->noise))
        levels->end_latency = exp(end->measured);
}

static struct disagreement disagreement_in(const struct curve_reading *reading,
                                           const struct fit_step *first,
                                           const struct fit_step *last)
{
    struct disagreement found = {0};
    for (const struct fit_step *step = last + 1; step-- > first;)
        if (step->high - step->low > fmax(NOTABLE_RISE, reading->plateaus.rules.band))
            found = (struct disagreement){found.sizes + 1, step->ws_bytes, exp(step->low),
                                          exp(step->high)};
    return found;
}

/* Drops each level at most of whose sizes the repeats disagree. The rows are then a mix of two
 * curves, and their median is a latency that neither has. */
static void drop_disputed_levels(const struct curve_reading *reading, struct levels *levels)
{
    const struct monotone_fit *fit = &reading->fit;
    size_t count_before = levels->count;
    for (size_t i = levels->count; i-- > 0;) {
        struct level *level = &levels->level[i];
        const struct fit_step *first = step_of(fit, level->first),
                              *last = step_of(fit, level->last);
        if (2 * disagreement_in(reading, first, last).sizes <= (size_t)(last - first) + 1)
            continue;
        if (i > 0)
            level[-1].halfway_bytes = NAN;
        if (i + 1 == levels->count)
            levels->end_latency = 0;
        memmove(level, level + 1, (--levels->count - i) * sizeof *level);
    }
    struct disagreement all = disagreement_in(reading, fit->step, &fit->step[fit->count - 1]);
    if (levels->count < count_before || 2 * all.sizes > fit->count)
        levels->disagreement = all;
}

static bool read_fit(struct curve_reading *reading, struct levels *levels)
{
    const struct monotone_fit *fit = &reading->fit;
    /* The third step, since one low outlier can pull down the fit of the first two. */
    bool is_cpu = level_names_is_cpu(reading->curve, exp(fit->step[2].fitted));
    if (!plateaus_find(fit, is_cpu, &reading->plateaus))
        return false;
    for (; levels->count < reading->plateaus.count; levels->count++)
        if (!measure_level(reading, &reading->plateaus.at[levels->count],
                           &levels->level[levels->count]))
            return false;
    struct range_end end = {exp(fit->step[fit->count - 1].fitted),
                            exp(fit->step[fit->count - 2].fitted)};
    level_names_give(reading->curve, is_cpu, end, levels);
    for (size_t i = 0; reading->curve->shows_capacity && i < levels->count; i++)
        place_edge(reading, &levels->level[i], i + 1 < levels->count);
    if (levels->count > 0)
        find_end_rise(fit, levels);
    drop_disputed_levels(reading, levels);
    return true;
}

/* The median of the level's own points at the fastest clock that they had. */
static bool remeasure_level(const struct curve *curve, struct level *level)
{
    struct curve plateau = {curve->points + level->first, .count = level->last - level->first + 1};
    struct clock_range clocks = {0};
    clock_range_add(&clocks, &plateau);
    const struct curve_point *fastest = clocks.fastest ? clocks.fastest : plateau.points;
    double *cycles = alloc_array(plateau.count, sizeof *cycles);
    if (!cycles)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < plateau.count; i++)
        if (!clock_differs(&plateau.points[i], fastest))
            cycles[count++] = plateau.points[i].latency_cycles;
    level->latency_cycles = stats_median(cycles, count);
    level->latency_ns = 1000 * level->latency_cycles / clock_mhz_at(fastest);
    free(cycles);
    return true;
}

/* The shape is read from the curve at one clock, and the latencies from what was measured. */
bool levels_find(const struct curve *curve, struct levels *levels)
{
    *levels = (struct levels){.count = 0};
    if (curve->count == 0)
        return true;
    struct curve steady = *curve;
    steady.points = alloc_array(curve->count, sizeof *steady.points);
    if (!steady.points)
        return false;
    bool is_restated = clock_restate(curve, steady.points);
    struct curve_reading reading = {.curve = &steady};
    bool is_done = monotone_fit_build(&steady, &reading.fit) &&
                   (reading.fit.count < LEVELS_MIN_SIZES || read_fit(&reading, levels));
    levels->sizes = reading.fit.count;
    for (size_t i = 0; is_done && is_restated && i < levels->count; i++)
        is_done = remeasure_level(curve, &levels->level[i]);
    if (is_restated && levels->end_latency > 0)
        levels->end_latency = curve_latency(&curve->points[curve->count - 1]);
    free(reading.fit.step);
    free(steady.points);
    return is_done;
}
