#include "prober.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/units.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* One read of L2's own size leaves written lines behind; see `l2chase explain flush`. */
enum { FLUSH_TIMES_L2 = 4, CONTROL_STRIPS = 128, TIMINGS = 15, SLOTS = 4096 };
#define MOST_FLUSH_BYTES (224 * MIB)
#define CONTROL_BYTES (2 * MIB)
#define PATIENCE_NS 5e6
#define LEAST_MARKS_KEPT 0.9
#define MOST_MARKS_MISTAKEN 0.05

static bool open_with(struct prober *prober, struct guest *guest, size_t arena_bytes,
                      uint64_t flush_bytes)
{
    const size_t calibration_bytes = 64 * KIB, signal_bytes = sizeof *prober->signals;
    void *shared = NULL;
    *prober = (struct prober){.guest = guest,
                              .borrowed_bytes = 2 * CONTROL_BYTES + flush_bytes,
                              .arena_bytes = max_u64(arena_bytes, calibration_bytes)};
    if (!guest_check_room(guest, prober->borrowed_bytes) ||
        !guest->ops->borrow(guest, prober->borrowed_bytes, &prober->borrowed) ||
        !guest->ops->share(guest, signal_bytes + prober->arena_bytes, &shared))
        return false;
    prober->controls = (struct guest_range){prober->borrowed + CONTROL_BYTES, CONTROL_BYTES, 1};
    prober->flush = (struct guest_range){prober->borrowed + 2 * CONTROL_BYTES, flush_bytes, 1};
    prober->signals = memset(shared, 0, signal_bytes);
    prober->arena = (char *)shared + signal_bytes;
    return true;
}

bool prober_open(struct prober *prober, struct guest *guest, size_t arena_bytes)
{
    return open_with(prober, guest, arena_bytes,
                     min_u64(FLUSH_TIMES_L2 * guest->info.cache_bytes[1], MOST_FLUSH_BYTES));
}

bool prober_open_small(struct prober *prober, struct guest *guest)
{
    return open_with(prober, guest, 0, 0);
}

void prober_close(struct prober *prober)
{
    if (prober->borrowed)
        prober->guest->ops->give_back(prober->guest, prober->borrowed);
    if (prober->signals)
        prober->guest->ops->unshare(prober->guest, prober->signals);
    *prober = (struct prober){0};
}

bool prober_wait(struct prober *prober)
{
    return prober->guest->ops->wait_for_stream(prober->guest) && error_none();
}

void *prober_take(struct prober *prober, size_t count, size_t size)
{
    size_t bytes = (count * size + 15) / 16 * 16;
    if (bytes > prober->arena_bytes - prober->used_bytes)
        return NULL;
    prober->used_bytes += bytes;
    return memset(prober->arena + prober->used_bytes - bytes, 0, bytes);
}

void prober_empty_arena(struct prober *prober)
{
    prober->used_bytes = 0;
}

static void put(struct prober *prober, struct probe_job job)
{
    job.signals = job.ranges[0].address == prober->flush.address ? NULL : prober->signals;
    if (!error_none())
        return;
    if (prober->sink.put)
        prober->sink.put(prober->sink.user, &job);
    else
        prober->guest->ops->queue_probe(prober->guest, &job);
}

static void put_ranges(struct prober *prober, enum probe_op op, const struct guest_range *ranges,
                       size_t count)
{
    struct probe_job job = {.op = op};
    for (size_t i = 0; i < count; i++) {
        uint64_t from = ranges[i].address / 16 * 16;
        job.ranges[job.count].address = from;
        job.ranges[job.count++].bytes = ranges[i].address + ranges[i].bytes - from;
        if (job.count == PROBE_MOST_RANGES || i + 1 == count) {
            put(prober, job);
            job.count = 0;
        }
    }
}

void prober_flush(struct prober *prober)
{
    put_ranges(prober, PROBE_LOAD, &prober->flush, 1);
}

void prober_soil(struct prober *prober)
{
    put_ranges(prober, PROBE_FILL, &prober->flush, 1);
}

void prober_load(struct prober *prober, const struct guest_range *ranges, size_t count)
{
    put_ranges(prober, PROBE_LOAD, ranges, count);
}

void prober_discard(struct prober *prober, struct guest_range own)
{
    put_ranges(prober, PROBE_DISCARD, &own, 1);
}

void prober_run_strips(struct prober *prober, enum probe_op op, struct strip *strips, size_t count)
{
    if (count > 0)
        put(prober, (struct probe_job){.op = op, .count = (uint32_t)count, .strips = strips});
}

void prober_run_empty(struct prober *prober)
{
    put(prober, (struct probe_job){.op = PROBE_EMPTY});
}

static uint64_t *slot_of(const struct prober *prober)
{
    return (uint64_t *)(uintptr_t)prober->borrowed + prober->stamps % SLOTS;
}

void prober_begin_stamp(struct prober *prober, double patience_ns)
{
    prober->stamps++;
    put(prober, (struct probe_job){.op = PROBE_OPEN,
                                   .ticket = patience_ns > 0 ? ++prober->tickets : 0,
                                   .patience_ns = (uint32_t)patience_ns,
                                   .slot = slot_of(prober)});
}

void prober_end_stamp(struct prober *prober, struct probe_stamp *stamp)
{
    put(prober, (struct probe_job){.op = PROBE_CLOSE, .stamp = stamp, .slot = slot_of(prober)});
    prober_open_gates(prober);
}

