#include "geometry.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"

#include <math.h>

enum { NARROW_STRIDE = 32, WIDEST_STRIDE = 768, OFFSETS = 32, SPREAD_NODES = 4096 };

static struct sounding *add(struct survey *survey, uint64_t x_bytes)
{
    survey->count += survey->count < SURVEY_MAX_SOUNDINGS;
    struct sounding *sounding = &survey->soundings[survey->count - 1];
    *sounding = (struct sounding){(double)x_bytes, NAN, NAN, NAN, NAN, NAN, NULL, false};
    return sounding;
}

static void add_outcome(struct survey *survey, uint64_t x_bytes, struct outcome outcome)
{
    struct sounding *sounding = add(survey, x_bytes);
    sounding->hit_share = outcome.kept_share;
    sounding->latency_cycles = outcome.latency_cycles;
    sounding->ci95_pct = outcome.ci95_pct;
    sounding->disturbed = outcome.disturbed;
}

static void add_point(struct sounding *sounding, struct site *site, const struct point_spec *spec,
                      uint64_t bytes)
{
    struct point point = {NAN, NAN, NAN, .status = POINT_DISTURBED};
    if (site_resize(site, bytes))
        point_measure(site, spec, &point);
    sounding->latency_cycles = point.latency_cycles;
    sounding->ci95_pct = point.ci95_pct;
    sounding->disturbed |= point.status == POINT_DISTURBED;
}

/* Bisects for the largest span whose latency is still within 5% of that of `low_bytes`. */
static void find_capacity(struct sounding *sounding, struct site *site, struct point_spec spec,
                          uint64_t low_bytes, uint64_t high_bytes)
{
    const uint64_t bounds[] = {low_bytes, high_bytes};
    spec.precision_pct = 100;
    add_point(sounding, site, &spec, low_bytes);
    while ((double)high_bytes > 1.015 * (double)low_bytes && !sounding->disturbed) {
        struct sounding trial = {0};
        uint64_t bytes = (uint64_t)sqrt((double)low_bytes * (double)high_bytes);
        add_point(&trial, site, &spec, bytes);
        sounding->disturbed = trial.disturbed;
        *(trial.latency_cycles <= 1.05 * sounding->latency_cycles ? &low_bytes : &high_bytes) =
            bytes;
    }
    if (!sounding->disturbed && low_bytes > bounds[0] && high_bytes < bounds[1])
        sounding->capacity_bytes = (double)low_bytes;
}

/* Strides of 3 x 2^n leave lines out without leaving a cache's sets out. */
static void vary_stride(struct survey *survey, enum mode mode, uint64_t cache_bytes)
{
    struct site *site = &survey->lab->site;
    uint64_t low_bytes = cache_bytes / 16;
    for (uint64_t stride_bytes = NARROW_STRIDE; stride_bytes <= WIDEST_STRIDE;) {
        struct sounding *sounding = add(survey, stride_bytes);
        site_reshape(site, stride_bytes, PATTERN_RANDOM);
        find_capacity(sounding, site, (struct point_spec){.mode = mode}, low_bytes,
                      cache_bytes * 5 / 4);
        if (!(sounding->capacity_bytes < 2.5 * survey->soundings[0].capacity_bytes))
            return;
        low_bytes = (uint64_t)(sounding->capacity_bytes / 2);
        cache_bytes = units_least((uint64_t)(2 * sounding->capacity_bytes),
                                  geometry_largest_bytes(site->rig) * 4 / 5);
        stride_bytes = stride_bytes == NARROW_STRIDE ? stride_bytes * 3 / 2 : stride_bytes * 2;
    }
}

static void l1_line(struct survey *survey)
{
    vary_stride(survey, MODE_ca, survey->lab->rig->device->info.near_cache_bytes);
}

static void l2_line(struct survey *survey)
{
    vary_stride(survey, MODE_cg, rig_l2_bytes(survey->lab->rig));
}

/* Times a first visit to neighbouring words. Loads up to `slowest_hit` count as hits. */
static void vary_offset(struct survey *survey, enum mode mode, enum peak slowest_hit)
{
    struct lab *lab = survey->lab;
    const uint64_t word_bytes = sizeof(uint64_t);
    site_reshape(&lab->site, word_bytes, PATTERN_SEQUENTIAL);
    struct region region = lab_lay(lab, 2 * word_bytes * LAB_PROBE_HOPS);
    struct outcome outcome = lab_run_probe(
        lab, slowest_hit == PEAK_L1 ? ACTIONS(lab_touch(region, (struct lane){0})) : NO_ACTIONS,
        (struct chase_step){.mode = mode, .trace_hops = LAB_PROBE_HOPS});
    struct stats cycles[OFFSETS] = {0};
    struct stats hits[OFFSETS] = {0};
    for (size_t hop = 0; hop < LAB_PROBE_HOPS && !outcome.disturbed; hop++) {
        size_t offset = lab_offset_bytes(lab, hop) / word_bytes % OFFSETS;
        stats_add(&cycles[offset], lab->trace[hop]);
        stats_add(&hits[offset], landmarks_peak(&lab->marks, lab->trace[hop]) <= slowest_hit);
    }
    for (size_t offset = 0; offset < OFFSETS; offset++) {
        if (!outcome.disturbed) {
            outcome.kept_share = lab->marks.separates ? hits[offset].mean : NAN;
            outcome.latency_cycles = cycles[offset].mean;
            outcome.ci95_pct = stats_ci95_pct(&cycles[offset]);
        }
        add_outcome(survey, offset * word_bytes, outcome);
    }
}

