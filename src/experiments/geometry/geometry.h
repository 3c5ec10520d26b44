/* The dimensions of the caches: each is one small experiment and one table entry. */
#ifndef L2CHASE_GEOMETRY_H
#define L2CHASE_GEOMETRY_H

#include "measure/residency.h"
#include "rules.h"

enum { GEOMETRY_PROPERTIES = 9, SURVEY_MAX_SOUNDINGS = 64 };

struct survey {
    struct lab *lab;
    struct sounding soundings[SURVEY_MAX_SOUNDINGS];
    size_t count;
};

struct property {
    const char *name;
    const char *meaning;
    void (*sound)(struct survey *survey);
    dimension_fn *dimension;
};

extern const struct property geometry_properties[GEOMETRY_PROPERTIES];

/* The largest chain that is laid in the lab. */
uint64_t geometry_largest_bytes(const struct rig *rig);
/* `*bytes` is NAN if the soundings do not show it. */
bool geometry_measure(struct survey *survey, const struct property *property, double *bytes);

#endif
