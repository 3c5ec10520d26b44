/* A plateau is a latency at which the curve dwells: for longer than on the slopes to either side,
 * and well apart from the next such latency. Widths are in doublings of the size, never in points,
 * so the grid does not matter. */
#include "levels.h"

#include "base/alloc.h"
#include "base/error.h"
#include "level_names.h"
#include "monotone_fit.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_SIZES = 4 };

struct rules {
    double band;      /* the height of a plateau, as a logarithm */
    double min_rise;  /* from one level to the next, as a logarithm */
    double min_dwell; /* in doublings */
};

/* A GPU's plateaus are flat, but can be short and close. A CPU's are long and far apart, but
 * translation and other users tilt them. */
static const struct rules GPU_RULES = {0.06, 0.15, 0.35};
static const struct rules CPU_RULES = {0.25, 0.5, 0.8};
static const double MIN_SPAN = 0.2;   /* doublings between a plateau's measured points */
static const double PROMINENCE = 2.2; /* a plateau's dwell over the least on the slope beside it */
static const double MEAN_PROMINENCE = 1.5; /* and over that slope's mean */
static const double ON_PLATEAU = 0.03;     /* the least tolerance for "still fits" */
static const double WIDEST_GAP = 2.1;      /* sizes further apart do not place an edge */

struct plateau {
    double height, dwell;
};

struct search {
    const struct curve *curve;
    struct monotone_fit fit;
    struct rules rules;
    struct plateau plateau[LEVELS_MAX];
    size_t count;
    double *values; /* scratch, one per step */
};

struct span {
    size_t first, last;
};

/* The steps whose fit is within `tolerance` of a height that the fit takes. */
static struct span span_near(const struct monotone_fit *fit, double height, double tolerance)
{
    return (struct span){monotone_fit_above(fit, height - tolerance),
                         monotone_fit_above(fit, height + tolerance) - 1};
}

/* Noise can cut a steep spot into a gentle slope, so the way as a whole must be steeper too. */
static bool has_slope_between(const struct search *search, struct plateau weaker, double other)
{
    const struct monotone_fit *fit = &search->fit;
    double band = search->rules.band;
    double rise = fabs(other - weaker.height);
    if (rise < search->rules.min_rise)
        return false;
    double toward = other > weaker.height ? 1 : -1;
    double way = fmax(0.65 * rise - band / 2, band / 2); /* stops short of the other's shoulder */
    double dwell = monotone_fit_dwell(fit, weaker.height + toward * (band + way) / 2, way);
    if (MEAN_PROMINENCE * dwell * band / way > weaker.dwell)
        return false;
    for (size_t i = 1; i <= (size_t)(4 * rise / band); i++) {
        dwell = monotone_fit_dwell(fit, weaker.height + toward * (double)i * band / 4, band);
        if (PROMINENCE * dwell <= weaker.dwell)
            return true;
    }
    return false;
}

/* The fit is also flat where it evens out an outlier on a slope, so the points must bear it out. */
static bool is_borne_out(const struct search *search, double height)
{
    const struct fit_step *step = search->fit.step;
    struct span span = span_near(&search->fit, height, search->rules.band / 2);
    while (span.first < span.last && fabs(step[span.first].measured - height) > search->rules.band)
        span.first++;
    while (span.first < span.last && fabs(step[span.last].measured - height) > search->rules.band)
        span.last--;
    return step[span.last].doublings - step[span.first].doublings >= MIN_SPAN;
}

static bool stands_apart(const struct search *search, struct plateau candidate)
{
    double below = NAN;
    double above = NAN;
    for (const struct plateau *at = search->plateau; at < search->plateau + search->count; at++) {
        if (at->height < candidate.height)
            below = fmax(below, at->height);
        else
            above = fmin(above, at->height);
    }
    return (isnan(below) || has_slope_between(search, candidate, below)) &&
           (isnan(above) || has_slope_between(search, candidate, above));
}

static int by_height(const void *left, const void *right)
{
    double a = ((const struct plateau *)left)->height;
    double b = ((const struct plateau *)right)->height;
    return (a > b) - (a < b);
}

static int longest_first(const void *left, const void *right)
{
    double a = ((const struct plateau *)left)->dwell;
    double b = ((const struct plateau *)right)->dwell;
    return a != b ? (a < b) - (a > b) : by_height(left, right);
}

/* The fit's median in the band, which is the middle of the plateau even if `height` is its rim. */
static double centre_of(const struct search *search, double height)
{
    const struct fit_step *step = search->fit.step;
    struct span span = span_near(&search->fit, height, search->rules.band / 2);
    double middle = (step[span.first].doublings + step[span.last].doublings) / 2;
    while (step[span.first].doublings < middle)
        span.first++;
    return step[span.first].fitted;
}

static bool find_plateaus(struct search *search)
{
    const struct monotone_fit *fit = &search->fit;
    struct plateau *candidates = alloc_array(fit->count, sizeof *candidates);
    if (!candidates)
        return false;
    for (size_t i = 0; i < fit->count; i++) {
        double height = fit->step[i].fitted;
        candidates[i] =
            (struct plateau){height, monotone_fit_dwell(fit, height, search->rules.band)};
    }
    qsort(candidates, fit->count, sizeof *candidates, longest_first);
    for (size_t i = 0; i < fit->count && search->count < LEVELS_MAX; i++) {
        if (candidates[i].dwell < search->rules.min_dwell)
            break;
        candidates[i].height = centre_of(search, candidates[i].height);
        if (stands_apart(search, candidates[i]) && is_borne_out(search, candidates[i].height))
            search->plateau[search->count++] = candidates[i];
    }
    free(candidates);
    qsort(search->plateau, search->count, sizeof *search->plateau, by_height);
    return true;
}

