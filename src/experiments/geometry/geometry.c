#include "geometry.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"

#include <math.h>

enum { NARROW_STRIDE = 32, WIDEST_STRIDE = 768, OFFSETS = 32, SPREAD_NODES = 4096 };

static struct geometry_sample *add(struct geometry_run *geometry, uint64_t x_bytes)
{
    geometry->count += geometry->count < GEOMETRY_MAX_SAMPLES;
    struct geometry_sample *sample = &geometry->samples[geometry->count - 1];
    *sample = (struct geometry_sample){(double)x_bytes, NAN, NAN, NAN, NAN, NAN, NULL, false};
    return sample;
}

static void add_outcome(struct geometry_run *geometry, uint64_t x_bytes, struct residency outcome)
{
    struct geometry_sample *sample = add(geometry, x_bytes);
    sample->hit_share = outcome.kept_share;
    sample->latency_cycles = outcome.latency_cycles;
    sample->ci95_pct = outcome.ci95_pct;
    sample->disturbed = outcome.disturbed;
}

static void add_point(struct geometry_sample *sample, struct placed_chain *placed,
                      const struct point_spec *spec, uint64_t bytes)
{
    struct point point = {NAN, NAN, NAN, .status = POINT_DISTURBED};
    if (placed_chain_resize(placed, bytes))
        point_measure(placed, spec, &point);
    sample->latency_cycles = point.latency_cycles;
    sample->ci95_pct = point.ci95_pct;
    sample->disturbed |= point.status == POINT_DISTURBED;
}

/* How many times slower than the sample a chain of `bytes` is. */
static double slowdown(struct geometry_sample *sample, struct placed_chain *placed,
                       const struct point_spec *spec, uint64_t bytes)
{
    struct geometry_sample trial = {0};
    add_point(&trial, placed, spec, bytes);
    sample->disturbed |= trial.disturbed;
    return trial.latency_cycles / sample->latency_cycles;
}

/* Finds the largest span whose latency is still within 5% of that of `low_bytes`. A few misses
 * come and go well inside a small L1, and would mislead a bisection for that. So this bisects for
 * the steep part of the edge, and steps back from there at the spec's precision. */
static void find_capacity(struct geometry_sample *sample, struct placed_chain *placed,
                          struct point_spec spec, uint64_t low_bytes, uint64_t high_bytes)
{
    const double step = 1.015, steep = 1.25, flat = 1.05;
    const uint64_t bounds[] = {low_bytes, high_bytes};
    struct point_spec rough = spec;
    rough.precision_pct = 100;
    add_point(sample, placed, &rough, low_bytes);
    while ((double)high_bytes > step * (double)low_bytes && !sample->disturbed) {
        uint64_t bytes = (uint64_t)sqrt((double)low_bytes * (double)high_bytes);
        *(slowdown(sample, placed, &rough, bytes) <= steep ? &low_bytes : &high_bytes) = bytes;
    }
    /* A gentle edge has no steep part within the bounds, and shows only here. */
    while (low_bytes > bounds[0] && !sample->disturbed &&
           slowdown(sample, placed, &spec, low_bytes) > flat) {
        high_bytes = low_bytes;
        low_bytes = (uint64_t)((double)low_bytes / step);
    }
    if (!sample->disturbed && low_bytes > bounds[0] && high_bytes < bounds[1])
        sample->capacity_bytes = (double)low_bytes;
}

/* Finds the capacity at each stride. Strides of 3 x 2^n skip lines but still use all of a cache's
 * sets, which powers of two would not. */
