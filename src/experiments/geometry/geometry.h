/* The dimensions of the caches: each is one small experiment and one table entry. */
#pragma once

#include "measure/residency.h"
#include "rules.h"

enum { GEOMETRY_PROPERTIES = 9, GEOMETRY_MAX_SAMPLES = 64 };

struct geometry_run {
    struct residency_trials *trials;
    struct geometry_sample samples[GEOMETRY_MAX_SAMPLES];
    size_t count;
};

struct property {
    const char *name;
    const char *meaning;
    void (*measure)(struct geometry_run *geometry);
    dimension_fn *dimension;
};

extern const struct property geometry_properties[GEOMETRY_PROPERTIES];

/* The largest chain that any property lays in `trials`. Open them with this size. */
uint64_t geometry_largest_bytes(const struct measure_context *context);
/* `*bytes` is NAN if the samples do not show it. */
bool geometry_measure(struct geometry_run *geometry, const struct property *property,
                      double *bytes);
