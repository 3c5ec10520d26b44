#include "l2chase/rig.h"

#include "l2chase/fault.h"

#include <math.h>

enum { FILLER_CAPACITIES = 3, EVICT_STREAM = 1 };

static bool choose_sm(struct rig *rig, int sm)
{
    const struct device *device = rig->device;
    rig->sm = sm < 0 ? device->sms[0] : sm;
    for (int i = 0; i < device->info.sm_count; i++)
        if (device->sms[i] == rig->sm)
            return true;
    return failure(EXIT_DEVICE, "%s has no SM %d; its %d SMs have ids from %d to %d",
                   device->info.name, sm, device->info.sm_count, device->sms[0],
                   device->sms[device->info.sm_count - 1]);
}

/* An idle GPU starts at a fraction of its clock. At its peak the clock has nowhere left to go;
 * below it, only time tells a slow ramp from a limit. */
static bool settle_clock(struct rig *rig, const struct chain *chain)
{
    const struct chase_step spin = {chain,         rig->filler,  .mode = MODE_ca,
                                    .sm = rig->sm, .batches = 1, .batch_hops = 1 << 14};
    double steady_ns = 0;
    for (double spent_ns = 0; spent_ns < 1e9 && !rig->clock_settled;) {
        struct chase_timing timing;
        if (!device_chase(rig->device, &spin, &timing))
            return false;
        double mhz = 1e3 * timing.timed.cycles / timing.timed.ns;
        bool steady = fabs(mhz / rig->clock_mhz - 1) < 0.005;
        rig->clock_mhz = steady ? rig->clock_mhz : mhz;
        steady_ns = steady ? steady_ns + timing.timed.ns : 0;
        spent_ns += timing.timed.ns;
        rig->clock_settled = steady_ns > (mhz > 0.99 * rig->device->info.peak_mhz ? 0 : 1e8);
    }
    return true;
}

bool rig_open(struct rig *rig, struct device *device, int sm, uint64_t seed)
{
    *rig = (struct rig){device, -1, seed, NAN, .clock_settled = device->info.is_cpu};
    if (device->info.is_cpu)
        return true;
    if (!choose_sm(rig, sm))
        return false;
    rig->filler = device_alloc(device, (struct memory){0}, FILLER_CAPACITIES * rig_l2_bytes(rig));
    struct chain chain = {.stride_bytes = device->info.line_bytes};
    bool ok = chain_resize(&chain, 2) &&
              device_place(device, &(struct place_step){&chain, rig->filler, .copies = 1}) &&
              settle_clock(rig, &chain);
    chain_free(&chain);
    return ok;
}

bool rig_flush(struct rig *rig)
{
    if (rig->device->info.is_cpu)
        return fault_free();
    struct stream_step step = {{rig->filler, 0, rig->filler->bytes}, .mode = MODE_cg};
    return device_unpin(rig->device) && device_stream(rig->device, &step, NULL);
}

struct region rig_other(struct rig *rig, uint64_t bytes)
{
    if (!rig->other || rig->other->bytes < bytes)
        rig->other = device_alloc(rig->device, (struct memory){0}, bytes);
    return (struct region){rig->other, 0, bytes};
}

bool rig_evict(struct rig *rig, uint64_t bytes, enum mode mode)
{
    struct stream_step step = {rig_other(rig, bytes), mode, .lane.stream = EVICT_STREAM};
    return device_stream(rig->device, &step, NULL);
}

void rig_count(struct rig *rig, bool disturbed)
{
    *(disturbed ? &rig->disturbed_count : &rig->clean_count) += 1;
}

bool rig_has_mode(const struct rig *rig, enum mode mode)
{
    return rig->device->info.capability >= mode_infos[mode].least_capability;
}

uint64_t rig_l2_bytes(const struct rig *rig)
{
    return rig->device->info.cache_bytes[1];
}