static void vary_stride(struct geometry_run *geometry, enum mode mode, uint64_t cache_bytes)
{
    struct placed_chain *placed = &geometry->trials->placed;
    uint64_t low_bytes = cache_bytes / 16;
    for (uint64_t stride_bytes = NARROW_STRIDE; stride_bytes <= WIDEST_STRIDE;) {
        struct geometry_sample *sample = add(geometry, stride_bytes);
        placed_chain_reshape(placed, stride_bytes, PATTERN_RANDOM);
        find_capacity(sample, placed, (struct point_spec){mode, .precision_pct = 100}, low_bytes,
                      cache_bytes * 5 / 4);
        if (!(sample->capacity_bytes < 2.5 * geometry->samples[0].capacity_bytes))
            return;
        low_bytes = (uint64_t)(sample->capacity_bytes / 2);
        cache_bytes = min_u64((uint64_t)(2 * sample->capacity_bytes),
                              geometry_largest_bytes(placed->context) * 4 / 5);
        stride_bytes = stride_bytes == NARROW_STRIDE ? stride_bytes * 3 / 2 : stride_bytes * 2;
    }
}

static void l1_line(struct geometry_run *geometry)
{
    vary_stride(geometry, MODE_ca, geometry->trials->context->device->info.near_cache_bytes);
}

static void l2_line(struct geometry_run *geometry)
{
    vary_stride(geometry, MODE_cg, context_l2_bytes(geometry->trials->context));
}

/* Times a first visit to neighbouring words. Loads up to `slowest_hit` count as hits. */
static void vary_offset(struct geometry_run *geometry, enum mode mode, enum peak slowest_hit)
{
    struct residency_trials *trials = geometry->trials;
    const uint64_t word_bytes = sizeof(uint64_t);
    placed_chain_reshape(&trials->placed, word_bytes, PATTERN_SEQUENTIAL);
    struct region region = residency_lay(trials, 2 * word_bytes * RESIDENCY_PROBE_HOPS);
    struct residency outcome = residency_run_probe(
        trials,
        slowest_hit == PEAK_L1 ? ACTIONS(residency_touch(region, (struct lane){0})) : NO_ACTIONS,
        (struct chase_step){.mode = mode, .trace_hops = RESIDENCY_PROBE_HOPS});
    struct stats cycles[OFFSETS] = {0};
    struct stats hits[OFFSETS] = {0};
    for (size_t hop = 0; hop < RESIDENCY_PROBE_HOPS && !outcome.disturbed; hop++) {
        size_t offset = residency_offset_bytes(trials, hop) / word_bytes % OFFSETS;
        stats_add(&cycles[offset], trials->trace[hop]);
        stats_add(&hits[offset],
                  hit_classifier_peak(&trials->classifier, trials->trace[hop]) <= slowest_hit);
    }
    for (size_t offset = 0; offset < OFFSETS; offset++) {
        if (!outcome.disturbed) {
            outcome.kept_share = trials->classifier.separates ? hits[offset].mean : NAN;
            outcome.latency_cycles = cycles[offset].mean;
            outcome.ci95_pct = stats_ci95_pct(&cycles[offset]);
        }
        add_outcome(geometry, offset * word_bytes, outcome);
    }
}

static void l1_sector(struct geometry_run *geometry)
{
    vary_offset(geometry, MODE_ca, PEAK_L1);
}

static void l2_fetch(struct geometry_run *geometry)
{
    vary_offset(geometry, MODE_cg, PEAK_FAR_HIT);
}

/* A sector that was written whole can be read back without asking DRAM for the rest of it. */
static void l2_sector(struct geometry_run *geometry)
{
    struct residency_trials *trials = geometry->trials;
    residency_lay(trials, residency_hot_bytes(trials->context));
    for (uint64_t bytes = sizeof(uint64_t); bytes <= trials->placed.line_bytes; bytes *= 2)
        add_outcome(geometry, bytes,
                    residency_run(trials, ACTIONS({ACT_WRITE, .write_bytes = bytes}),
                                  RESIDENCY_PROBE_HOPS));
}

static void l1_capacity(struct geometry_run *geometry)
{
    struct placed_chain *placed = &geometry->trials->placed;
    for (int carveout_pct = 0; carveout_pct <= 100; carveout_pct += 25) {
        struct geometry_sample *sample = add(geometry, 0);
        sample->x_bytes = NAN;
        sample->carveout_pct = carveout_pct;
        find_capacity(sample, placed,
                      (struct point_spec){MODE_ca, carveout_pct, .precision_pct = 1}, 2 * KIB,
                      placed->context->device->info.near_cache_bytes * 5 / 4);
    }
}

