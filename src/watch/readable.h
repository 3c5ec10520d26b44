/* The program's memory that a guest can read without fault. */
#pragma once

#include "device/guest.h"
#include "experiments/profile/allocations.h"

struct readable {
    struct guest *guest;
    struct allocations large;   /* as they were at the start, less what has been freed since */
    struct size_range borrowed; /* ours, whose address a program can pick up from its stack */
    const struct guest_range *known;
    size_t known_count;
};

/* Of the allocations that were seen being made, and of those that hold the `known` tensors. */
void readable_list(struct readable *readable, const struct allocations *seen, uint32_t context_id);
/* How many bytes there are from here to the end of the known tensor or the allocation. 0 if the
 * word is no such address. */
uint64_t readable_bytes(const struct readable *readable, uint64_t word);
