#include "model_curve.h"

#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>

double model_curve_between(struct model_curve *model, double low, double high)
{
    return low * pow(high / low, erand48(model->seed));
}

/* A plateau's own latency at this size. */
static double latency_on(const struct model_curve *model, const struct model_plateau *plateau,
                         double ws_bytes)
{
    if (plateau != &model->plateau[1] || ws_bytes >= plateau->end_bytes)
        return plateau->latency;
    return plateau->latency * pow(1 + model->slope, log2(ws_bytes / plateau->end_bytes));
}

double model_curve_latency(const struct model_curve *model, double ws_bytes)
{
    double latency = model->plateau[0].latency;
    for (const struct model_plateau *at = model->plateau; at->end_bytes > 0; at++) {
        double share = model->fades ? 1 - at->end_bytes / ws_bytes
                                    : log(ws_bytes / at->end_bytes) / log(at->ramp);
        latency += fmin(1, fmax(0, share)) * (latency_on(model, at + 1, ws_bytes) - at->latency);
    }
    return latency * pow(1 + model->tilt, fmax(0, log2(ws_bytes / model->plateau[0].end_bytes)));
}

void model_curve_add(struct model_curve *model, double ws_bytes)
{
    double radius = sqrt(-2 * log(1 - erand48(model->seed)));
    double normal = radius * cos(2 * M_PI * erand48(model->seed));
    double latency = model_curve_latency(model, ws_bytes) * exp(model->noise * normal);
    if (erand48(model->seed) < model->outliers)
        latency *= model_curve_between(model, 1.1, 3);
    size_t at = model->curve.count++;
    assert_true(at < MODEL_CURVE_POINTS);
    for (; at > 0 && model->points[at - 1].ws_bytes > round(ws_bytes); at--)
        model->points[at] = model->points[at - 1];
    model->points[at] = (struct curve_point){.ws_bytes = round(ws_bytes),
                                             .latency_cycles = model->in_ns ? NAN : latency,
                                             .latency_ns = model->in_ns ? latency : latency / 2,
                                             .ci95_pct = NAN};
}

void model_curve_sweep(struct model_curve *model, double from_bytes, double to_bytes, double steps)
{
    model->curve = (struct curve){.points = model->points,
                                  .mode = "",
                                  .memory = "",
                                  .shows_capacity = true,
                                  .reported_bytes = {NAN, NAN, NAN}};
    for (int i = 0; i <= (int)(steps * log2(to_bytes / from_bytes)); i++)
        model_curve_add(model, from_bytes * exp2(i / steps));
}

const char *model_curve_names(const struct model_curve *model, struct levels *levels)
{
    static char names[LEVELS_MAX * sizeof levels->level[0].name];
    /* Tests edit the cycles alone, and do not mean to change the clock. */
    for (size_t i = 0; !model->in_ns && i < model->curve.count; i++)
        model->curve.points[i].latency_ns = model->curve.points[i].latency_cycles / 2;
    assert_true(levels_find(&model->curve, levels));
    names[0] = '\0';
    for (size_t i = 0, at = 0; i < levels->count; i++)
        at += (size_t)sprintf(names + at, "%s%s", i ? " " : "", levels->level[i].name);
    return names;
}