void prober_open_gates(struct prober *prober)
{
    __atomic_store_n(&prober->signals->released, prober->tickets, __ATOMIC_RELEASE);
}

void prober_cancel(struct prober *prober, bool is_cancelled)
{
    for (size_t i = 0; i < PROBE_CANCEL_LINES; i++)
        __atomic_store_n(&prober->signals->cancels[i].is_set, is_cancelled, __ATOMIC_RELEASE);
}

bool prober_is_stamped(const struct probe_stamp *stamp)
{
    return __atomic_load_n(&stamp->close_ns, __ATOMIC_ACQUIRE) != 0;
}

double prober_stamp_ns(const struct probe_stamp *stamp)
{
    return prober_is_stamped(stamp) && stamp->open_ns ? (double)(stamp->close_ns - stamp->open_ns)
                                                      : NAN;
}

static struct strip *take_controls(struct prober *prober)
{
    struct strip *strips = prober_take(prober, CONTROL_STRIPS, sizeof *strips);
    strips_spread(prober->controls.address, prober->controls.bytes, (uint32_t)prober->used_bytes,
                  strips, CONTROL_STRIPS);
    return strips;
}

static struct strip *time_controls(struct prober *prober, bool is_loaded, bool is_marked)
{
    struct strip *strips = take_controls(prober);
    prober_flush(prober);
    if (is_marked)
        prober_run_strips(prober, PROBE_MARK, strips, CONTROL_STRIPS);
    if (is_loaded)
        prober_load(prober, &prober->controls, 1);
    if (is_marked)
        prober_flush(prober);
    prober_run_strips(prober, is_marked ? PROBE_TIME_AND_UNMARK : PROBE_TIME, strips,
                      CONTROL_STRIPS);
    return strips;
}

static double share_of(const struct prober *prober, const struct strip *controls)
{
    struct strip_tally tally = {0};
    strips_tally(&prober->classifier, controls, CONTROL_STRIPS, &tally);
    return strips_share(&prober->classifier, tally);
}

/* The evicted lines have just been read, so this checks the flush too. */
static bool fit_controls(struct prober *prober)
{
    bool can_mark =
        !prober->guest->info.no_persistence && prober->guest->info.code_capability >= 80;
    const struct strip *kept = time_controls(prober, true, false);
    const struct strip *evicted = time_controls(prober, false, false);
    const struct strip *touched = can_mark ? time_controls(prober, true, true) : NULL;
    const struct strip *untouched = can_mark ? time_controls(prober, false, true) : NULL;
    if (!prober_wait(prober))
        return false;
    if (!delay_classifier_fit(kept, evicted, CONTROL_STRIPS, &prober->classifier))
        return failure(STATUS_UNTRUSTED,
                       "timed loads cannot tell hits from misses on %s, as they misjudge %.0f%% of "
                       "the controls; try again when nothing else uses its memory",
                       prober->guest->info.name,
                       50 * (prober->classifier.false_hits + prober->classifier.false_misses));
    prober->keeps_marks = can_mark && share_of(prober, touched) >= LEAST_MARKS_KEPT &&
                          share_of(prober, untouched) <= MOST_MARKS_MISTAKEN;
    return true;
}

/* NAN if no gate was opened in time. */
static double time_job(struct prober *prober, void (*run)(struct prober *), size_t count)
{
    struct probe_stamp *stamps = prober_take(prober, count, sizeof *stamps);
    double values[TIMINGS];
    size_t valid = 0;
    for (size_t i = 0; i < count; i++) {
        prober_begin_stamp(prober, PATIENCE_NS);
        if (run)
            run(prober);
        prober_end_stamp(prober, &stamps[i]);
    }
    prober_wait(prober);
    for (size_t i = 0; i < count; i++)
        if (!isnan(prober_stamp_ns(&stamps[i])))
            values[valid++] = prober_stamp_ns(&stamps[i]);
    return stats_median(values, valid);
}

static void flush_twice(struct prober *prober)
{
    prober_load(prober, (const struct guest_range[]){prober->flush, prober->flush}, 2);
}

bool prober_check_alone(struct prober *prober, double ns)
{
    bool is_alone = false;
    return guest_is_alone_for(prober->guest, prober->borrowed, ns, &is_alone) &&
           (is_alone ||
            failure(STATUS_UNTRUSTED, "another process is using %s; try again when it is idle",
                    prober->guest->info.name));
}

bool prober_calibrate(struct prober *prober)
{
    prober_empty_arena(prober);
    if (!prober_check_alone(prober, GUEST_SLICES_NS) || !fit_controls(prober))
        return false;
    prober->overhead_ns = time_job(prober, NULL, TIMINGS);
    prober->empty_ns = time_job(prober, prober_run_empty, TIMINGS) - prober->overhead_ns;
    /* The difference is free of a kernel's start and end. */
    prober->dram_bytes_per_ns = (double)prober->flush.bytes / (time_job(prober, flush_twice, 3) -
                                                               time_job(prober, prober_flush, 3));
    prober_empty_arena(prober);
    return error_none() && (!isnan(prober->empty_ns) ||
                            failure(STATUS_UNTRUSTED,
                                    "launches reach %s only after the previous kernel has ended, "
                                    "so none can be timed; unset CUDA_LAUNCH_BLOCKING",
                                    prober->guest->info.name));
}
