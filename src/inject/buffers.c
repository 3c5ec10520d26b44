#include "buffers.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COUNTED_USES = 8, MOST_NAMES = 4 };

struct buffer_part {
    const struct allocation *allocation;
    uint64_t from, to;
    const struct use *uses;
    size_t use_count;
    uint64_t promise;
};

struct shortlist {
    struct buffer_part list[TUNE_MAX_BUFFERS];
    size_t count;
    uint64_t l2_bytes;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_address(const void *a, const void *b)
{
    return compare_numbers(((const struct use *)a)->address, ((const struct use *)b)->address);
}

static int by_allocation(const void *first, const void *second)
{
    const struct buffer_part *a = first, *b = second;
    int order = compare_numbers(a->allocation->number, b->allocation->number);
    return order ? order : compare_numbers(a->from, b->from);
}

/* Of too many, those are kept that are large and are named most often. */
static void offer(struct shortlist *shortlist, struct buffer_part candidate)
{
    uint64_t bytes = candidate.to - candidate.from;
    if (bytes < ALLOCATION_LEAST_BYTES)
        return;
    candidate.promise = (1 + min_u64(candidate.use_count, MOST_COUNTED_USES)) *
                        min_u64(bytes, shortlist->l2_bytes / 2);
    struct buffer_part *weakest = shortlist->list;
    for (size_t i = 1; i < shortlist->count; i++)
        if (shortlist->list[i].promise < weakest->promise)
            weakest = &shortlist->list[i];
    if (shortlist->count < TUNE_MAX_BUFFERS)
        shortlist->list[shortlist->count++] = candidate;
    else if (candidate.promise > weakest->promise)
        *weakest = candidate;
}

/* Addresses that lie close together are views of one tensor. */
static void offer_parts(struct shortlist *shortlist, const struct allocation *allocation,
                        const struct use *use, const struct use *end)
{
    struct buffer_part part = {allocation, allocation->from, .uses = use};
    uint64_t sibling_bytes = 0;
    for (; use < end && use->address < allocation->to; use++) {
        if (use->address >= part.from + ALLOCATION_LEAST_BYTES) {
            part.to = use->address;
            sibling_bytes = part.use_count ? part.to - part.from : 0;
            offer(shortlist, part);
            part = (struct buffer_part){allocation, use->address, .uses = use};
        }
        part.use_count++;
    }
    /* The last tensor's end is unknown. A far larger rest is most likely the pool's free memory,
     * which would take nearly all of a group's pin. */
    if (sibling_bytes > 2 * ALLOCATION_LEAST_BYTES &&
        allocation->to - part.from > max_u64(8 * sibling_bytes, 4 * shortlist->l2_bytes)) {
        part.to = part.from + sibling_bytes;
        offer(shortlist, part);
        part = (struct buffer_part){allocation, part.to, .uses = use};
    }
    part.to = allocation->to;
    offer(shortlist, part);
}

static void label(const struct buffer_part *candidate, struct buffer_label *label)
{
    *label = (struct buffer_label){.allocation = candidate->allocation->number,
                                   .offset_bytes = candidate->from - candidate->allocation->from,
                                   .is_size_guessed =
                                       candidate->to - candidate->from !=
                                       candidate->allocation->to - candidate->allocation->from};
    const char *names[MOST_NAMES];
    size_t count = 0;
    for (size_t i = 0; i < candidate->use_count && count < MOST_NAMES; i++) {
        const char *name = candidate->uses[i].kernel;
        bool is_new = name && strlen(label->kernels) + strlen(name) + 1 < sizeof label->kernels;
        for (size_t j = 0; j < count; j++)
            is_new = is_new && names[j] != name;
        if (is_new)
            TEXT_APPEND(label->kernels, "%s\n", names[count++] = name);
    }
}

void buffers_choose(const struct allocations *allocations, struct buffer_filter filter,
                    struct uses *uses, struct tune_space *space, struct buffer_label *labels)
{
    struct shortlist shortlist = {.l2_bytes = space->l2_bytes};
    qsort(uses->list, uses->count, sizeof *uses->list, by_address);
    const struct use *use = uses->list, *end = use + uses->count;
    for (size_t i = 0; i < allocations->count; i++) {
        const struct allocation *allocation = &allocations->list[i];
        while (use < end && use->address < allocation->from)
            use++;
        if (filter.accepts(filter.user, allocation))
            offer_parts(&shortlist, allocation, use, end);
    }
    qsort(shortlist.list, shortlist.count, sizeof *shortlist.list, by_allocation);
    space->buffer_count = shortlist.count;
    space->unseen = 0;
    for (size_t i = 0; i < shortlist.count; i++) {
        const struct buffer_part *candidate = &shortlist.list[i];
        space->buffers[i] =
            (struct guest_range){candidate->from, candidate->to - candidate->from, 1};
        space->unseen |= (uint32_t)(candidate->use_count == 0) << i;
        label(candidate, &labels[i]);
    }
}