/* How far from its height a point of this plateau may lie: three of its standard deviations. */
static double find_tolerance(const struct search *search, double height)
{
    const struct monotone_fit *fit = &search->fit;
    struct span span = span_near(fit, height, search->rules.band / 2);
    for (size_t i = span.first; i <= span.last; i++)
        search->values[i] = fabs(fit->step[i].measured - height);
    double deviation = 1.48 * monotone_fit_median(fit, search->values, span.first, span.last);
    return fmin(fmax(3 * deviation, ON_PLATEAU), search->rules.min_rise / 2);
}

static struct span find_span(const struct search *search, double height)
{
    const struct fit_step *step = search->fit.step;
    double tolerance = find_tolerance(search, height);
    struct span span = span_near(&search->fit, height, tolerance);
    while (span.last > span.first && step[span.last].measured > height + tolerance)
        span.last--;
    return span;
}

/* The other unit follows from the plateau's median clock, so that the two agree. */
static void measure_level(const struct search *search, struct span span, struct level *level)
{
    const struct monotone_fit *fit = &search->fit;
    const struct curve_point *points = search->curve->points;
    for (size_t i = span.first; i <= span.last; i++)
        search->values[i] = fit->step[i].measured;
    double latency = exp(monotone_fit_median(fit, search->values, span.first, span.last));
    *level = (struct level){.latency_cycles = NAN,
                            .latency_ns = latency,
                            .fits_bytes = NAN,
                            .halfway_bytes = NAN,
                            .reported_bytes = NAN,
                            .first = fit->step[span.first].first,
                            .last = fit->step[span.last].last};
    if (isnan(points[0].latency_cycles))
        return;
    level->latency_cycles = latency;
    level->latency_ns = NAN;
    if (isnan(points[0].latency_ns))
        return;
    for (size_t i = span.first; i <= span.last; i++) {
        const struct curve_point *point = &points[fit->step[i].first];
        search->values[i] = point->latency_ns / point->latency_cycles;
    }
    level->latency_ns = latency * monotone_fit_median(fit, search->values, span.first, span.last);
}

static double find_halfway(const struct monotone_fit *fit, double latency)
{
    size_t above = monotone_fit_above(fit, log(latency));
    if (above == 0 || above == fit->count)
        return NAN;
    const struct fit_step *low = &fit->step[above - 1];
    double gap = low[1].ws_bytes / low->ws_bytes;
    double share = (latency - exp(low->fitted)) / (exp(low[1].fitted) - exp(low->fitted));
    return gap > WIDEST_GAP ? NAN : round(low->ws_bytes * pow(gap, share));
}

static void place_edge(const struct search *search, struct level *level, const struct level *next)
{
    const struct curve *curve = search->curve;
    const struct monotone_fit *fit = &search->fit;
    double rise = fit->step[fit->count - 1].fitted - log(level_latency(level));
    bool is_bounded = level->kind != LEVEL_MEMORY && level->kind != LEVEL_SLOWER;
    if (!is_bounded || rise < search->rules.min_rise || level->last + 1 == curve->count)
        return;
    const struct curve_point *last = &curve->points[level->last];
    if (last[1].ws_bytes <= WIDEST_GAP * last->ws_bytes)
        level->fits_bytes = last->ws_bytes;
    if (next)
        level->halfway_bytes = find_halfway(fit, (level_latency(level) + level_latency(next)) / 2);
}

static bool read_fit(struct search *search, struct levels *levels)
{
    const struct monotone_fit *fit = &search->fit;
    /* One low outlier can pull down the fit of the first two steps. */
    bool is_cpu = level_names_is_cpu(search->curve, exp(fit->step[2].fitted));
    search->rules = is_cpu ? CPU_RULES : GPU_RULES;
    search->rules.band = fmax(search->rules.band, 3.5 * fit->noise);
    search->rules.min_rise = fmax(search->rules.min_rise, fmin(1.1 * search->rules.band, M_LN2));
    search->values = alloc_array(fit->count, sizeof *search->values);
    if (!search->values || !find_plateaus(search))
        return false;
    for (; levels->count < search->count; levels->count++) {
        struct level *level = &levels->level[levels->count];
        measure_level(search, find_span(search, search->plateau[levels->count].height), level);
        if (isnan(level_latency(level)))
            return false;
    }
    /* The very last point has none after it to show that it is an outlier. */
    level_names_give(search->curve, is_cpu, exp(fit->step[fit->count - 2].fitted), levels);
    for (size_t i = 0; search->curve->shows_capacity && i < levels->count; i++)
        place_edge(search, &levels->level[i], i + 1 < levels->count ? &levels->level[i + 1] : NULL);
    return true;
}

bool levels_find(const struct curve *curve, struct levels *levels)
{
    levels->count = 0;
    if (curve->count < MIN_SIZES)
        return true;
    struct search search = {.curve = curve};
    bool is_done = monotone_fit_build(curve, &search.fit) &&
                   (search.fit.count < MIN_SIZES || read_fit(&search, levels));
    free(search.values);
    free(search.fit.step);
    return is_done;
}
