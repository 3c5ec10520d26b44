/* What the options of a measuring command ask for. They are read once, before a device is opened,
 * so that a mistake that does not depend on the device is refused at once. */
#pragma once

#include "cli.h"
#include "device/backends.h"
#include "measure/sweep_plan.h"

struct settings {
    const struct backend *backend;
    const char *device; /* as --device has it */
    int sm;             /* -1 for the lowest */
    uint64_t seed;
    struct sweep_config *sweeps; /* one for each memory */
    size_t sweep_count;
    const void *own; /* the values of the command's own options; NULL for their defaults */
};

/* Reads --device, --sm and --seed. */
void settings_read_device(const struct cli_args *args, struct settings *settings);
/* Reads the options of sweeps; those that the command lacks take their defaults. The caller frees
 * `sweeps`, also if this fails. */
bool settings_read_sweeps(const struct cli_args *args, struct settings *settings);
/* Adds a --memory list to `memories`, which has room for MOST_MEMORIES. */
enum { MOST_MEMORIES = 16 };
bool settings_read_memories(const char *text, unsigned abilities, struct memory *memories,
                            size_t *count);
/* Adds the sizes of --ws to a list. */
bool settings_read_sizes(const struct cli_args *args, int steps, uint64_t stride_bytes,
                         struct size_list *sizes);
