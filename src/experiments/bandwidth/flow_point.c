#include "flow_point.h"

#include "analysis/stopping.h"
#include "base/error.h"
#include "base/units.h"

#include <math.h>

/* Each launch is a value. Outside traffic is watched for between attempts, so a lone burst that
 * goes unseen reaches at most half of a point's values, and its interval then covers the error. */
enum { LAUNCHES = 2, FEWEST_VALUES = 2 * LAUNCHES };
#define LEAST_WARM_NS 60e3
#define LEAST_TIMED_NS 200e3
#define MOST_NS 40e6
/* A pass warms up with this many times L2's size, since L2 at first takes writes faster than DRAM
 * can. */
#define WARM_CAPACITIES 6
#define LEAST_HOPS 16 /* of a chain in one sample */

bool flow_bench_open(struct flow_bench *bench, struct measure_context *context, uint64_t bytes,
                     double precision_pct)
{
    *bench = (struct flow_bench){context, device_alloc(context->device, (struct memory){0}, bytes),
                                 .precision_pct = precision_pct};
    struct stream_step fill = {{bench->buffer, 0, bytes}, .mode = MODE_st};
    struct stream_step read = {{context->filler, 0, context->filler->bytes}, .mode = MODE_cg};
    bool ok = device_stream(context->device, &fill, NULL);
    for (int i = 0; ok && i < FEWEST_VALUES; i++) {
        double elapsed_ns = 0;
        ok = device_stream(context->device, &read, &elapsed_ns);
        bench->dram_gb_s = fmax(bench->dram_gb_s, (double)read.region.bytes / elapsed_ns);
    }
    return ok;
}

/* Every kind of GPU memory moves data on both edges of the clock that the driver states. */
double flow_rated_gb_s(const struct device_info *info)
{
    double gb_s = 2 * info->memory_clock_mhz / 1e3 * info->memory_bus_bits / 8;
    return gb_s > 0 ? gb_s : NAN;
}

struct flow_step flow_pass(enum traffic_kind kind, uint64_t ws_bytes)
{
    return (struct flow_step){(enum flow_kind)kind, .region.bytes = ws_bytes, .sm = FLOW_EVERY_SM,
                              .chains = FLOW_MAX_WARPS, .hop_bytes = FLOW_MOST_HOP_BYTES};
}

/* Warps get the shortest hops that reach `in_flight_bytes`, since a warp has less in flight while
 * it waits for the end of a long hop. Bulk copies get a few long stages, as a real pipeline has.
 * That waits for its stages in order, and so needs more in flight than independent copies would. */
struct flow_step flow_chains(enum flow_kind kind, uint64_t ws_bytes, uint64_t in_flight_bytes,
                             int sm)
{
    struct flow_step step = {kind, .region.bytes = ws_bytes, .sm = sm,
                             .hop_bytes = FLOW_LEAST_HOP_BYTES};
    if (kind == FLOW_BULK) {
        step.chains = FLOW_BULK_STAGES;
        step.hop_bytes = in_flight_bytes / FLOW_BULK_STAGES / GPU_LINE_BYTES * GPU_LINE_BYTES;
        return step;
    }
    while (in_flight_bytes / step.hop_bytes > FLOW_MAX_WARPS)
        step.hop_bytes *= 2;
    step.chains = (int)(in_flight_bytes / step.hop_bytes);
    return step;
}

uint64_t flow_in_flight_bytes(const struct flow_step *step)
{
    return (uint64_t)step->chains * step->hop_bytes;
}

/* No two chains may have a line in flight at once: on Hopper, SMs that ask for the same lines get
 * up to three times the bandwidth of L2. */
uint64_t flow_most_in_flight_bytes(struct device *device, enum flow_kind kind, uint64_t ws_bytes,
                                   int sm)
{
    uint64_t sms = sm == FLOW_EVERY_SM ? (uint64_t)device->info.sm_count : 1;
    uint64_t most_bytes = min_u64((uint64_t)FLOW_MAX_WARPS * FLOW_MOST_HOP_BYTES, ws_bytes / sms);
    if (kind != FLOW_LOADS) /* the kernel's own variables need some shared memory too */
        most_bytes =
            min_u64(most_bytes, device_room(device, (struct memory){.kind = MEMORY_SHARED}) -
                                    FLOW_MOST_HOP_BYTES);
    return max_u64(most_bytes, FLOW_LEAST_HOP_BYTES);
}

