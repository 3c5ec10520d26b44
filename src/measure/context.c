#include "context.h"

#include "base/error.h"

#include <math.h>

enum { FILLER_CAPACITIES = 3, EVICT_STREAM = 1 };

static bool choose_sm(struct measure_context *context, int sm)
{
    const struct device *device = context->device;
    context->sm = sm < 0 ? device->sms[0] : sm;
    for (int i = 0; i < device->info.sm_count; i++)
        if (device->sms[i] == context->sm)
            return true;
    return failure(STATUS_DEVICE, "%s has no SM %d; its %d SMs have ids from %d to %d",
                   device->info.name, sm, device->info.sm_count, device->sms[0],
                   device->sms[device->info.sm_count - 1]);
}

/* An idle GPU starts at a fraction of its clock, so this keeps it busy until the clock is steady.
 * At the peak clock, two equal readings are enough. Below it, the clock must hold for 0.1 s, since
 * a slow ramp would look like a limit at first. */
static bool settle_clock(struct measure_context *context)
{
    const struct chase_step spin = context_spin(context);
    double steady_ns = 0;
    for (double spent_ns = 0; spent_ns < 1e9 && !context->clock_settled;) {
        struct chase_timing timing;
        if (!device_chase(context->device, &spin, &timing))
            return false;
        context->l1_cycles =
            fmin(context->l1_cycles, timing.batch_ticks[0] / (double)spin.batch_hops);
        double mhz = 1e3 * timing.timed.cycles / timing.timed.ns;
        bool steady = fabs(mhz / context->clock_mhz - 1) < 0.005;
        context->clock_mhz = steady ? context->clock_mhz : mhz;
        steady_ns = steady ? steady_ns + timing.timed.ns : 0;
        spent_ns += timing.timed.ns;
        context->clock_settled =
            steady_ns > (mhz > 0.99 * context->device->info.peak_mhz ? 0 : 1e8);
    }
    return true;
}

bool context_open(struct measure_context *context, struct device *device, int sm, uint64_t seed)
{
    *context =
        (struct measure_context){device,
                                 -1,
                                 seed,
                                 NAN,
                                 .clock_settled = !(device->info.abilities & CAN_COUNT_CYCLES),
                                 .l1_cycles = NAN,
                                 .spin_order = {0, 1}};
    if (!context_can(context, CAN_RUN_KERNELS))
        return true;
    if (!choose_sm(context, sm))
        return false;
    context->filler =
        device_alloc(device, (struct memory){0}, FILLER_CAPACITIES * context_l2_bytes(context));
    context->spin_chain = (struct chain){device->info.line_bytes, .nodes = 2, .slots = 2,
                                         .order = context->spin_order};
    return device_place(device,
                        &(struct place_step){&context->spin_chain, context->filler, .copies = 1}) &&
           settle_clock(context);
}

struct chase_step context_spin(const struct measure_context *context)
{
    return (struct chase_step){&context->spin_chain, context->filler, .mode = MODE_ca,
                               .sm = context->sm,    .warm_hops = 32, .batches = 1,
                               .batch_hops = 1 << 14};
}

bool context_flush(struct measure_context *context)
{
    if (!context_can(context, CAN_RUN_KERNELS))
        return error_none();
    struct stream_step step = {{context->filler, 0, context->filler->bytes}, .mode = MODE_cg};
    return device_unpin(context->device) && device_stream(context->device, &step, NULL);
}

struct region context_other(struct measure_context *context, uint64_t bytes)
{
    if (!context->other || context->other->bytes < bytes)
        context->other = device_alloc(context->device, (struct memory){0}, bytes);
    return (struct region){context->other, 0, bytes};
}

bool context_evict(struct measure_context *context, struct eviction eviction)
{
    struct region read = context_other(context, eviction.bytes);
    uint64_t written_bytes = (uint64_t)(eviction.write_share * (double)read.bytes) / 16 * 16;
    read.bytes -= written_bytes;
    struct stream_step loads = {read, eviction.mode, .lane.stream = EVICT_STREAM};
    struct stream_step stores = {
        {read.buffer, read.bytes, written_bytes}, eviction.store_mode, .lane = loads.lane};
    return (read.bytes == 0 || device_stream(context->device, &loads, NULL)) &&
           (written_bytes == 0 || device_stream(context->device, &stores, NULL));
}

void context_count(struct measure_context *context, bool disturbed)
{
    *(disturbed ? &context->disturbed_count : &context->clean_count) += 1;
    context->guard.causes |= disturbed ? context->guard.cause : 0;
}

bool context_can(const struct measure_context *context, enum ability ability)
{
    return context->device->info.abilities & ability;
}

bool context_has_mode(const struct measure_context *context, enum mode mode)
{
    return context->device->info.code_capability >= mode_infos[mode].least_capability;
}

uint64_t context_l2_bytes(const struct measure_context *context)
{
    return context->device->info.cache_bytes[1];
}