static void vary_size(struct geometry_run *geometry, enum stream_order order)
{
    struct residency_trials *trials = geometry->trials;
    for (uint64_t part = 4; part <= 44; part++) {
        struct region region = residency_lay(trials, context_l2_bytes(trials->context) / 32 * part);
        struct action read = {ACT_STREAM, .step = {region, MODE_cg, order, .repeats = 2}};
        add_outcome(geometry, region.bytes,
                    residency_run(trials, ACTIONS(read), RESIDENCY_PROBE_HOPS));
    }
}

static void l2_usable_same(struct geometry_run *geometry)
{
    vary_size(geometry, ORDER_SAME);
}

static void l2_usable_own(struct geometry_run *geometry)
{
    vary_size(geometry, ORDER_SPLIT);
}

/* Measures SPREAD_NODES nodes that are spread over `span_bytes`. The stride is an odd number of
 * lines, so that the nodes fall on all of L2's slices. */
static void add_spread(struct geometry_run *geometry, struct placed_chain *placed,
                       const char *series, uint64_t x_bytes, uint64_t span_bytes)
{
    uint64_t stride_bytes =
        (span_bytes / SPREAD_NODES / placed->line_bytes | 1) * placed->line_bytes;
    struct geometry_sample *sample = add(geometry, x_bytes);
    sample->series = series;
    placed_chain_reshape(placed, stride_bytes, PATTERN_RANDOM);
    add_point(sample, placed, &(struct point_spec){MODE_cg, .precision_pct = 0.4},
              SPREAD_NODES * stride_bytes);
}

static void translation_reach(struct geometry_run *geometry)
{
    struct measure_context *context = geometry->trials->context;
    uint64_t most_bytes = device_room(context->device, (struct memory){0}) / 8 * 7;
    uint64_t slack_bytes = SPREAD_NODES * geometry->trials->placed.line_bytes;
    struct placed_chain placed;
    bool more =
        placed_chain_open(&placed, context, (struct memory){0}, context->device->info.line_bytes,
                          PATTERN_RANDOM, most_bytes + slack_bytes);
    for (uint64_t bytes = 8 * slack_bytes; more; bytes *= 2) {
        uint64_t span_bytes = min_u64(bytes, most_bytes);
        add_spread(geometry, &placed, "spread", span_bytes, span_bytes);
        add_spread(geometry, &placed, "control", span_bytes, 0);
        more = bytes < most_bytes;
    }
    placed_chain_close(&placed);
}

const struct property geometry_properties[GEOMETRY_PROPERTIES] = {
    {"l1-line", "L1 line", l1_line, dimension_line},
    {"l1-sector", "L1 sector, which a miss fetches", l1_sector, dimension_period},
    {"l1-capacity", "L1 capacity", l1_capacity, dimension_capacity},
    {"l2-line", "L2 line", l2_line, dimension_line},
    {"l2-sector", "L2 sector", l2_sector, dimension_first_hit},
    {"l2-fetch", "what an L2 miss fetches", l2_fetch, dimension_period},
    {"l2-usable-same", "usable L2 if all SMs read the same data", l2_usable_same,
     dimension_last_hit},
    {"l2-usable-own", "usable L2 if each SM reads its own", l2_usable_own, dimension_last_hit},
    {"translation-reach", "reach of address translation", translation_reach, dimension_reach},
};

uint64_t geometry_largest_bytes(const struct measure_context *context)
{
    return 8 * context_l2_bytes(context);
}

bool geometry_measure(struct geometry_run *geometry, const struct property *property, double *bytes)
{
    struct placed_chain *placed = &geometry->trials->placed;
    geometry->count = 0;
    placed_chain_reshape(placed, placed->line_bytes, PATTERN_RANDOM);
    property->measure(geometry);
    *bytes = geometry_judge(geometry->samples, geometry->count, property->dimension);
    return error_none();
}
