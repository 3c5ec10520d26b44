/* Residency trials find out which lines stay cached. A trial flushes L2, does a list of actions,
 * and then probes the "hot" chain: it times single loads, and classifies each as a hit or a
 * miss. */
#pragma once

#include "analysis/hit_classifier.h"
#include "point.h"

enum { RESIDENCY_PROBE_HOPS = 4096, RESIDENCY_MAX_HOPS = 16384 };

struct residency_trials {
    struct measure_context *context;
    struct placed_chain placed; /* the hot chain */
    struct hit_classifier classifier;
    bool is_calibrated;     /* false if the controls were disturbed */
    int attempts;           /* for each trial; 1 after a trial that stayed disturbed */
    float *trace;           /* the cycles of each load of the last probe */
    struct chase_step step; /* the last probe */
};

enum act { ACT_END, ACT_VISIT, ACT_STREAM, ACT_WRITE, ACT_UNPIN };

struct action {
    enum act act;
    /* ACT_VISIT uses only its mode and lane, and ACT_WRITE only its lane. */
    struct stream_step step;
    uint64_t write_bytes;
};

#define ACTIONS(...) ((const struct action[]){__VA_ARGS__, {.act = ACT_END}})
#define NO_ACTIONS ((const struct action[]){{.act = ACT_END}})

/* What is not known is NAN. */
struct residency {
    double kept_share; /* of the probe's loads, those that hit in any cache */
    double l1_share;
    double latency_cycles, ci95_pct;
    double fence_cycles;
    bool disturbed;
};

/* Makes room for chains of up to `largest_bytes`, and calibrates the classifier on controls: loads
 * that are known to hit or to miss. Call residency_close even if this fails. */
bool residency_open(struct residency_trials *trials, struct measure_context *context,
                    uint64_t largest_bytes);
void residency_close(struct residency_trials *trials);

/* A hot set that fits L2 and the largest set-aside with room to spare: 8 MiB on Hopper. */
uint64_t residency_hot_bytes(const struct measure_context *context);
/* How much other memory must be read to evict every ordinary line from L2. */
uint64_t residency_evict_bytes(const struct measure_context *context);
/* Writes a hot chain of this size to the device, and returns its region. */
struct region residency_lay(struct residency_trials *trials, uint64_t bytes);

/* A lane whose window gives `ratio` of the region the property `hit`, and the rest
 * ACCESS_STREAMING. */
struct lane residency_window(int stream, struct region region, enum access_property hit,
                             double ratio);
struct action residency_visit(struct lane lane); /* the measuring SM walks the chain once */
struct action residency_touch(struct region region, struct lane lane); /* the whole GPU reads it */
struct action residency_evict(struct residency_trials *trials, uint64_t bytes, enum mode mode);

/* One trial: flushes, does the actions, then times the first visit to `hops` nodes with L1
 * bypassed. A disturbed trial is tried again. */
struct residency residency_run(struct residency_trials *trials, const struct action *actions,
                               size_t hops);
/* The same with the probe's mode, warm_hops, fence, batches, trace_hops and lane as given. Its
 * position moves the start on. */
struct residency residency_run_probe(struct residency_trials *trials, const struct action *actions,
                                     struct chase_step probe);
/* The nanoseconds of an ACT_STREAM after the actions, over several trials. There are no values if
 * those stayed disturbed. */
struct stats residency_time(struct residency_trials *trials, const struct action *actions,
                            struct action timed);
/* One probe of the caches as they are, for a caller that flushes, guards and retries by itself. */
struct residency residency_probe(struct residency_trials *trials, struct chase_step probe);
/* Where in the chain the last probe's `hop`th load was. */
uint64_t residency_offset_bytes(const struct residency_trials *trials, size_t hop);
/* Classifies the loads of a chase that is warmed up as a sweep's is, in place of first visits. */
struct residency residency_chase(struct residency_trials *trials, const struct point_spec *spec);
