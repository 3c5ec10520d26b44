/* What the options ask to be measured in one memory: sizes, modes and conditions. */
#pragma once

#include "measure/size_list.h"
#include "rows.h"

enum { SERIES_MAX = 16 };

struct series {
    struct memory memory;
    int modes[CLI_MAX_CHOICES];
    size_t mode_count;
    uint64_t stride_bytes;
    struct size_list sizes;
    struct point_spec spec;   /* all but the mode, and the window's length as asked for */
    uint64_t set_aside_bytes; /* as granted */
    struct placed_chain placed;
};

struct series_list {
    struct series *series; /* one per memory */
    size_t count;
};

struct series_defaults {
    const enum mode *mode; /* the one mode where --mode is not given; NULL sets ca against cg */
    /* Fills the grid where --ws is not given; NULL takes the memory's default range. */
    bool (*sizes)(struct series *series, const struct device_info *info);
};

/* Refuses all that is wrong whatever the device is, before one is opened. */
bool series_check(const struct cli_args *args);
/* Refuses all that this device cannot do, then takes memory and the set-aside. Close the list
 * also if this fails. */
bool series_open(const struct device_run *run, struct series_defaults defaults,
                 struct series_list *list);
void series_close(struct series_list *list);

bool series_add_sizes(struct series *series, const uint64_t *sizes, size_t count);
/* Adds the sizes of --ws to a grid. */
bool series_read_sizes(const struct cli_args *args, int steps, uint64_t stride_bytes,
                       struct size_list *sizes);

/* For the placed chain's present size. */
struct point_spec series_spec(const struct device_run *run, const struct series *series,
                              size_t mode);
/* Puts all that is needed to repeat a row. */
void series_put_settings(const struct device_run *run, const struct series *series,
                         const struct point_spec *spec, const struct point *point);
