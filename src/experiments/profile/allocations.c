#include "allocations.h"

#include <string.h>

/* The place of the first allocation that ends after the address. */
static size_t place_of(const struct allocations *all, uint64_t address)
{
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (all->list[middle].to <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* In a full table it is left out, and so is never pinned. */
static void insert(struct allocations *all, struct allocation allocation)
{
    if (all->count == ALLOCATIONS_MOST || allocation.to < allocation.from + ALLOCATION_LEAST_BYTES)
        return;
    size_t at = place_of(all, allocation.from);
    memmove(&all->list[at + 1], &all->list[at], (all->count++ - at) * sizeof allocation);
    all->list[at] = allocation;
}

void allocations_remove(struct allocations *all, uint64_t from, uint64_t to)
{
    for (size_t at = place_of(all, from); from < to && at < all->count && all->list[at].from < to;
         at = place_of(all, from)) {
        struct allocation before = all->list[at], after = before;
        memmove(&all->list[at], &all->list[at + 1], (--all->count - at) * sizeof before);
        before.to = from;
        after.from = to;
        insert(all, before);
        insert(all, after);
    }
}

void allocations_add(struct allocations *all, uint64_t from, uint64_t bytes, uint32_t context_id)
{
    struct allocation added = {from, from + bytes, ++all->made, context_id};
    allocations_remove(all, added.from, added.to);
    const struct allocation *before = allocations_find(all, from - 1);
    if (before && before->context_id == 0 && context_id == 0)
        all->list[before - all->list].to = added.to;
    else
        insert(all, added);
}

const struct allocation *allocations_find(const struct allocations *all, uint64_t address)
{
    size_t at = place_of(all, address);
    return at < all->count && all->list[at].from <= address ? &all->list[at] : NULL;
}
