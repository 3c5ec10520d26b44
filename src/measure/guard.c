#include "guard.h"

#include "base/error.h"
#include "base/units.h"
#include "context.h"
#include "device/memory_kinds.h"

#include <math.h>

/* On an H100, a quiet round loses under a tenth of the canaries. Beside a copy over PCIe, some
 * round of every quarter millisecond loses over half. */
#define ALARM_SHARE 0.2
#define HEAVY_SHARE 0.5  /* of an average pass: ten times what PCIe can bring */
#define ROUND_MISSES 160 /* the most that one thread makes during a round */
#define SET_LINES 64     /* a miss evicts from one set: 16 ways, with a margin for partitions */

#define MOST_WAIT_NS 2e9
#define LOOK_AHEAD_NS 20e6
#define WARY_NS 100e6

void guard_begin(struct rig *rig)
{
    rig->device->disturbed = rig->device->ran_apart = false;
    rig->guard.outside = OUTSIDE_NONE;
    rig->guard.is_watched = false;
    rig->guard.cause = 0;
}

/* The share of the canaries that the chase itself could evict in a round. Misses that lie close
 * together can all fall on them, and so can lines that are evict-first too. */
static double own_share(const struct rig *rig, const struct chase_step *step)
{
    const struct chain *chain = step->chain;
    uint64_t line_bytes = rig->device->info.line_bytes;
    uint64_t lines = chain->nodes * units_least(chain->stride_bytes, line_bytes) / line_bytes;
    double l2_lines = (double)rig_l2_bytes(rig) / (double)line_bytes;
    if (step->traffic || (mode_infos[step->mode].traits & RANKS_L2))
        return INFINITY;
    if (step->wide_hops + step->warm_hops >= chain->nodes && (double)lines <= l2_lines / 8 &&
        step->lane.window.region.bytes == 0)
        return 0;
    if (chain->pattern != PATTERN_RANDOM)
        return INFINITY;
    return ROUND_MISSES * fmax(SET_LINES / l2_lines, 2 / (double)lines);
}

static void note_canaries(struct guard *guard, const struct chase_timing *timing, double alarm)
{
    const struct canaries *canaries = &timing->canaries;
    if (isnan(canaries->worst_share)) /* no SM was free to watch */
        return;
    guard->is_watched = true;
    if (canaries->worst_share <= alarm) {
        guard->quiet_ns += timing->timed.ns;
        guard->waited_ns = fmax(guard->waited_ns - timing->timed.ns, 0);
        return;
    }
    guard->has_seen_outside = true;
    guard->quiet_ns = 0;
    if (guard->outside != OUTSIDE_HEAVY)
        guard->outside = canaries->mean_share > HEAVY_SHARE ? OUTSIDE_HEAVY : OUTSIDE_LIGHT;
}

static bool is_reachable(const struct rig *rig, const struct chase_step *step)
{
    return !rig->device->info.is_cpu && !memory_infos[step->buffer->memory.kind].is_fixed;
}

bool guard_chase(struct rig *rig, struct chase_step *step, struct chase_timing *timing)
{
    if (!fault_free()) /* the step may lack its chain */
        return device_chase(rig->device, step, timing);
    double alarm = ALARM_SHARE + 2 * own_share(rig, step);
    step->has_canaries = is_reachable(rig, step) && alarm < 0.7;
    rig->guard.is_watched |= !is_reachable(rig, step);
    bool ok = device_chase(rig->device, step, timing);
    if (ok && step->has_canaries && !rig->device->disturbed)
        note_canaries(&rig->guard, timing, alarm);
    if (step->traffic && rig->device->ran_apart)
        rig->guard.cause = DISTURBED_WITHOUT_TRAFFIC;
    step->has_canaries = false;
    return ok;
}

/* Watches beside a chase that stays in L1. Returns how long that took. The flush leaves L2 full of
 * ordinary lines: outside traffic would otherwise mostly replace its own earlier ones. */
static double watch_idle(struct rig *rig)
{
    struct chase_step spin = rig_spin(rig);
    struct chase_timing timing;
    rig_flush(rig);
    guard_chase(rig, &spin, &timing);
    return timing.warm.ns + timing.timed.ns;
}

enum outside_traffic guard_outside(struct rig *rig)
{
    if (!rig->guard.is_watched && !rig->device->disturbed && !rig->device->info.is_cpu)
        for (int attempt = 0; attempt < 3 && !rig->guard.is_watched; attempt++)
            watch_idle(rig);
    if (!rig->guard.is_watched && !rig->device->disturbed && !rig->device->info.is_cpu)
        rig->guard.blind_count++;
    rig->guard.is_watched = true;
    return rig->guard.outside;
}

void guard_excuse(struct rig *rig)
{
    rig->guard.outside = OUTSIDE_NONE;
}

static void wait_for_quiet(struct rig *rig)
{
    struct guard *guard = &rig->guard;
    for (int quiet = 0; quiet < 2 && guard->waited_ns < MOST_WAIT_NS && fault_free();) {
        guard_begin(rig);
        double spent_ns = watch_idle(rig);
        guard->waited_ns += spent_ns;
        quiet = guard->outside == OUTSIDE_NONE ? quiet + 1 : 0;
    }
}

bool guard_end(struct rig *rig)
{
    struct guard *guard = &rig->guard;
    bool has_outside = guard_outside(rig) != OUTSIDE_NONE;
    if (rig->device->disturbed && (!guard->cause || guard->cause == DISTURBED_WITHOUT_TRAFFIC)) {
        guard->cause = DISTURBED_BY_TURNS;
    } else if (has_outside && !guard->cause) {
        wait_for_quiet(rig);
        guard->cause = DISTURBED_BY_OUTSIDE_TRAFFIC;
    }
    rig->device->disturbed = guard->cause != 0;
    return !rig->device->disturbed;
}

bool guard_expects_bursts(struct rig *rig)
{
    struct guard *guard = &rig->guard;
    if (rig->device->info.is_cpu)
        return false;
    if (!guard->has_seen_outside && !guard->has_looked_ahead && guard->quiet_ns < LOOK_AHEAD_NS) {
        for (double ns = guard->quiet_ns; ns < LOOK_AHEAD_NS && fault_free();) {
            guard_begin(rig);
            ns += watch_idle(rig);
        }
        guard->has_looked_ahead = true;
    }
    return guard->has_seen_outside && guard->quiet_ns < WARY_NS;
}
