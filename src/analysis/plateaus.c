/* A plateau is a latency at which the curve dwells: for longer than on the slopes to either side,
 * and well apart from the next such latency. Widths are in doublings of the size, never in points,
 * so the grid does not matter. This file picks those latencies; plateau_extent.c finds the sizes at
 * which each plateau starts and ends. */
#include "plateaus.h"

#include "base/alloc.h"
#include "plateau_extent.h"

#include <math.h>
#include <stdlib.h>

/* A GPU's plateaus are flat, but can be short and close. A CPU's are long and far apart, but
 * address translation and other programs tilt them. A "zoom" is a range of less than WIDEST_ZOOM,
 * which shows only a part of one edge. */
static const struct plateau_rules GPU_RULES = {0.06, 0.35, 0.15, 0.03, 0.06, 0.15};
static const struct plateau_rules CPU_RULES = {0.25, 0.8, 0.5, 0.1, 0.17, 0.4};
static const struct plateau_rules ZOOM_RULES = {0.06, 0.35, 0.1, 0.03, 0.06, 0.1};
static const double WIDEST_ZOOM = 1; /* doublings */

static const double MIN_SPAN = 0.2; /* doublings between a plateau's measured points */
/* The fit must stay in a plateau's band this many times as long as in an equal band on the slope
 * beside it: PROMINENCE at the slope's steepest spot, and MEAN_PROMINENCE on its average. */
static const double PROMINENCE = 2.2;
static const double MEAN_PROMINENCE = 1.5;

struct search {
    const struct monotone_fit *fit;
    struct plateau_rules rules;
    struct plateau_core core[LEVELS_MAX];
    size_t count;
};

static double width_of(const struct monotone_fit *fit)
{
    return fit->step[fit->count - 1].doublings;
}

/* Noise can cut a steep spot into a gentle slope, so the slope as a whole must be steeper too. */
static bool has_slope_between(const struct search *search, struct plateau_core core, double other)
{
    const struct monotone_fit *fit = search->fit;
    double band = core.band;
    double rise = fabs(other - core.height);
    if (rise < fmax(search->rules.min_rise, 1.1 * band) && rise < M_LN2)
        return false;
    double toward = other > core.height ? 1 : -1;
    double way = fmax(0.65 * rise - band / 2, band / 2); /* stops short of the other's shoulder */
    double dwell = monotone_fit_dwell(fit, core.height + toward * (band + way) / 2, way);
    if (MEAN_PROMINENCE * dwell * band / way > core.dwell)
        return false;
    for (size_t i = 1; i <= (size_t)(4 * rise / band); i++) {
        dwell = monotone_fit_dwell(fit, core.height + toward * (double)i * band / 4, band);
        if (PROMINENCE * dwell <= core.dwell)
            return true;
    }
    return false;
}

/* Whether the measured points are level too. The fit alone is not enough, since it is also flat
 * where it evens out an outlier on a slope. */
static bool is_borne_out(const struct search *search, struct plateau_core core)
{
    const struct fit_step *step = search->fit->step;
    size_t first = monotone_fit_above(search->fit, core.height - core.band / 2);
    size_t end = monotone_fit_above(search->fit, core.height + core.band / 2);
    while (first < end && fabs(step[first].measured - core.height) > core.band)
        first++;
    while (first < end && fabs(step[end - 1].measured - core.height) > core.band)
        end--;
    if (first == end)
        return false;
    double span = step[end - 1].doublings - step[first].doublings;
    /* Two sizes that still climb at the end of the range are only the approach to a plateau. */
    if (end == search->fit->count && end - first == 2 &&
        step[end - 1].fitted - step[first].fitted >
            search->rules.tilt * span + search->rules.scatter / 3)
        return false;
    return span >= MIN_SPAN;
}

/* Whether a slope separates the core from the nearest core on each side. On a side that has no core
 * yet, the height `below` or `above` is used instead; if that is NAN, the side is not checked. */
static bool stands_apart(const struct search *search, struct plateau_core core, double below,
                         double above)
{
    for (const struct plateau_core *at = search->core; at < search->core + search->count; at++) {
        if (at->height < core.height)
            below = fmax(below, at->height);
        else
            above = fmin(above, at->height);
    }
    return search->count < LEVELS_MAX && (isnan(below) || has_slope_between(search, core, below)) &&
           (isnan(above) || has_slope_between(search, core, above));
}

