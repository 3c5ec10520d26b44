#include "residency.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct outcome unknown = {NAN, NAN, NAN, NAN, NAN, true};

uint64_t lab_hot_bytes(const struct rig *rig)
{
    return units_round_down(rig_l2_bytes(rig) / 5);
}

uint64_t lab_evict_bytes(const struct rig *rig)
{
    return 2 * units_round_down(4 * rig_l2_bytes(rig));
}

struct region lab_lay(struct lab *lab, uint64_t bytes)
{
    if (bytes != site_span_bytes(&lab->site) && !site_resize(&lab->site, bytes))
        return (struct region){0};
    struct chase_step step = site_step(&lab->site, 0, MODE_cg, NULL);
    return site_region(&step);
}

struct lane lab_window(int stream, struct region region, enum access_property hit, double ratio)
{
    return (struct lane){stream, .window = {region, ratio, hit, ACCESS_STREAMING, ATTACH_STREAM}};
}

struct action lab_visit(struct lane lane)
{
    return (struct action){ACT_VISIT, .step = {.mode = MODE_plain, .lane = lane}};
}

struct action lab_touch(struct region region, struct lane lane)
{
    return (struct action){ACT_STREAM, .step = {region, MODE_plain, .lane = lane}};
}

struct action lab_evict(struct lab *lab, uint64_t bytes, enum mode mode)
{
    return (struct action){ACT_STREAM,
                           .step = {rig_other(lab->rig, bytes), mode, .lane.stream = 1}};
}

static void act(struct lab *lab, const struct action *action)
{
    struct device *device = lab->rig->device;
    if (action->act == ACT_VISIT) {
        struct chase_step step = site_step(&lab->site, 0, action->step.mode, NULL);
        step.lane = action->step.lane;
        site_walk(&lab->site, &step, lab->site.chain.nodes, chain_has_ahead_links(step.chain));
    } else if (action->act == ACT_WRITE) {
        struct place_step place = lab->site.place;
        place.copies = 1;
        place.write_bytes = action->write_bytes;
        place.lane = action->step.lane;
        device_place(device, &place);
    } else if (action->act == ACT_STREAM) {
        device_stream(device, &action->step, NULL);
    } else {
        device_unpin(device);
    }
}

static struct outcome read_trace(const struct lab *lab, size_t count)
{
    struct stats cycles = {0};
    size_t l1_hits = 0;
    for (size_t i = 0; i < count; i++) {
        stats_add(&cycles, lab->trace[i]);
        l1_hits += landmarks_peak(&lab->marks, lab->trace[i]) == PEAK_L1;
    }
    return (struct outcome){
        .kept_share = landmarks_kept_share(&lab->marks, lab->trace, count),
        .l1_share = lab->marks.separates ? (double)l1_hits / (double)count : NAN,
        .latency_cycles = count ? cycles.mean : NAN,
        .ci95_pct = stats_ci95_pct(&cycles),
        .fence_cycles = NAN,
    };
}

struct outcome lab_probe(struct lab *lab, struct chase_step probe)
{
    if (!fault_free())
        return unknown;
    struct chase_step *step = &lab->step;
    *step = site_step(&lab->site, 0, probe.mode, NULL);
    step->warm_hops = probe.warm_hops;
    step->fence = probe.fence;
    step->batches = probe.batches;
    step->batch_hops = probe.batch_hops;
    step->trace_hops = probe.trace_hops;
    step->trace_cycles = lab->trace;
    step->lane = probe.lane;
    struct chase_timing timing;
    if (!guard_chase(lab->rig, step, &timing) || lab->rig->device->disturbed)
        return unknown;
    struct outcome outcome = read_trace(lab, step->trace_hops);
    outcome.fence_cycles = timing.fence_cycles;
    return outcome;
}

