/* What follows from a guest's operations. */
#include "guest.h"

#include "base/error.h"
#include "base/units.h"

#define SPARE_BYTES (256 * MIB) /* left free for allocations that the program has under way */

bool guest_check_room(struct guest *guest, uint64_t bytes)
{
    uint64_t free_bytes = 0, needed = bytes + SPARE_BYTES;
    return guest->ops->free_bytes(guest, &free_bytes) &&
           (free_bytes >= needed ||
            failure(STATUS_DEVICE,
                    "the GPU has too little free memory, %s where flushing L2 needs %s; free some",
                    units_size((double)free_bytes).text, units_size((double)needed).text));
}

bool guest_is_alone(struct guest *guest, uint64_t room, bool *is_alone)
{
    return guest_is_alone_for(guest, room, GUEST_SLICES_NS, is_alone);
}

/* The driver's own housekeeping can interrupt a kernel too, but not twice in a row. */
bool guest_is_alone_for(struct guest *guest, uint64_t room, double ns, bool *is_alone)
{
    bool ok = true, was_interrupted = true;
    for (int attempt = 0; ok && was_interrupted && attempt < 2; attempt++)
        ok = guest->ops->stay(guest, room, ns, &was_interrupted);
    *is_alone = !was_interrupted;
    return ok;
}
