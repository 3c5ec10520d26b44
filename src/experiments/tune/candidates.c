#include "candidates.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "experiments/profile/ledger.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COUNTED_USES = 8 };
#define LEAST_BYTES MIB
#define MUCH_UNJUDGED 0.25
#define MOSTLY_BUSY 0.75
#define LEAST_GAIN_BESIDE_LAUNCHES 0.05

/* While the GPU waits for the host, faster kernels mostly make it wait longer. A pause that fell
 * into the few steps that were timed must not hide a gain, so the step is taken by its median.
 * Where the waits are for launches, kernels overlap the host's work, and a small gain is lost in it
 * altogether. */
bool candidates_are_promising(const struct findings *findings)
{
    double step_ns = fmax(findings->picture->median_step_ns, findings->busy_ns);
    double weight = findings->busy_ns / step_ns / step_ns;
    bool waits_for_launches =
        findings->advice == ADVICE_GRAPH && findings->busy_ns < MOSTLY_BUSY * step_ns;
    return findings->keepable_ns * weight >=
               (waits_for_launches ? LEAST_GAIN_BESIDE_LAUNCHES : FINDINGS_LEAST_GAIN) ||
           findings->unjudged_share * findings->whole_ns * weight >= MUCH_UNJUDGED;
}

/* A use of a large buffer. */
struct large_use {
    struct use_place place;
    const struct picture_use *use;
    double promise;
    uint64_t order;
};

static bool shares_memory(const struct picture_use *a, const struct picture_use *b)
{
    return 2 * buffer_map_overlap(a, b->address, b->bytes) > min_u64(a->bytes, b->bytes);
}

static int by_promise(const void *first, const void *second)
{
    const struct large_use *a = first, *b = second;
    return a->promise != b->promise ? (a->promise < b->promise) - (a->promise > b->promise)
                                    : (a->place.use > b->place.use) - (a->place.use < b->place.use);
}

static int by_allocation(const void *first, const void *second)
{
    const struct large_use *a = first, *b = second;
    return a->order != b->order
               ? (a->order > b->order) - (a->order < b->order)
               : (a->use->address > b->use->address) - (a->use->address < b->use->address);
}

/* Of too many, those are kept that are large and are used most often. Sorts the uses. */
static void choose_pins(struct large_use *uses, size_t count, const struct allocations *allocations,
                        uint64_t last_allocation, struct decision *decision)
{
    struct tune_space *space = &decision->space;
    struct large_use chosen[TUNE_MAX_BUFFERS];
    for (size_t i = 0; i < count; i++) {
        const struct allocation *allocation = allocations_find(allocations, uses[i].use->address);
        size_t users = 0;
        for (size_t other = 0; other < count && users < MOST_COUNTED_USES; other++)
            users += shares_memory(uses[i].use, uses[other].use);
        double bytes = (double)uses[i].use->bytes;
        uses[i].promise =
            (double)(1 + users) * fmin(bytes, (double)space->l2_bytes / 2) + bytes / 1e3;
        uses[i].order = allocation ? allocation->number : 0;
    }
    qsort(uses, count, sizeof *uses, by_promise);
    for (size_t i = 0; i < count && space->buffer_count < TUNE_MAX_BUFFERS; i++) {
        bool is_new = uses[i].order > 0 && uses[i].order <= last_allocation;
        for (size_t other = 0; other < space->buffer_count; other++)
            is_new = is_new && !shares_memory(uses[i].use, chosen[other].use);
        if (is_new)
            chosen[space->buffer_count++] = uses[i];
    }
    qsort(chosen, space->buffer_count, sizeof *chosen, by_allocation);
    for (size_t i = 0; i < space->buffer_count; i++) {
        space->buffers[i] = (struct guest_range){chosen[i].use->address, chosen[i].use->bytes, 1};
        decision->labels[i].place = chosen[i].place;
    }
}

/* How many bytes pass through L2 after this launch before the memory is used again. What has just
 * been written is the better to keep of two, since a streamed write goes to DRAM at once. */
