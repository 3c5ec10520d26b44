#include "residency.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct residency unknown = {NAN, NAN, NAN, NAN, NAN, true};

uint64_t residency_hot_bytes(const struct measure_context *context)
{
    return pow2_floor(context_l2_bytes(context) / 5);
}

uint64_t residency_evict_bytes(const struct measure_context *context)
{
    return 2 * pow2_floor(4 * context_l2_bytes(context));
}

struct region residency_lay(struct residency_trials *trials, uint64_t bytes)
{
    if (bytes != placed_chain_span_bytes(&trials->placed) &&
        !placed_chain_resize(&trials->placed, bytes))
        return (struct region){0};
    struct chase_step step = placed_chain_step(&trials->placed, 0, MODE_cg, NULL);
    return placed_chain_region(&step);
}

struct lane residency_window(int stream, struct region region, enum access_property hit,
                             double ratio)
{
    return (struct lane){stream, .window = {region, ratio, hit, ACCESS_STREAMING, ATTACH_STREAM}};
}

struct action residency_visit(struct lane lane)
{
    return (struct action){ACT_VISIT, .step = {.mode = MODE_plain, .lane = lane}};
}

struct action residency_touch(struct region region, struct lane lane)
{
    return (struct action){ACT_STREAM, .step = {region, MODE_plain, .lane = lane}};
}

struct action residency_evict(struct residency_trials *trials, uint64_t bytes, enum mode mode)
{
    return (struct action){ACT_STREAM,
                           .step = {context_other(trials->context, bytes), mode, .lane.stream = 1}};
}