static int by_height(const void *left, const void *right)
{
    double a = ((const struct plateau_core *)left)->height;
    double b = ((const struct plateau_core *)right)->height;
    return (a > b) - (a < b);
}

static int longest_first(const void *left, const void *right)
{
    double a = ((const struct plateau_core *)left)->dwell;
    double b = ((const struct plateau_core *)right)->dwell;
    return a != b ? (a < b) - (a > b) : by_height(left, right);
}

static struct plateau_core core_at(const struct monotone_fit *fit, double height, double band)
{
    return (struct plateau_core){height, band, monotone_fit_dwell(fit, height, band)};
}

/* The fit in the middle of the band's sizes, since `height` may be at the rim of the plateau. */
static double centre_of(const struct monotone_fit *fit, struct plateau_core core)
{
    size_t first = monotone_fit_above(fit, core.height - core.band / 2);
    size_t end = monotone_fit_above(fit, core.height + core.band / 2);
    if (first == end)
        return core.height;
    return monotone_fit_at(fit, (fit->step[first].doublings + fit->step[end - 1].doublings) / 2);
}

/* Tries as a core the height of every step, and the height between every two, since a plateau may
 * have only two steps. A sloping plateau counts only between steeper slopes; otherwise any slope
 * would be one. */
static bool add_cores(struct search *search, bool is_sloping)
{
    const struct monotone_fit *fit = search->fit;
    double band = search->rules.band * (is_sloping ? 2 : 1);
    double min_dwell = is_sloping ? 1 : search->rules.min_dwell;
    double below = is_sloping ? fit->step[0].fitted : NAN;
    double above = is_sloping ? fit->step[fit->count - 1].fitted : NAN;
    struct plateau_core *tried = alloc_array(2 * fit->count, sizeof *tried);
    if (!tried)
        return false;
    size_t count = 0;
    double before = NAN;
    for (size_t i = 0; i + 1 < 2 * fit->count; i++) {
        double height = (fit->step[i / 2].fitted + fit->step[(i + 1) / 2].fitted) / 2;
        if (height == before)
            continue;
        tried[count] = core_at(fit, before = height, band);
        count += tried[count].dwell >= min_dwell;
    }
    qsort(tried, count, sizeof *tried, longest_first);
    for (size_t i = 0; i < count; i++) {
        tried[i].height = centre_of(fit, tried[i]);
        if (stands_apart(search, tried[i], below, above) && is_borne_out(search, tried[i]))
            search->core[search->count++] = tried[i];
    }
    free(tried);
    return true;
}

/* A plateau that an end of the range cuts off may be very short. It counts if the three sizes at
 * that end are level. */
static void add_cut_core(struct search *search, bool is_at_start, double min_dwell)
{
    const struct monotone_fit *fit = search->fit;
    const struct fit_step *three = is_at_start ? fit->step : &fit->step[fit->count - 3];
    struct plateau_core core = core_at(fit, three[1].fitted, search->rules.band);
    for (size_t i = 0; i < 3; i++)
        if (fabs(three[i].measured - core.height) > fmax(GPU_RULES.scatter, 2 * fit->noise))
            return;
    if (core.dwell >= min_dwell &&
        stands_apart(search, core, is_at_start ? NAN : fit->step[0].fitted,
                     is_at_start ? fit->step[fit->count - 1].fitted : NAN))
        search->core[search->count++] = core;
}

bool plateaus_find(const struct monotone_fit *fit, bool is_cpu, struct plateaus *plateaus)
{
    bool is_zoom = width_of(fit) < WIDEST_ZOOM;
    struct search search = {fit, is_zoom ? ZOOM_RULES : is_cpu ? CPU_RULES : GPU_RULES, .count = 0};
    struct plateau_rules *rules = &search.rules;
    rules->band = fmax(rules->band, 3.5 * fit->noise);
    rules->min_rise = fmax(rules->min_rise, fmin(1.1 * rules->band, M_LN2));
    if (!add_cores(&search, false) || !add_cores(&search, true))
        return false;
    add_cut_core(&search, true, 0);
    if (is_zoom) /* a straight climb also flattens on a logarithmic scale, but not for this long */
        add_cut_core(&search, false, width_of(fit) / 5);
    qsort(search.core, search.count, sizeof *search.core, by_height);
    *plateaus = (struct plateaus){*rules, .count = search.count};
    return plateau_extents_find(fit, search.core, is_cpu, plateaus);
}
