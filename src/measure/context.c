#include "context.h"

#include "base/error.h"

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
static bool settle_clock(struct rig *rig)
{
    const struct chase_step spin = rig_spin(rig);
    double steady_ns = 0;
    for (double spent_ns = 0; spent_ns < 1e9 && !rig->clock_settled;) {
        struct chase_timing timing;
        if (!device_chase(rig->device, &spin, &timing))
            return false;
        rig->l1_cycles = fmin(rig->l1_cycles, timing.batch_ticks[0] / (double)spin.batch_hops);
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
    *rig = (struct rig){device,
                        -1,
                        seed,
                        NAN,
                        .clock_settled = device->info.is_cpu,
                        .l1_cycles = NAN,
                        .spin_order = {0, 1}};
    if (device->info.is_cpu)
        return true;
    if (!choose_sm(rig, sm))
        return false;
    rig->filler = device_alloc(device, (struct memory){0}, FILLER_CAPACITIES * rig_l2_bytes(rig));
    rig->spin_chain =
        (struct chain){device->info.line_bytes, .nodes = 2, .slots = 2, .order = rig->spin_order};
    return device_place(device, &(struct place_step){&rig->spin_chain, rig->filler, .copies = 1}) &&
           settle_clock(rig);
}

struct chase_step rig_spin(const struct rig *rig)
{
    return (struct chase_step){&rig->spin_chain, rig->filler,  .mode = MODE_ca,      .sm = rig->sm,
                               .warm_hops = 32,  .batches = 1, .batch_hops = 1 << 14};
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

bool rig_evict(struct rig *rig, struct eviction eviction)
{
    struct region read = rig_other(rig, eviction.bytes);
    uint64_t written_bytes = (uint64_t)(eviction.write_share * (double)read.bytes) / 16 * 16;
    read.bytes -= written_bytes;
    struct stream_step loads = {read, eviction.mode, .lane.stream = EVICT_STREAM};
    struct stream_step stores = {
        {read.buffer, read.bytes, written_bytes}, eviction.store_mode, .lane = loads.lane};
    return (read.bytes == 0 || device_stream(rig->device, &loads, NULL)) &&
           (written_bytes == 0 || device_stream(rig->device, &stores, NULL));
}

void rig_count(struct rig *rig, bool disturbed)
{
    *(disturbed ? &rig->disturbed_count : &rig->clean_count) += 1;
    rig->guard.causes |= disturbed ? rig->guard.cause : 0;
}

bool rig_has_mode(const struct rig *rig, enum mode mode)
{
    return rig->device->info.code_capability >= mode_infos[mode].least_capability;
}

uint64_t rig_l2_bytes(const struct rig *rig)
{
    return rig->device->info.cache_bytes[1];
}
