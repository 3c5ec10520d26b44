#include "ranges.h"

#include <stdatomic.h>

_Static_assert(L2CHASE_MAX_RANGES == PIN_MAX_RANGES, "a pin holds all of a caller's ranges");

/* The set-aside and the persisting lines belong to the whole GPU, so two users would undo each
 * other's pins. */
static atomic_bool is_claimed[256];

bool ranges_read(const struct l2chase_range *ranges, size_t count, struct pin *pin)
{
    *pin = (struct pin){.count = 0};
    if (count > L2CHASE_MAX_RANGES)
        return failure(STATUS_USAGE, "%zu buffers are too many; give at most %d", count,
                       L2CHASE_MAX_RANGES);
    for (size_t i = 0; ranges && i < count; i++) {
        if (!(ranges[i].share >= 0 && ranges[i].share <= 1))
            return failure(STATUS_USAGE, "a range has a share of %g; give one from 0 to 1",
                           ranges[i].share);
        if (ranges[i].bytes > 0)
            pin->ranges[pin->count++] =
                (struct guest_range){(uintptr_t)ranges[i].start, ranges[i].bytes,
                                     ranges[i].share != 0 ? ranges[i].share : 1};
    }
    return pin->count > 0 || failure(STATUS_USAGE, "there is nothing to pin; give a buffer");
}

bool ranges_claim(int index)
{
    return !atomic_exchange(&is_claimed[(size_t)index % COUNT_OF(is_claimed)], true) ||
           failure(STATUS_USAGE,
                   "GPU %d has data pinned already, or is being measured; unpin first, or pin all "
                   "buffers at once",
                   index);
}

void ranges_release_claim(int index)
{
    is_claimed[(size_t)index % COUNT_OF(is_claimed)] = false;
}

bool ranges_open(const struct pin *pin, struct pinner *pinner)
{
    struct guest *guest = guest_open(NULL, pin->ranges[0].address);
    if (!guest)
        return false;
    int index = guest->info.index;
    if (ranges_claim(index)) {
        if (pinner_start(pinner, guest) && pinner_check_ranges(pinner, pin))
            return true;
        ranges_release_claim(index);
    }
    guest->ops->close(guest);
    return false;
}
