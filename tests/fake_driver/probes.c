/* The probes, on an L2 that holds the bytes that were touched last. */
#include "gpu.h"

#include "device/probe_jobs.h"

#include <math.h>
#include <string.h>

enum { MOST_STRETCHES = 256, MOST_STAMPS = 4096, MOST_MARKED = 8192 };
#define HELD_BYTES (FAKE_L2_BYTES * 2 / 3)
#define PROBE_NS 1500.0
#define GATE_NS 30e3 /* within which the host has queued the rest */

/* The newest first. They do not overlap. */
static struct fake_work held[MOST_STRETCHES];
static size_t held_count;
/* What the program has touched since lines were marked, and written since they were timed. */
static struct stretches {
    struct fake_work list[MOST_MARKED];
    size_t count;
} since_marks, written;
static struct probe_stamp *late_stamps[MOST_STAMPS];
static size_t late_count;

static void keep(struct fake_work *list, size_t *count, uint64_t *room, uint64_t from, uint64_t to)
{
    uint64_t bytes = to <= from ? 0 : to - from < *room ? to - from : *room;
    if (bytes > 0 && *count < MOST_STRETCHES)
        list[(*count)++] = (struct fake_work){to - bytes, bytes};
    *room -= bytes;
}

static void note(struct stretches *stretches, struct fake_work work)
{
    if (stretches->count < MOST_MARKED)
        stretches->list[stretches->count++] = work;
}

double fake_touch(struct fake_work work, bool writes)
{
    struct fake_work next[MOST_STRETCHES];
    uint64_t room = HELD_BYTES, end = work.address + work.bytes;
    size_t count = 0;
    double hits = 0;
    const struct fake_work streamed = fake_gpu.streamed;
    bool has_window = streamed.address < end && streamed.address + streamed.bytes > work.address;
    uint64_t kept_end = has_window ? streamed.address : end;
    keep(next, &count, &room, work.address, kept_end);
    for (size_t i = 0; i < held_count; i++) {
        uint64_t from = held[i].address, to = from + held[i].bytes;
        hits += fmax(fmin((double)to, (double)end) - fmax((double)from, (double)work.address), 0);
        keep(next, &count, &room, from > end ? from : end, to);
        keep(next, &count, &room, from, to < work.address ? to : work.address);
    }
    memcpy(held, next, (held_count = count) * sizeof *held);
    note(&since_marks, work);
    if (writes)
        note(&written, work);
    bool evicts_itself =
        fake_gpu_is("thrashing") && !fake_gpu.loaded.bytes && kept_end > work.address + HELD_BYTES;
    return evicts_itself ? 0 : hits;
}

static bool lies_in(const struct fake_work *list, size_t count, uint64_t address)
{
    for (size_t i = 0; i < count; i++)
        if (address - list[i].address < list[i].bytes)
            return true;
    return false;
}

/* One line in 500 is misjudged. */
static uint8_t delay_of(uint64_t line, bool is_marked)
{
    static uint64_t random = 1;
    random = random * 6364136223846793005 + 1442695040888963407;
    bool is_hit =
        lies_in(held, held_count, line) || (is_marked && !fake_gpu_is("forgetful") &&
                                            lies_in(since_marks.list, since_marks.count, line));
    bool is_wrong = (random >> 33) % (fake_gpu_is("blurred") ? 3 : 500) == 0;
    return (uint8_t)((is_hit != is_wrong ? 0 : 120) + (random >> 58));
}

static void walk_strips(const struct probe_job *job)
{
    for (struct strip *strip = job->strips; strip < job->strips + job->count; strip++) {
        fake_require_memory(strip->address,
                            (uint64_t)strip->count * strip->stride_lines * STRIP_LINE_BYTES - 127);
        fake_gpu.marked_strips += (job->op == PROBE_MARK) - (job->op == PROBE_TIME_AND_UNMARK);
        if (job->op == PROBE_COMPARE)
            strip->has_changed = lies_in(written.list, written.count, STRIP_LINE(*strip, 1));
        if (job->op == PROBE_MARK || job->op == PROBE_COMPARE)
            continue;
        for (uint32_t i = 0; i < strip->count; i++)
            strip->delays[i] = delay_of(STRIP_LINE(*strip, i), job->op == PROBE_TIME_AND_UNMARK);
        strip->is_done = 1;
    }
    since_marks.count = job->op == PROBE_MARK ? 0 : since_marks.count;
    written.count = 0;
}

void fake_deliver_stamps(void)
{
    while (late_count > 0)
        late_stamps[--late_count]->close_ns = (uint64_t)fake_gpu.busy_until_ns;
}

double fake_probe(const void *argument, double start_ns)
{
    const struct probe_job *job = argument;
    static uint64_t opened_ns;
    bool is_cancelled = job->signals && job->signals->cancels[0].is_set;
    static int waits_at_gate;
    double ns = PROBE_NS + (job->ticket ? GATE_NS : 0);
    if (job->op == PROBE_OPEN)
        opened_ns = fake_gpu.gate ? 0 : (uint64_t)(start_ns + ns - PROBE_NS / 2);
    if (job->op == PROBE_OPEN)
        waits_at_gate = job->ticket ? fake_gpu.waits : -1;
    else if (waits_at_gate >= 0 && fake_gpu.waits != waits_at_gate)
        opened_ns = 0; /* a wait ends only once the gate has given up */
    if (job->op == PROBE_CLOSE && fake_gpu.gate) {
        fake_require(late_count < MOST_STAMPS, "too many stamps wait");
        late_stamps[late_count++] = job->stamp;
    } else if (job->op == PROBE_CLOSE) {
        *job->stamp = (struct probe_stamp){opened_ns, (uint64_t)(start_ns + PROBE_NS / 2)};
    }
    if (job->strips && !is_cancelled)
        walk_strips(job);
    for (size_t i = 0; !job->strips && !is_cancelled && i < job->count; i++) {
        struct fake_work work = {job->ranges[i].address, job->ranges[i].bytes};
        size_t touched = since_marks.count;
        fake_require_memory(work.address, work.bytes);
        fake_touch(work, false);
        fake_gpu.loaded.bytes = work.bytes > FAKE_L2_BYTES ? 0 : fake_gpu.loaded.bytes + work.bytes;
        held[0].bytes *= job->op != PROBE_DISCARD || fake_gpu_is("old");
        since_marks.count = work.bytes > FAKE_L2_BYTES ? touched : since_marks.count;
        fake_gpu.is_soiled =
            work.bytes > FAKE_L2_BYTES ? job->op == PROBE_FILL : fake_gpu.is_soiled;
        ns += (double)work.bytes / FAKE_BYTES_PER_NS;
    }
    return ns;
}