static void l1_sector(struct survey *survey)
{
    vary_offset(survey, MODE_ca, PEAK_L1);
}

static void l2_fetch(struct survey *survey)
{
    vary_offset(survey, MODE_cg, PEAK_FAR_HIT);
}

/* A sector that was written whole can be read back without asking DRAM for the rest of it. */
static void l2_sector(struct survey *survey)
{
    struct lab *lab = survey->lab;
    lab_lay(lab, lab_hot_bytes(lab->rig));
    for (uint64_t bytes = sizeof(uint64_t); bytes <= lab->site.line_bytes; bytes *= 2)
        add_outcome(survey, bytes,
                    lab_run(lab, ACTIONS({ACT_WRITE, .write_bytes = bytes}), LAB_PROBE_HOPS));
}

static void l1_capacity(struct survey *survey)
{
    struct site *site = &survey->lab->site;
    for (int carveout_pct = 0; carveout_pct <= 100; carveout_pct += 25) {
        struct sounding *sounding = add(survey, 0);
        sounding->x_bytes = NAN;
        sounding->carveout_pct = carveout_pct;
        find_capacity(sounding, site, (struct point_spec){MODE_ca, .carveout_pct = carveout_pct},
                      2 * KIB, site->rig->device->info.near_cache_bytes * 5 / 4);
    }
}

static void vary_size(struct survey *survey, enum stream_order order)
{
    struct lab *lab = survey->lab;
    for (uint64_t part = 4; part <= 44; part++) {
        struct region region = lab_lay(lab, rig_l2_bytes(lab->rig) / 32 * part);
        struct action read = {ACT_STREAM, .step = {region, MODE_cg, order, .repeats = 2}};
        add_outcome(survey, region.bytes, lab_run(lab, ACTIONS(read), LAB_PROBE_HOPS));
    }
}

static void l2_usable_same(struct survey *survey)
{
    vary_size(survey, ORDER_SAME);
}

static void l2_usable_own(struct survey *survey)
{
    vary_size(survey, ORDER_SPLIT);
}

/* An odd number of lines, so that the nodes fall on all of L2's slices. */
static void add_spread(struct survey *survey, struct site *site, const char *series,
                       uint64_t x_bytes, uint64_t span_bytes)
{
    uint64_t stride_bytes = (span_bytes / SPREAD_NODES / site->line_bytes | 1) * site->line_bytes;
    struct sounding *sounding = add(survey, x_bytes);
    sounding->series = series;
    site_reshape(site, stride_bytes, PATTERN_RANDOM);
    add_point(sounding, site, &(struct point_spec){MODE_cg, .precision_pct = 0.4},
              SPREAD_NODES * stride_bytes);
}

static void translation_reach(struct survey *survey)
{
    struct rig *rig = survey->lab->rig;
    uint64_t most_bytes = device_room(rig->device, (struct memory){0}) / 8 * 7;
    uint64_t slack_bytes = SPREAD_NODES * survey->lab->site.line_bytes;
    struct site site;
    bool more = site_open(&site, rig, (struct memory){0}, rig->device->info.line_bytes,
                          PATTERN_RANDOM, most_bytes + slack_bytes);
    for (uint64_t bytes = 8 * slack_bytes; more; bytes *= 2) {
        uint64_t span_bytes = units_least(bytes, most_bytes);
        add_spread(survey, &site, "spread", span_bytes, span_bytes);
        add_spread(survey, &site, "control", span_bytes, 0);
        more = bytes < most_bytes;
    }
    site_close(&site);
}

const struct property geometry_properties[GEOMETRY_PROPERTIES] = {
    {"l1-line", "L1 line", l1_line, soundings_line},
    {"l1-sector", "L1 sector, which a miss fetches", l1_sector, soundings_period},
    {"l1-capacity", "L1 capacity", l1_capacity, soundings_capacity},
    {"l2-line", "L2 line", l2_line, soundings_line},
    {"l2-sector", "L2 sector", l2_sector, soundings_first_hit},
    {"l2-fetch", "what an L2 miss fetches", l2_fetch, soundings_period},
    {"l2-usable-same", "usable L2 if all SMs read the same data", l2_usable_same,
     soundings_last_hit},
    {"l2-usable-own", "usable L2 if each SM reads its own", l2_usable_own, soundings_last_hit},
    {"translation-reach", "reach of address translation", translation_reach, soundings_reach},
};

uint64_t geometry_largest_bytes(const struct rig *rig)
{
    return 8 * rig_l2_bytes(rig);
}

bool geometry_measure(struct survey *survey, const struct property *property, double *bytes)
{
    struct site *site = &survey->lab->site;
    survey->count = 0;
    site_reshape(site, site->line_bytes, PATTERN_RANDOM);
    property->sound(survey);
    *bytes = soundings_judge(survey->soundings, survey->count, property->dimension);
    return fault_free();
}