struct outcome lab_run_probe(struct lab *lab, const struct action *actions, struct chase_step probe)
{
    struct outcome outcome = unknown;
    for (int attempt = 0; attempt < lab->attempts && outcome.disturbed && fault_free(); attempt++) {
        site_step(&lab->site, 0, probe.mode, NULL); /* is placed before the flush */
        guard_begin(lab->rig);
        rig_flush(lab->rig);
        for (const struct action *action = actions; action->act != ACT_END; action++)
            act(lab, action);
        outcome = lab_probe(lab, probe);
        if (!guard_end(lab->rig))
            outcome = unknown;
    }
    rig_count(lab->rig, outcome.disturbed);
    lab->attempts = outcome.disturbed ? 1 : RIG_ATTEMPTS;
    return outcome;
}

struct outcome lab_run(struct lab *lab, const struct action *actions, size_t hops)
{
    return lab_run_probe(
        lab, actions,
        (struct chase_step){.mode = MODE_cg,
                            .trace_hops = units_least(hops, lab->site.chain.nodes)});
}

uint64_t lab_offset_bytes(const struct lab *lab, size_t hop)
{
    const struct chase_step *step = &lab->step;
    return chain_node(step->chain, step->position + step->warm_hops + hop) *
           step->chain->stride_bytes;
}

struct outcome lab_chase(struct lab *lab, const struct point_spec *spec)
{
    struct point point;
    size_t hops = units_least(LAB_MAX_HOPS / 2, 8 * lab->site.chain.nodes);
    if (!point_trace(&lab->site, spec, lab->trace, hops, &point) || point.status == POINT_DISTURBED)
        return unknown;
    struct outcome outcome = read_trace(lab, point.hops);
    if (point.samples >= 8) /* else the single loads give the better interval */
        outcome.ci95_pct = point.ci95_pct;
    return outcome;
}

static bool keep_control(const struct lab *lab, struct outcome outcome, float *control,
                         size_t count)
{
    memcpy(control, lab->trace, count * sizeof *control);
    return !outcome.disturbed;
}

static bool calibrate(struct lab *lab)
{
    uint64_t line_bytes = lab->site.line_bytes;
    size_t count = units_least(LAB_MAX_HOPS / 2, lab_hot_bytes(lab->rig) / line_bytes);
    float *all = alloc_array(4 * count, sizeof *all);
    if (!all)
        return false;
    const struct lane plain = {0};
    struct chase_step in_l1 = {.mode = MODE_ca, .warm_hops = 16, .trace_hops = count};
    lab_lay(lab, 8 * line_bytes);
    bool clean = keep_control(lab, lab_run_probe(lab, NO_ACTIONS, in_l1), all, count);
    struct region hot = lab_lay(lab, lab_hot_bytes(lab->rig));
    clean &= keep_control(lab, lab_run(lab, ACTIONS(lab_visit(plain)), count), all + count, count);
    clean &= keep_control(lab, lab_run(lab, ACTIONS(lab_touch(hot, plain)), count), all + 2 * count,
                          count);
    clean &= keep_control(lab, lab_run(lab, NO_ACTIONS, count), all + 3 * count, count);
    lab->rig->clean_count = lab->rig->disturbed_count = 0; /* controls are not what was asked for */
    struct controls controls = {all, all + count, all + 2 * count, all + 3 * count, count};
    lab->is_calibrated = clean && landmarks_find(&controls, &lab->marks);
    free(all);
    return fault_free();
}

bool lab_open(struct lab *lab, struct rig *rig, uint64_t largest_bytes)
{
    *lab = (struct lab){rig, .attempts = RIG_ATTEMPTS};
    lab->trace = alloc_array(LAB_MAX_HOPS, sizeof *lab->trace);
    uint64_t hot_bytes = lab_hot_bytes(rig);
    return lab->trace &&
           site_open_plain(&lab->site, rig,
                           largest_bytes > hot_bytes ? largest_bytes : hot_bytes) &&
           calibrate(lab);
}

void lab_close(struct lab *lab)
{
    site_close(&lab->site);
    free(lab->trace);
}
