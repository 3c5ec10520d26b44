/* Residency trials: flush, do a list of things, then see which lines of a chain are still cached.
 */
#ifndef L2CHASE_LAB_H
#define L2CHASE_LAB_H

#include "analysis/hit_classifier.h"
#include "point.h"

enum { LAB_PROBE_HOPS = 4096, LAB_MAX_HOPS = 16384 };

struct lab {
    struct rig *rig;
    struct site site; /* the hot chain */
    struct landmarks marks;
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
struct outcome {
    double kept_share; /* in any cache */
    double l1_share;
    double latency_cycles, ci95_pct;
    double fence_cycles;
    bool disturbed;
};

/* Calibrates on its own controls. Close the lab also if this fails. */
bool lab_open(struct lab *lab, struct rig *rig, uint64_t largest_bytes);
void lab_close(struct lab *lab);

/* A hot set that fits L2 and the largest set-aside with room to spare: 8 MiB on Hopper. */
uint64_t lab_hot_bytes(const struct rig *rig);
/* A stream that leaves no ordinary line behind. */
uint64_t lab_evict_bytes(const struct rig *rig);
/* Lays a hot chain of this size and returns where. */
struct region lab_lay(struct lab *lab, uint64_t bytes);

/* A lane whose window makes `ratio` of a region `hit`, and the rest streaming. */
struct lane lab_window(int stream, struct region region, enum access_property hit, double ratio);
struct action lab_visit(struct lane lane); /* the measuring SM walks the chain once */
struct action lab_touch(struct region region, struct lane lane); /* the whole GPU reads it */
struct action lab_evict(struct lab *lab, uint64_t bytes, enum mode mode);

/* Times `hops` first visits, past L1, after the actions. */
struct outcome lab_run(struct lab *lab, const struct action *actions, size_t hops);
/* The same with the probe's mode, warm_hops, fence, batches, trace_hops and lane as given. */
struct outcome lab_run_probe(struct lab *lab, const struct action *actions,
                             struct chase_step probe);
/* One probe of the caches as they are, for a caller that flushes, guards and retries by itself. */
struct outcome lab_probe(struct lab *lab, struct chase_step probe);
/* Where in the chain the last probe's `hop`th load was. */
uint64_t lab_offset_bytes(const struct lab *lab, size_t hop);
/* A steady cyclic chase, as a sweep measures it. */
struct outcome lab_chase(struct lab *lab, const struct point_spec *spec);

#endif
