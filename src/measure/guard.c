#include "guard.h"

#include "base/error.h"
#include "base/units.h"
#include "context.h"
#include "device/memory_kinds.h"

#include <math.h>

/* On an H100 or H200, a quiet round loses a few of the canaries at most. Beside a copy over PCIe,
 * some round of every quarter millisecond loses over half. */
#define ALARM_SHARE 0.25
/* A chase that needs a higher alarm is watched afterwards instead. */
#define MOST_ALARM_SHARE 0.75
/* Of the canaries, lost in an average pass. It is ten times what PCIe traffic can evict. */
#define HEAVY_SHARE 0.5
#define ROUND_NS 30e3
#define ROUND_MISSES 160 /* the most that one thread makes during a round */
#define SET_LINES 64     /* a miss evicts from one set: 16 ways, with a margin for partitions */

#define MOST_WAIT_NS 2e9
#define LOOK_AHEAD_NS 20e6
#define WARY_NS 100e6
#define MOST_CALM_WAIT_NS (3 * WARY_NS)

void guard_begin(struct measure_context *context)
{
    context->device->disturbed = context->device->ran_apart = false;
    context->guard.outside = OUTSIDE_NONE;
    context->guard.is_watched = false;
    context->guard.cause = 0;
}

/* The share of the canaries that the chase itself could evict in a round; INFINITY if it could
 * evict them all. That is so if its misses are at neighbouring addresses, which can all map to the
 * canaries' sets, or if its own lines are evict-first too. */
static double own_share(const struct measure_context *context, const struct chase_step *step)
{
    const struct chain *chain = step->chain;
    uint64_t line_bytes = context->device->info.line_bytes;
    uint64_t lines = chain->nodes * min_u64(chain->stride_bytes, line_bytes) / line_bytes;
    double l2_lines = (double)context_l2_bytes(context) / (double)line_bytes;
    if (step->traffic || (mode_infos[step->mode].traits & RANKS_L2))
        return INFINITY;
    if (step->wide_hops + step->warm_hops >= chain->nodes && (double)lines <= l2_lines / 8 &&
        step->lane.window.region.bytes == 0)
        return 0;
    if (chain->pattern != PATTERN_RANDOM)
        return INFINITY;
    return ROUND_MISSES * fmax(SET_LINES / l2_lines, 2 / (double)lines);
}

static double alarm_share(const struct measure_context *context, const struct chase_step *step)
{
    return ALARM_SHARE + 2 * own_share(context, step);
}

/* A trace stores its times in neighbouring lines, and each new one can evict a canary. */
static double trace_share(const struct chase_step *step, const struct chase_timing *timing)
{
    double lines = (double)(step->trace_hops * sizeof *step->trace_cycles) / GPU_LINE_BYTES;
    return lines * fmin(ROUND_NS / timing->timed.ns, 1) / CANARY_LINES;
}

static void note_canaries(struct guard *guard, const struct chase_timing *timing, double alarm)
{
    const struct canaries *canaries = &timing->canaries;
    if (isnan(canaries->worst_share) || alarm >= MOST_ALARM_SHARE) /* NAN: no SM was free */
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

static bool is_reachable(const struct measure_context *context, const struct chase_step *step)
{
    return context_can(context, CAN_RUN_KERNELS) &&
           !memory_infos[step->buffer->memory.kind].is_fixed;
}

bool guard_chase(struct measure_context *context, struct chase_step *step,
                 struct chase_timing *timing)
{
    if (!error_none()) /* the step may lack its chain */
        return device_chase(context->device, step, timing);
    double alarm = alarm_share(context, step);
    step->has_canaries = is_reachable(context, step) && alarm < MOST_ALARM_SHARE;
    context->guard.is_watched |= !is_reachable(context, step);
    bool ok = device_chase(context->device, step, timing);
    if (ok && step->has_canaries && !context->device->disturbed)
        note_canaries(&context->guard, timing, alarm + 1.5 * trace_share(step, timing));
    if (step->traffic && context->device->ran_apart)
        context->guard.cause = DISTURBED_WITHOUT_TRAFFIC;
    step->has_canaries = false;
    return ok;
}

/* Watches the canaries beside a chase that stays in L1, and returns how long that took. It flushes
 * first, to fill L2 with ordinary lines. Otherwise outside traffic would mostly replace its own
 * earlier lines, and not the canaries. */
static double watch_idle(struct measure_context *context)
{
    struct chase_step spin = context_spin(context);
    struct chase_timing timing;
    context_flush(context);
    guard_chase(context, &spin, &timing);
    return timing.warm.ns + timing.timed.ns;
}

enum outside_traffic guard_outside(struct measure_context *context)
{
    if (!context->guard.is_watched && !context->device->disturbed &&
        context_can(context, CAN_RUN_KERNELS))
        for (int attempt = 0; attempt < 3 && !context->guard.is_watched; attempt++)
            watch_idle(context);
    if (!context->guard.is_watched && !context->device->disturbed &&
        context_can(context, CAN_RUN_KERNELS))
        context->guard.blind_count++;
    context->guard.is_watched = true;
    return context->guard.outside;
}

void guard_excuse(struct measure_context *context)
{
    context->guard.outside = OUTSIDE_NONE;
}

static void wait_for_quiet(struct measure_context *context)
{
    struct guard *guard = &context->guard;
    for (int quiet = 0; quiet < 2 && guard->waited_ns < MOST_WAIT_NS && error_none();) {
        guard_begin(context);
        double spent_ns = watch_idle(context);
        guard->waited_ns += spent_ns;
        quiet = guard->outside == OUTSIDE_NONE ? quiet + 1 : 0;
    }
}

bool guard_end(struct measure_context *context)
{
    struct guard *guard = &context->guard;
    bool has_outside = guard_outside(context) != OUTSIDE_NONE;
    if (context->device->disturbed &&
        (!guard->cause || guard->cause == DISTURBED_WITHOUT_TRAFFIC)) {
        guard->cause = DISTURBED_BY_TURNS;
    } else if (has_outside && !guard->cause) {
        wait_for_quiet(context);
        guard->cause = DISTURBED_BY_OUTSIDE_TRAFFIC;
    }
    context->device->disturbed = guard->cause != 0;
    return !context->device->disturbed;
}

bool guard_expects_bursts(struct measure_context *context)
{
    struct guard *guard = &context->guard;
    if (!context_can(context, CAN_RUN_KERNELS))
        return false;
    if (!guard->has_seen_outside && !guard->has_looked_ahead && guard->quiet_ns < LOOK_AHEAD_NS) {
        for (double ns = guard->quiet_ns; ns < LOOK_AHEAD_NS && error_none();) {
            guard_begin(context);
            ns += watch_idle(context);
        }
        guard->has_looked_ahead = true;
    }
    return guard->has_seen_outside && guard->quiet_ns < WARY_NS;
}

void guard_begin_unwatched(struct measure_context *context)
{
    struct guard *guard = &context->guard;
    while (guard_expects_bursts(context) && guard->calm_wait_ns < MOST_CALM_WAIT_NS &&
           error_none()) {
        guard_begin(context);
        guard->calm_wait_ns += watch_idle(context);
    }
    bool is_wary = guard_expects_bursts(context);
    guard_begin(context);
    if (is_wary)
        guard->cause = DISTURBED_BY_OUTSIDE_TRAFFIC;
    else
        guard->calm_wait_ns = 0;
}
