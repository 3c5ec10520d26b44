/* Residency trials: flush, do a list of things, then see which lines of a chain are still cached.
 */
#pragma once

#include "analysis/hit_classifier.h"
#include "point.h"

enum { RESIDENCY_PROBE_HOPS = 4096, RESIDENCY_MAX_HOPS = 16384 };

struct residency_trials {
    struct measure_context *context;
    struct placed_chain placed; /* the hot chain */
    struct hit_classifier classifier;
    bool is_calibrated;     /* false if the controls were disturbed */
    int attempts;           /* 1 while the device seems busy */
    float *trace;           /* of the last probe */
    struct chase_step step; /* the last probe */
};

enum act { ACT_END, ACT_VISIT, ACT_STREAM, ACT_WRITE, ACT_UNPIN };

struct action {
    enum act act;
    struct stream_step step; /* a visit takes its mode and lane, a write its lane */
    uint64_t write_bytes;
};

#define ACTIONS(...) ((const struct action[]){__VA_ARGS__, {.act = ACT_END}})
#define NO_ACTIONS ((const struct action[]){{.act = ACT_END}})

/* What is not known is NAN. */
struct residency {
    double kept_share; /* in any cache */
    double l1_share;
    double latency_cycles, ci95_pct;
    double fence_cycles;
    bool disturbed;
};

/* Calibrates on its own controls. Close the lab also if this fails. */
bool residency_open(struct residency_trials *trials, struct measure_context *context,
                    uint64_t largest_bytes);
void residency_close(struct residency_trials *trials);

/* A hot set that fits L2 and the largest set-aside with room to spare: 8 MiB on Hopper. */
uint64_t residency_hot_bytes(const struct measure_context *context);
/* A stream that leaves no ordinary line behind. */
uint64_t residency_evict_bytes(const struct measure_context *context);
/* Lays a hot chain of this size and returns where. */
struct region residency_lay(struct residency_trials *trials, uint64_t bytes);

/* A lane whose window makes `ratio` of a region `hit`, and the rest streaming. */
struct lane residency_window(int stream, struct region region, enum access_property hit,
                             double ratio);
struct action residency_visit(struct lane lane); /* the measuring SM walks the chain once */
struct action residency_touch(struct region region, struct lane lane); /* the whole GPU reads it */
struct action residency_evict(struct residency_trials *trials, uint64_t bytes, enum mode mode);

/* Times `hops` first visits, past L1, after the actions. */
struct residency residency_run(struct residency_trials *trials, const struct action *actions,
                               size_t hops);
/* The same with the probe's mode, warm_hops, fence, batches, trace_hops and lane as given. */
struct residency residency_run_probe(struct residency_trials *trials, const struct action *actions,
                                     struct chase_step probe);
/* One probe of the caches as they are, for a caller that flushes, guards and retries by itself. */
struct residency residency_probe(struct residency_trials *trials, struct chase_step probe);
/* Where in the chain the last probe's `hop`th load was. */
uint64_t residency_offset_bytes(const struct residency_trials *trials, size_t hop);
/* A steady cyclic chase, as a sweep measures it. */
struct residency residency_chase(struct residency_trials *trials, const struct point_spec *spec);