static double distance_to_reuse(const struct large_use *uses, size_t count, size_t at)
{
    double bytes = uses[at].use->is_written ? 0 : 0.5, own_bytes = 0;
    uint32_t launch = uses[at].place.launch;
    bool has_left = false;
    for (size_t i = 1; i < count; i++) {
        const struct large_use *next = &uses[(at + i) % count];
        if (next->place.launch != launch || (at + i) % count == 0) {
            bytes += own_bytes;
            own_bytes = 0;
            has_left = true;
        }
        launch = next->place.launch;
        if (has_left && shares_memory(uses[at].use, next->use))
            break;
        own_bytes += has_left ? (double)next->use->bytes * next->use->touched_share : 0;
    }
    return bytes;
}

/* In a short step each launch is a group. In a long one each kernel is, the costliest first. */
static size_t group_of(const struct findings *findings, uint32_t launch)
{
    return findings->picture->launch_count <= TUNE_STREAM_GROUPS ? launch
                                                                 : findings->kernel_of[launch];
}

/* A launch's first candidate is the buffer that is used again last. A window reaches only what an
 * argument points to, and only so much of it. */
static void choose_streams(const struct findings *findings, struct large_use *uses, size_t count,
                           struct tune_space *space)
{
    const struct picture *picture = findings->picture;
    struct large_use own[LEDGER_MOST_PARTS];
    size_t launches = 0;
    for (size_t from = 0, to = 0; from < count && launches < TUNE_MAX_STREAMS; from = to) {
        uint32_t launch = uses[from].place.launch;
        size_t found = 0, group = group_of(findings, launch);
        for (; to < count && uses[to].place.launch == launch; to++)
            if (uses[to].use->word >= 0 && found < COUNT_OF(own) &&
                uses[to].use->bytes < picture->info.max_window_bytes + space->l2_bytes / 2) {
                own[found] = uses[to];
                own[found++].promise =
                    distance_to_reuse(uses, count, to) + (double)uses[to].use->bytes / 1e12;
            }
        if (picture->launches[launch].work != WORK_KERNEL || group >= TUNE_STREAM_GROUPS)
            continue;
        qsort(own, found, sizeof *own, by_promise);
        for (size_t i = 0; i < found && i < TUNE_STREAM_RANKS; i++)
            space->streams[space->stream_count++] =
                (struct stream_option){own[i].place, (uint8_t)group, (uint8_t)(i + 1),
                                       own[i].use->address, own[i].use->bytes};
        launches += found > 0;
    }
}

void candidates_choose(const struct findings *findings, const struct allocations *allocations,
                       uint64_t last_allocation, struct decision *decision)
{
    const struct picture *picture = findings->picture;
    struct large_use *uses = alloc_array(picture->use_count + 1, sizeof *uses);
    size_t count = 0;
    decision->space = (struct tune_space){.l2_bytes = picture->info.cache_bytes[1]};
    if (!uses)
        return;
    for (uint32_t i = 0; i < picture->launch_count; i++)
        for (uint32_t k = 0, at = picture->launches[i].first_use;
             k < picture->launches[i].use_count; k++, at++)
            if (picture->uses[at].bytes >= LEAST_BYTES - LEAST_BYTES / 64)
                uses[count++] = (struct large_use){{i, at}, .use = &picture->uses[at]};
    if (picture->steps == STEPS_EQUAL)
        choose_streams(findings, uses, count, &decision->space);
    choose_pins(uses, count, allocations, last_allocation, decision);
    free(uses);
}

void candidates_label(const struct allocations *allocations, struct decision *decision)
{
    for (size_t i = 0; i < decision->space.buffer_count; i++) {
        uint64_t address = decision->space.buffers[i].address;
        const struct allocation *allocation = allocations_find(allocations, address);
        decision->labels[i].allocation = allocation ? allocation->number : 0;
        decision->labels[i].offset_bytes = allocation ? address - allocation->from : 0;
    }
}
