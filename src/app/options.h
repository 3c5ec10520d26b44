/* Options that mean the same in several measuring commands. */
#pragma once

#include "cli.h"

extern const struct cli_option option_device, option_sm, option_seed, option_ws, option_steps,
    option_mode, option_copy, option_stride, option_pattern, option_carveout, option_precision,
    option_exact, option_memory, option_evict, option_evict_mode, option_persist, option_window,
    option_hit_ratio, option_set_aside, option_hit_prop, option_miss_prop, option_attach;

#define DEVICE_OPTIONS &option_device, &option_sm, &option_seed
#define WINDOW_OPTIONS                                                                             \
    &option_persist, &option_window, &option_hit_ratio, &option_set_aside, &option_hit_prop,       \
        &option_miss_prop, &option_attach
/* All that describes a sweep plan. */
#define SWEEP_OPTIONS                                                                              \
    &option_ws, &option_mode, &option_copy, &option_steps, &option_stride, &option_pattern,        \
        &option_carveout, &option_evict, &option_evict_mode, WINDOW_OPTIONS

/* The first of these options, which end with NULL, that was given; NULL if none was. */
const struct cli_option *options_first_given(const struct cli_args *args,
                                             const struct cli_option *const *options);
