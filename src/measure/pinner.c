#include "pinner.h"

#include "analysis/hit_classifier.h"
#include "base/error.h"
#include "base/units.h"

#include <math.h>

enum { SAMPLES = 512, FLUSH_TIMES_L2 = 2 };
#define CONTROL_BYTES (2 * MIB)

/* GPU memory that is allocated for one call: room for the kernels' results, lines to calibrate hits
 * and misses on, and the range that is read to flush L2. */
struct pinner_scratch {
    uint64_t room;
    struct guest_range controls, flush;
};

bool pin_overlaps(const struct pin *pin, uint64_t from, uint64_t to)
{
    for (const struct guest_range *range = pin->ranges; range < pin->ranges + pin->count; range++)
        if (range->address < to && from < range->address + range->bytes)
            return true;
    return false;
}

static uint64_t scratch_bytes(const struct guest *guest)
{
    return 2 * CONTROL_BYTES + FLUSH_TIMES_L2 * guest->info.cache_bytes[1];
}

static bool check_persistence(const struct device_info *info)
{
    if (info->no_persistence)
        return failure(STATUS_DEVICE, "%s cannot keep data in L2, since %s", info->name,
                       info->no_persistence);
    return info->code_capability >= 80 ||
           failure(STATUS_DEVICE,
                   "this build of l2chase has no code that pins on %s; rebuild it with "
                   "-DCMAKE_CUDA_ARCHITECTURES=%d",
                   info->name, info->capability);
}

static bool borrow(struct guest *guest, struct pinner_scratch *scratch)
{
    uint64_t start = 0;
    if (!guest_check_room(guest, scratch_bytes(guest)) ||
        !guest->ops->borrow(guest, scratch_bytes(guest), &start))
        return false;
    *scratch = (struct pinner_scratch){
        start,
        {start + CONTROL_BYTES, CONTROL_BYTES, 1},
        {start + 2 * CONTROL_BYTES, scratch_bytes(guest) - 2 * CONTROL_BYTES, 1},
    };
    return true;
}

bool pinner_start(struct pinner *pinner, struct guest *guest)
{
    *pinner = (struct pinner){.guest = guest};
    if (!check_persistence(&guest->info) || !guest_check_room(guest, scratch_bytes(guest)) ||
        !guest->ops->get_set_aside(guest, &pinner->found_set_aside_bytes))
        return false;
    pinner->set_aside_bytes = pinner->found_set_aside_bytes;
    return true;
}

static bool set_aside(struct pinner *pinner, uint64_t bytes)
{
    struct guest *guest = pinner->guest;
    if (bytes == pinner->set_aside_bytes)
        return true;
    if (!guest->ops->set_set_aside(guest, bytes))
        return false;
    /* Unknown until it is read back, so that pinner_undo restores it if the read fails. */
    pinner->set_aside_bytes = UINT64_MAX;
    uint64_t granted = 0;
    if (!guest->ops->get_set_aside(guest, &granted))
        return false;
    pinner->set_aside_bytes = granted;
    return true;
}

static bool is_still_there(const struct pinner *pinner, size_t at)
{
    struct guest *guest = pinner->guest;
    struct guest_range range = pinner->marked.ranges[at];
    if (!error_none() || guest->ops->identify(guest, range.address) != pinner->marked_ids[at])
        return false;
    bool is_there = guest->ops->check_range(guest, range);
    error_clear();
    return is_there;
}

/* CUDA's own call runs in a stream of the driver's, which slows the program's graphs from then on
 * (see SETTLE_NS in guest.c). So that call is kept for memory that is gone. */
static bool unmark(struct pinner *pinner)
{
    struct guest *guest = pinner->guest;
    struct pin *marked = &pinner->marked;
    while (marked->count > 0 && is_still_there(pinner, marked->count - 1) &&
           guest->ops->read(guest, marked->ranges[marked->count - 1], GUEST_UNMARKS))
        marked->count--;
    if (marked->count > 0 && guest->ops->unmark_all(guest))
        marked->count = 0;
    return marked->count == 0;
}

bool pinner_holds_anything(const struct pinner *pinner)
{
    return pinner->marked.count > 0 || pinner->set_aside_bytes != pinner->found_set_aside_bytes;
}

bool pinner_check_ranges(const struct pinner *pinner, const struct pin *pin)
{
    struct guest *guest = pinner->guest;
    for (size_t i = 0; i < pin->count; i++)
        if (!guest->ops->check_range(guest, pin->ranges[i]))
            return false;
    return true;
}

