/* The memories that a chain can lie in. */
#pragma once

#include "base/text.h"
#include "device.h"

struct memory_info {
    const char *name;
    bool holds_pointers; /* chased by ordinary loads of global addresses, so every mode applies */
    bool is_fixed;       /* small, and a chain in it cannot be moved to other addresses */
    uint64_t line_bytes; /* 0: the device's */
    uint64_t from_bytes, to_bytes; /* the default range; 0: to well past the last cache */
    const char *hop; /* describes a hop, if it is not the load of a pointer; else NULL */
};

extern const struct memory_info memory_infos[MEMORY_KINDS];

struct phrase memory_name(struct memory memory); /* "host", "peer:1" */
