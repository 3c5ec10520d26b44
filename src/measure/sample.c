#include "sample.h"

#include "base/error.h"
#include "base/units.h"
#include "chase_plan.h"

#include <math.h>

#define UNHARMED_RATIO 1.015

static void note_clock(struct sample *sample, struct interval interval)
{
    sample->spent_ns += interval.ns;
    if (interval.ns < 20e3) /* too few ticks of the timer to tell */
        return;
    double mhz = 1e3 * interval.cycles / interval.ns;
    sample->slowest_mhz = fmin(sample->slowest_mhz, mhz);
    sample->fastest_mhz = fmax(sample->fastest_mhz, mhz);
}

/* A trace is cut into the same batches as a mean, so that both have the same statistics. */
static void note_trace(struct sample *sample, const struct chase_step *step, uint64_t batch_hops)
{
    for (size_t first = 0; first < step->trace_hops; first += batch_hops) {
        size_t count = min_u64(batch_hops, step->trace_hops - first);
        double sum = 0;
        for (size_t i = first; i < first + count; i++)
            sum += step->trace_cycles[i];
        sample->batch_means[sample->batches++] = sum / (double)count;
    }
}

static bool time_launch(struct placed_chain *placed, struct chase_step *step, struct sample *sample)
{
    uint64_t hops = step->batches * step->batch_hops;
    if (sample->trace) {
        hops = min_u64(min_u64(hops, CHASE_MAX_TRACE), sample->trace_room - sample->hops);
        step->trace_hops = hops;
        step->trace_cycles = sample->trace + sample->hops;
        step->batches = 0;
    }
    struct chase_timing timing;
    /* The misses of long copies would evict the canaries, which are then watched afterwards. */
    if (!(placed_chain_has_long_hops(placed) ? device_chase(placed->context->device, step, &timing)
                                             : guard_chase(placed->context, step, &timing)))
        return false;
    step->position += chase_step_hops(step);
    for (size_t batch = 0; batch < step->batches; batch++)
        sample->batch_means[sample->batches++] =
            timing.batch_ticks[batch] / (double)step->batch_hops;
    note_trace(sample, step, step->batch_hops);
    note_clock(sample, timing.warm);
    note_clock(sample, timing.timed);
    sample->hops += hops;
    sample->timed.cycles += timing.timed.cycles;
    sample->timed.ns += timing.timed.ns;
    sample->traffic_bytes += timing.traffic_bytes;
    sample->timer_cycles = timing.timer_cycles;
    return true;
}

/* Times the first lap after an eviction. The hit rate can change along that lap, so it is cut into
 * stretches, and a batch is timed in the middle of each. Where nodes share a line it changes so
 * much that the whole lap is timed. */
static bool time_first_visits(struct placed_chain *placed, const struct point_spec *spec,
                              struct chase_step *step, struct sample *sample)
{
    uint64_t nodes = placed->chain.nodes;
    bool wide = chase_plan_can_go_wide(placed, spec);
    for (int lap = 0; lap < WARM_LAPS; lap++) {
        placed_chain_walk(placed, step, nodes, wide);
        context_evict(placed->context, spec->evict);
    }
    bool is_dense = placed->chain.stride_bytes < placed->line_bytes && !sample->trace;
    bool is_whole =
        spec->exact || nodes < (is_dense ? placed_chain_launch_hops(false) : SMALL_HOPS);
    uint64_t stretches = is_whole   ? 1
                         : is_dense ? nodes / placed_chain_launch_hops(false) + 1
                                    : nodes / (2 * (uint64_t)BATCH_HOPS);
    stretches = min_u64(stretches, BATCHES);
    uint64_t hops = is_whole ? nodes
                             : min_u64(nodes / stretches - 1,
                                       is_dense ? placed_chain_launch_hops(false) : BATCH_HOPS);
    uint64_t gap_hops = is_whole ? 0 : nodes / stretches - hops - 1;
    for (uint64_t stretch = 0; stretch < stretches && !placed->context->device->disturbed;
         stretch++) {
        placed_chain_walk(placed, step, stretch ? gap_hops : gap_hops / 2, wide);
        step->batches = 1;
        step->batch_hops = hops;
        time_launch(placed, step, sample);
    }
    return error_none();
}

/* The mean of hops that are certain to hit in L2, having just been walked; NAN on failure. */
static double time_sure_hits(struct placed_chain *placed, struct chase_step step)
{
    struct chase_timing timing;
    uint64_t position = step.position;
    placed_chain_walk(placed, &step, SMALL_HOPS + RUN_IN_HOPS, chain_has_ahead_links(step.chain));
    step = (struct chase_step){step.chain,
                               step.buffer,
                               step.offset,
                               step.mode,
                               step.sm,
                               step.carveout_pct,
                               position,
                               .batches = 1,
                               .batch_hops = SMALL_HOPS,
                               .copy_bytes = step.copy_bytes};
    return guard_chase(placed->context, &step, &timing) ? timing.batch_ticks[0] / SMALL_HOPS : NAN;
}

/* Whether the sample is valid in spite of outside traffic. That traffic cannot reach L1. If it is
 * light, it affects L2 only by evicting lines, so a sample that is as fast as certain hits lost
 * none. */
static bool is_unharmed(struct placed_chain *placed, const struct point_spec *spec,
                        const struct chase_step *step, const struct sample *sample)
{
    const struct measure_context *context = placed->context;
    enum memory_kind kind = step->buffer->memory.kind;
    double cycles = sample_mean(sample);
    if (cycles <= UNHARMED_RATIO * context->l1_cycles + (sample->trace ? 1 : 0))
        return true;
    bool is_own_memory = kind == MEMORY_DEVICE || kind == MEMORY_MANAGED || kind == MEMORY_TEXTURE;
    return is_own_memory && !chase_plan_depends_on_history(spec) && !spec->traffic &&
           !placed_chain_has_long_hops(placed) &&
           placed_chain_footprint_bytes(placed) < context_l2_bytes(context) &&
           context->guard.outside == OUTSIDE_LIGHT &&
           cycles <= UNHARMED_RATIO * time_sure_hits(placed, *step) &&
           context->guard.outside == OUTSIDE_LIGHT;
}

double sample_mean(const struct sample *sample)
{
    struct stats means = {0};
    for (size_t i = 0; i < sample->batches; i++)
        stats_add(&means, sample->batch_means[i]);
    return means.count ? means.mean : NAN;
}

bool sample_take(struct placed_chain *placed, const struct point_spec *spec, size_t index,
                 struct sample *sample)
{
    bool is_new = false;
    struct chase_step step = placed_chain_step(placed, index, spec->mode, &is_new);
    step.carveout_pct = spec->carveout_pct;
    step.traffic = spec->traffic;
    step.lane.window = spec->window;
    step.lane.window.region = (struct region){step.buffer, step.offset, spec->window.region.bytes};
    sample->slowest_mhz = sample->fastest_mhz = NAN;
    guard_begin(placed->context);
    if (!sample->is_flushed || is_new || !placed_chain_is_small(placed) ||
        chase_plan_depends_on_history(spec))
        context_flush(placed->context);
    if (spec->evict.bytes) {
        time_first_visits(placed, spec, &step, sample);
    } else if (chase_plan_prepare(placed, spec, sample->trace != NULL, &step)) {
        time_launch(placed, &step, sample);
    }
    if (guard_outside(placed->context) != OUTSIDE_NONE && is_unharmed(placed, spec, &step, sample))
        guard_excuse(placed->context);
    guard_end(placed->context);
    return error_none();
}