/* Flushes first, because a read makes only half of the lines persist if L2 holds them already. */
bool pinner_apply(struct pinner *pinner, const struct pin *pin)
{
    struct guest *guest = pinner->guest;
    struct pinner_scratch scratch;
    if (!pinner_check_ranges(pinner, pin) || !unmark(pinner) ||
        !set_aside(pinner, pin->set_aside_bytes) || !borrow(guest, &scratch))
        return false;
    bool ok = guest->ops->read(guest, scratch.flush, GUEST_READS);
    for (size_t i = 0; ok && i < pin->count; i++) {
        pinner->marked_ids[i] = guest->ops->identify(guest, pin->ranges[i].address);
        pinner->marked.ranges[pinner->marked.count++] = pin->ranges[i];
        ok = guest->ops->read(guest, pin->ranges[i], GUEST_MARKS);
    }
    guest->ops->give_back(guest, scratch.room);
    return ok && error_none();
}

bool pinner_undo(struct pinner *pinner)
{
    bool is_unmarked = unmark(pinner);
    return set_aside(pinner, pinner->found_set_aside_bytes) && is_unmarked;
}

/* Up to SAMPLES of the ranges' lines, evenly spaced, and none twice. */
static size_t sample_lines(const struct guest_range *ranges, size_t count, uint64_t *addresses)
{
    double taken_bytes = 0;
    for (size_t i = 0; i < count; i++)
        taken_bytes += ranges[i].share * (double)ranges[i].bytes;
    /* An odd number of lines, so that the samples fall on all slices of L2. */
    uint64_t stride = ((uint64_t)(taken_bytes / SAMPLES / GPU_LINE_BYTES) | 1) * GPU_LINE_BYTES;
    size_t found = 0;
    for (const struct guest_range *range = ranges; range < ranges + count; range++) {
        uint64_t skipped = -range->address % GPU_LINE_BYTES;
        for (uint64_t at = skipped; at + GPU_LINE_BYTES <= range->bytes && found < SAMPLES;
             at += stride)
            if (GUEST_TAKES_RUN(at / GUEST_RUN_BYTES, GUEST_RUN_LIMIT(range->share)))
                addresses[found++] = range->address + at;
    }
    return found;
}

static bool fit_classifier(struct guest *guest, const struct pinner_scratch *scratch,
                           struct hit_classifier *classifier)
{
    const struct guest_ops *ops = guest->ops;
    uint64_t lines[SAMPLES];
    float evicted[SAMPLES], near[SAMPLES], kept[SAMPLES];
    size_t count = sample_lines(&scratch->controls, 1, lines);
    /* These loads bypass L1, so there is no control for L1 hits. The near hits stand in for it. */
    return ops->read(guest, scratch->flush, GUEST_READS) &&
           ops->time_loads(guest, scratch->room, lines, count, evicted) &&
           ops->time_loads(guest, scratch->room, lines, count, near) &&
           ops->read(guest, scratch->flush, GUEST_READS) &&
           ops->read(guest, scratch->controls, GUEST_READS) &&
           ops->time_loads(guest, scratch->room, lines, count, kept) &&
           hit_classifier_fit(&(struct controls){near, near, kept, evicted, count}, classifier);
}

bool pinner_kept_share(const struct pinner *pinner, const struct pin *pin, double *share)
{
    struct guest *guest = pinner->guest;
    struct pinner_scratch scratch;
    struct hit_classifier classifier;
    uint64_t lines[SAMPLES];
    float cycles[SAMPLES];
    size_t count = sample_lines(pin->ranges, pin->count, lines);
    *share = NAN;
    if (count == 0)
        return true;
    if (!pinner_check_ranges(pinner, pin) || !borrow(guest, &scratch))
        return false;
    bool ok = fit_classifier(guest, &scratch, &classifier) &&
              guest->ops->time_loads(guest, scratch.room, lines, count, cycles);
    guest->ops->give_back(guest, scratch.room);
    if (ok)
        *share = hit_classifier_kept_share(&classifier, cycles, count);
    return ok && error_none();
}

bool pinner_is_alone(const struct pinner *pinner, bool *is_alone)
{
    struct guest *guest = pinner->guest;
    uint64_t room = 0;
    if (!guest->ops->borrow(guest, CONTROL_BYTES, &room))
        return false;
    bool ok = guest_is_alone(guest, room, is_alone);
    guest->ops->give_back(guest, room);
    return ok && error_none();
}

bool pinner_list_set_asides(struct pinner *pinner, uint64_t list[PIN_MAX_SET_ASIDES], size_t *count)
{
    const struct device_info *info = &pinner->guest->info;
    list[0] = pinner->found_set_aside_bytes;
    *count = 1;
    for (uint64_t step = 1; step < PIN_MAX_SET_ASIDES; step++) {
        uint64_t asked = min_u64(step * info->cache_bytes[1] / (PIN_MAX_SET_ASIDES - 1),
                                 info->max_set_aside_bytes);
        if (asked <= list[*count - 1])
            continue;
        if (!set_aside(pinner, asked))
            return false;
        if (pinner->set_aside_bytes > list[*count - 1])
            list[(*count)++] = pinner->set_aside_bytes;
    }
    return set_aside(pinner, pinner->found_set_aside_bytes);
}
