/* The program's live allocations, in a table of fixed size. Small ones are only counted. Pure. */
#pragma once

#include "base/units.h"

#include <stdbool.h>
#include <stddef.h>

enum { ALLOCATIONS_MOST = 4096 };
#define ALLOCATION_LEAST_BYTES MIB

struct allocation {
    uint64_t from, to;
    uint64_t number;     /* from 1, in the order in which they were made */
    uint32_t context_id; /* 0 for a mapping, which belongs to none */
};

struct allocations {
    struct allocation list[ALLOCATIONS_MOST]; /* by address */
    size_t count;
    uint64_t made;
};

/* A mapping that continues another is joined to it, since a growing pool lays tensors over both. */
void allocations_add(struct allocations *all, uint64_t from, uint64_t bytes, uint32_t context_id);
void allocations_remove(struct allocations *all, uint64_t from, uint64_t to);
const struct allocation *allocations_find(const struct allocations *all, uint64_t address);