/* A pass is timed over at least the whole set. */
static void choose_times(const struct flow_bench *bench, struct flow_step *step)
{
    const struct device_info *info = &bench->context->device->info;
    bool is_pass = step->kind < FLOW_LOADS;
    uint64_t warm_bytes = is_pass ? WARM_CAPACITIES * context_l2_bytes(bench->context) : 0;
    uint64_t timed_bytes = LEAST_HOPS * flow_in_flight_bytes(step) * (uint64_t)info->sm_count;
    if (is_pass)
        timed_bytes = max_u64(timed_bytes, step->region.bytes);
    step->warm_ns =
        (uint64_t)fmin(fmax((double)warm_bytes / bench->dram_gb_s, LEAST_WARM_NS), MOST_NS);
    step->timed_ns =
        (uint64_t)fmin(fmax((double)timed_bytes / bench->dram_gb_s, LEAST_TIMED_NS), MOST_NS);
}

/* Chains with little in flight touch only a part of the set in one launch, and so cannot warm or
 * evict it themselves. A set that fits L2 is therefore first read by every SM, and before each
 * launch on a larger one L2 is flushed. */
static bool prepare(struct measure_context *context, const struct flow_step *step, int launch)
{
    if (step->kind < FLOW_LOADS)
        return true;
    if (step->region.bytes > context_l2_bytes(context))
        return context_flush(context);
    return launch > 0 ||
           device_stream(context->device,
                         &(struct stream_step){step->region, MODE_cg, .order = ORDER_SAME}, NULL);
}

static bool attempt(struct measure_context *context, const struct flow_step *step,
                    struct flow_timing timings[LAUNCHES])
{
    struct device *device = context->device;
    guard_begin_unwatched(context);
    for (int i = 0; i < LAUNCHES && !device->disturbed; i++)
        if (!prepare(context, step, i) || !device_flow(device, step, &timings[i]))
            return false;
    device->disturbed |= device->ran_apart;
    return guard_end(context);
}

bool flow_point_measure(const struct flow_bench *bench, struct flow_step step,
                        struct flow_point *point)
{
    struct sampling_state sampling = {.fewest_values = FEWEST_VALUES};
    struct stats clocks_mhz = {0};
    double slowest_mhz = NAN, fastest_mhz = NAN;
    enum stop stop = STOP_NOT_YET;
    step.region.buffer = bench->buffer;
    choose_times(bench, &step);
    while (stop == STOP_NOT_YET && error_none()) {
        struct flow_timing timings[LAUNCHES] = {0};
        bool is_clean = attempt(bench->context, &step, timings);
        *(is_clean ? &sampling.clean_tries : &sampling.disturbed_tries) += 1;
        for (int i = 0; is_clean && i < LAUNCHES; i++) {
            stats_add(&sampling.values, timings[i].gb_s);
            stats_add(&clocks_mhz, timings[i].clock_mhz);
            slowest_mhz = fmin(slowest_mhz, timings[i].clock_mhz);
            fastest_mhz = fmax(fastest_mhz, timings[i].clock_mhz);
            sampling.spent_ns += (double)(step.warm_ns + step.timed_ns);
        }
        stop = stopping_rule(&sampling, bench->precision_pct, MEASURE_ATTEMPTS);
    }
    *point = (struct flow_point){
        .step = step,
        .gb_s = sampling.values.count ? sampling.values.mean : NAN,
        .ci95_pct = stopping_ci95_pct(&sampling),
        .clock_mhz = clocks_mhz.count ? clocks_mhz.mean : NAN,
        .status = stop == STOP_DISTURBED                        ? POINT_DISTURBED
                  : point_has_drifted(slowest_mhz, fastest_mhz) ? POINT_DRIFTED
                  : stop == STOP_BOUND                          ? POINT_NOISY
                                                                : POINT_OK,
        .samples = sampling.values.count,
    };
    context_count(bench->context, stop == STOP_DISTURBED);
    return error_none();
}
