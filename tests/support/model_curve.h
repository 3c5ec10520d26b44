/* Synthetic latency curves with known levels. */
#pragma once

#include "analysis/levels.h"

enum { MODEL_CURVE_POINTS = 2048 };

struct model_plateau {
    double latency;
    double end_bytes; /* 0 for the last */
    double ramp;      /* the next plateau starts at this many times end_bytes */
};

struct model_curve {
    struct model_plateau plateau[LEVELS_MAX];
    double noise;    /* the standard deviation, as a share of the latency */
    double outliers; /* the share of points that are up to three times too slow */
    double tilt;     /* growth of latency per doubling, as from translation */
    double slope;    /* the same for the second plateau alone, up to its `latency` at its end */
    bool fades;      /* hits fall as end_bytes over the size, in place of the ramp */
    bool in_ns;
    unsigned short seed[3];

    struct curve curve; /* as from another tool: with no mode, device or reported sizes */
    struct curve_point points[MODEL_CURVE_POINTS];
};

double model_curve_between(struct model_curve *model, double low, double high); /* log-uniform */
double model_curve_latency(const struct model_curve *model, double ws_bytes);   /* without noise */
void model_curve_add(struct model_curve *model, double ws_bytes);
/* Starts the curve anew, with `steps` sizes per doubling. */
void model_curve_sweep(struct model_curve *model, double from_bytes, double to_bytes, double steps);
/* The names of the curve's levels, with a space between them. Valid until the next call. */
const char *model_curve_names(const struct model_curve *model, struct levels *levels);