static void act(struct residency_trials *trials, const struct action *action)
{
    struct device *device = trials->context->device;
    if (action->act == ACT_VISIT) {
        struct chase_step step = placed_chain_step(&trials->placed, 0, action->step.mode, NULL);
        step.lane = action->step.lane;
        placed_chain_walk(&trials->placed, &step, trials->placed.chain.nodes,
                          chain_has_ahead_links(step.chain));
    } else if (action->act == ACT_WRITE) {
        struct place_step place = trials->placed.place;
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

static struct residency read_trace(const struct residency_trials *trials, size_t count)
{
    struct stats cycles = {0};
    size_t l1_hits = 0;
    for (size_t i = 0; i < count; i++) {
        stats_add(&cycles, trials->trace[i]);
        l1_hits += hit_classifier_peak(&trials->classifier, trials->trace[i]) == PEAK_L1;
    }
    return (struct residency){
        .kept_share = hit_classifier_kept_share(&trials->classifier, trials->trace, count),
        .l1_share = trials->classifier.separates ? (double)l1_hits / (double)count : NAN,
        .latency_cycles = count ? cycles.mean : NAN,
        .ci95_pct = stats_ci95_pct(&cycles),
        .fence_cycles = NAN,
    };
}

struct residency residency_probe(struct residency_trials *trials, struct chase_step probe)
{
    if (!error_none())
        return unknown;
    struct chase_step *step = &trials->step;
    *step = placed_chain_step(&trials->placed, 0, probe.mode, NULL);
    step->position += probe.position;
    step->warm_hops = probe.warm_hops;
    step->fence = probe.fence;
    step->batches = probe.batches;
    step->batch_hops = probe.batch_hops;
    step->trace_hops = probe.trace_hops;
    step->trace_cycles = trials->trace;
    step->lane = probe.lane;
    struct chase_timing timing;
    if (!guard_chase(trials->context, step, &timing) || trials->context->device->disturbed)
        return unknown;
    struct residency outcome = read_trace(trials, step->trace_hops);
    outcome.fence_cycles = timing.fence_cycles;
    return outcome;
}

/* Begins an attempt: flushes, and does the actions. */
static void prepare(struct residency_trials *trials, const struct action *actions)
{
    /* Places the chain now, so that those writes come before the flush. */
    placed_chain_step(&trials->placed, 0, MODE_cg, NULL);
    guard_begin(trials->context);
    context_flush(trials->context);
    for (const struct action *action = actions; action->act != ACT_END; action++)
        act(trials, action);
}

struct stats residency_time(struct residency_trials *trials, const struct action *actions,
                            struct action timed)
{
    const size_t repeats = 8;
    struct stats ns = {0};
    for (int failures = 0; ns.count < repeats && failures < trials->attempts && error_none();) {
        double elapsed_ns = 0;
        prepare(trials, actions);
        device_stream(trials->context->device, &timed.step, &elapsed_ns);
        if (guard_end(trials->context))
            stats_add(&ns, elapsed_ns);
        else
            failures++;
    }
    context_count(trials->context, ns.count < repeats);
    return ns.count < repeats ? (struct stats){0} : ns;
}

struct residency residency_run_probe(struct residency_trials *trials, const struct action *actions,
                                     struct chase_step probe)
{
    struct residency outcome = unknown;
    for (int attempt = 0; attempt < trials->attempts && outcome.disturbed && error_none();
         attempt++) {
        prepare(trials, actions);
        outcome = residency_probe(trials, probe);
        if (!guard_end(trials->context))
            outcome = unknown;
    }
    context_count(trials->context, outcome.disturbed);
    trials->attempts = outcome.disturbed ? 1 : MEASURE_ATTEMPTS;
    return outcome;
}

struct residency residency_run(struct residency_trials *trials, const struct action *actions,
                               size_t hops)
{
    return residency_run_probe(
        trials, actions,
        (struct chase_step){.mode = MODE_cg,
                            .trace_hops = min_u64(hops, trials->placed.chain.nodes)});
}

uint64_t residency_offset_bytes(const struct residency_trials *trials, size_t hop)
{
    const struct chase_step *step = &trials->step;
    return chain_node(step->chain, step->position + step->warm_hops + hop) *
           step->chain->stride_bytes;
}

struct residency residency_chase(struct residency_trials *trials, const struct point_spec *spec)
{
    struct point point;
    size_t hops = min_u64(RESIDENCY_MAX_HOPS / 2, 8 * trials->placed.chain.nodes);
    if (!point_trace(&trials->placed, spec, trials->trace, hops, &point) ||
        point.status == POINT_DISTURBED)
        return unknown;
    struct residency outcome = read_trace(trials, point.hops);
    if (point.samples >= 8) /* else the single loads give the better interval */
        outcome.ci95_pct = point.ci95_pct;
    return outcome;
}

static bool keep_control(const struct residency_trials *trials, struct residency outcome,
                         float *control, size_t count)
{
    memcpy(control, trials->trace, count * sizeof *control);
    return !outcome.disturbed;
}

static bool calibrate(struct residency_trials *trials)
{
    uint64_t line_bytes = trials->placed.line_bytes;
    size_t count =
        min_u64(RESIDENCY_MAX_HOPS / 2, residency_hot_bytes(trials->context) / line_bytes);
    float *all = alloc_array(4 * count, sizeof *all);
    if (!all)
        return false;
    const struct lane plain = {0};
    struct chase_step in_l1 = {.mode = MODE_ca, .warm_hops = 16, .trace_hops = count};
    residency_lay(trials, 8 * line_bytes);
    bool clean = keep_control(trials, residency_run_probe(trials, NO_ACTIONS, in_l1), all, count);
    struct region hot = residency_lay(trials, residency_hot_bytes(trials->context));
    clean &= keep_control(trials, residency_run(trials, ACTIONS(residency_visit(plain)), count),
                          all + count, count);
    clean &=
        keep_control(trials, residency_run(trials, ACTIONS(residency_touch(hot, plain)), count),
                     all + 2 * count, count);
    clean &= keep_control(trials, residency_run(trials, NO_ACTIONS, count), all + 3 * count, count);
    trials->context->clean_count = trials->context->disturbed_count =
        0; /* controls are not what was asked for */
    struct controls controls = {all, all + count, all + 2 * count, all + 3 * count, count};
    trials->is_calibrated = clean && hit_classifier_fit(&controls, &trials->classifier);
    free(all);
    return error_none();
}

bool residency_open(struct residency_trials *trials, struct measure_context *context,
                    uint64_t largest_bytes)
{
    *trials = (struct residency_trials){context, .attempts = MEASURE_ATTEMPTS};
    trials->trace = alloc_array(RESIDENCY_MAX_HOPS, sizeof *trials->trace);
    uint64_t hot_bytes = residency_hot_bytes(context);
    return trials->trace &&
           placed_chain_open_plain(&trials->placed, context,
                                   largest_bytes > hot_bytes ? largest_bytes : hot_bytes) &&
           calibrate(trials);
}

void residency_close(struct residency_trials *trials)
{
    placed_chain_close(&trials->placed);
    free(trials->trace);
}
