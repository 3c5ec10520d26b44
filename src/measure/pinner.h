/* Pins another program's memory in L2, checks that it stays there, and undoes that.
 *
 * A line that a read brings into L2 as persisting (a "marked" line) stays so under later ordinary
 * accesses. One read by a kernel of ours therefore pins it for all later kernels, in any stream or
 * graph. CUDA does not document this. */
#pragma once

#include "device/guest.h"

enum { PIN_MAX_RANGES = 32, PIN_MAX_SET_ASIDES = 17 };

struct pin {
    struct guest_range ranges[PIN_MAX_RANGES];
    size_t count;
    uint64_t set_aside_bytes;
};

bool pin_overlaps(const struct pin *pin, uint64_t from, uint64_t to);

/* It holds no memory on the GPU between calls, so it can never make the program run out. */
struct pinner {
    struct guest *guest;
    uint64_t found_set_aside_bytes;
    uint64_t set_aside_bytes; /* as granted */
    struct pin marked;
    uint64_t marked_ids[PIN_MAX_RANGES]; /* of their allocations */
};

bool pinner_start(struct pinner *pinner, struct guest *guest);
bool pinner_check_ranges(const struct pinner *pinner, const struct pin *pin);
/* Replaces what was pinned. It flushes L2 even for a pin with no ranges, so that every timing
 * starts from the same state. */
bool pinner_apply(struct pinner *pinner, const struct pin *pin);
bool pinner_holds_anything(const struct pinner *pinner);
/* Tries every step, whatever has failed before. */
bool pinner_undo(struct pinner *pinner);

/* The share of the pin's lines that outlast a flush; NAN if hits cannot be told from misses. */
bool pinner_kept_share(const struct pinner *pinner, const struct pin *pin, double *share);
/* Whether no other process takes turns on the GPU. The program must be idle meanwhile. */
bool pinner_is_alone(const struct pinner *pinner, bool *is_alone);
/* Lists the set-aside that was found at the start, then the larger ones that the driver grants. */
bool pinner_list_set_asides(struct pinner *pinner, uint64_t list[PIN_MAX_SET_ASIDES],
                            size_t *count);
