#include "plateau_extent.h"

#include "base/alloc.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_RISE = 0.03; /* a rise within this counts as level on any grid */
/* The width, in doublings, over which a slope is judged: NEAR_WINDOW along a plateau, and
 * STEP_WINDOW after a small step within it. */
static const double NEAR_WINDOW = 0.25;
static const double STEP_WINDOW = 0.75;

/* One plateau, as it grows from its core. */
struct growth {
    const struct monotone_fit *fit;
    struct plateau_rules rules;
    double *values;        /* scratch, one per step */
    double floor, ceiling; /* half-way to its neighbours */
    double tolerance;      /* how far a point may scatter */
    struct plateau plateau;
};

static struct plateau steps_near(const struct monotone_fit *fit, double height, double tolerance)
{
    return (struct plateau){monotone_fit_above(fit, height - tolerance),
                            monotone_fit_above(fit, height + tolerance) - 1, height};
}

/* Starts with the steps that are within three standard deviations of the core's middle step. */
static void start_at_core(struct growth *growth, struct plateau_core core)
{
    const struct monotone_fit *fit = growth->fit;
    struct plateau band = steps_near(fit, core.height, core.band / 2);
    const struct fit_step *first = &fit->step[band.first], *last = &fit->step[band.last];
    const struct fit_step *middle = first;
    while (middle->doublings < (first->doublings + last->doublings) / 2)
        middle++;
    for (size_t i = band.first; i <= band.last; i++)
        growth->values[i] = fabs(fit->step[i].measured - middle->fitted);
    double deviation = 1.48 * monotone_fit_median(fit, growth->values, band.first, band.last);
    growth->tolerance =
        fmin(fmax(3 * deviation, growth->rules.scatter), growth->rules.min_rise / 2);
    growth->plateau = steps_near(fit, middle->fitted, growth->tolerance);
    if (last->doublings - first->doublings >= STEP_WINDOW)
        growth->rules.tilt = fmax(growth->rules.tilt, 1.25 * (last->fitted - first->fitted) /
                                                          (last->doublings - first->doublings));
}

/* Whether the fit is level over `window` doublings from this step toward the plateau. `toward` is
 * -1 for a step after the plateau, and 1 for one before it. */
static bool is_level_at(const struct growth *growth, size_t index, int toward, double window)
{
    const struct fit_step *step = &growth->fit->step[index];
    window = fmax(window, fabs(step[toward].doublings - step->doublings));
    double rise =
        fabs(step->fitted - monotone_fit_at(growth->fit, step->doublings + toward * window));
    return step->fitted > growth->floor && step->fitted < growth->ceiling &&
           rise <= fmax(LEAST_RISE, growth->rules.tilt * window);
}

/* Extends the plateau across a small step, such as address translation can put into a cache's
 * plateau. */
static void cross_steps(struct growth *growth)
{
    struct plateau *plateau = &growth->plateau;
    struct plateau near = steps_near(growth->fit, plateau->height, growth->rules.reach);
    for (size_t i = plateau->last + 1; i <= near.last; i++)
        if (is_level_at(growth, i, -1, STEP_WINDOW))
            plateau->last = i;
    for (size_t i = plateau->first; i-- > near.first;)
        if (is_level_at(growth, i, 1, STEP_WINDOW))
            plateau->first = i;
}

static void follow_slope(struct growth *growth)
{
    struct plateau *plateau = &growth->plateau;
    while (plateau->last + 1 < growth->fit->count &&
           is_level_at(growth, plateau->last + 1, -1, NEAR_WINDOW))
        plateau->last++;
    while (plateau->first > 0 && is_level_at(growth, plateau->first - 1, 1, NEAR_WINDOW))
        plateau->first--;
}

static double median_height(const struct growth *growth)
{
    const struct plateau *plateau = &growth->plateau;
    for (size_t i = plateau->first; i <= plateau->last; i++)
        growth->values[i] = growth->fit->step[i].measured;
    return monotone_fit_median(growth->fit, growth->values, plateau->first, plateau->last);
}

/* Takes off the ends that lie further than rules.reach from the median, and a last point that is an
 * outlier. Returns whether it took any, since that moves the median. */
static bool trim(struct growth *growth)
{
    const struct fit_step *step = growth->fit->step;
    struct plateau *plateau = &growth->plateau;
    size_t length = plateau->last - plateau->first;
    double median = median_height(growth);
    double reach = fmax(growth->rules.reach, growth->tolerance);
    while (plateau->first < plateau->last && step[plateau->first].fitted < median - reach)
        plateau->first++;
    for (; plateau->last > plateau->first; plateau->last--) {
        const struct fit_step *last = &step[plateau->last];
        if (fmax(last->fitted, last->measured) <= median + reach &&
            (last->measured <= plateau->height + growth->tolerance ||
             last->measured <= last->fitted + LEAST_RISE / 3))
            break;
    }
    return plateau->last - plateau->first < length;
}

bool plateau_extents_find(const struct monotone_fit *fit, const struct plateau_core *cores,
                          bool is_cpu, struct plateaus *plateaus)
{
    double *values = alloc_array(fit->count, sizeof *values);
    bool is_done = values != NULL;
    for (size_t i = 0; is_done && i < plateaus->count; i++) {
        const struct plateau_core *core = &cores[i];
        struct growth growth = {
            fit, plateaus->rules, values,
            .floor = i > 0 ? (core[-1].height + core->height) / 2 : -INFINITY,
            .ceiling = i + 1 < plateaus->count ? (core->height + core[1].height) / 2 : INFINITY};
        start_at_core(&growth, *core);
        /* Translation does not tilt L1, so any rise there is its edge. */
        bool may_tilt = i > 0 || fit->step[growth.plateau.first].ws_bytes > 64 * KIB;
        if (may_tilt && is_cpu)
            cross_steps(&growth);
        if (may_tilt || !is_cpu)
            follow_slope(&growth);
        while (trim(&growth))
            continue;
        growth.plateau.height = median_height(&growth);
        plateaus->at[i] = growth.plateau;
        is_done = !isnan(growth.plateau.height);
    }
    free(values);
    return is_done;
}
