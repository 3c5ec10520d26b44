/* What is to be measured in one memory: sizes, modes and conditions. */
#pragma once

#include "point.h"
#include "size_list.h"

struct sweep_config {
    struct memory memory;
    enum mode modes[MODE_COUNT];
    size_t mode_count; /* 0 measures ca and cg, or plain where there are no modes */
    uint64_t stride_bytes;
    uint64_t copy_bytes; /* of mode bulk; at most the stride */
    enum pattern pattern;
    int steps;                /* sizes per doubling */
    struct size_list sizes;   /* if empty, the memory's default range */
    struct point_spec spec;   /* all but the mode; its window is as long as was asked for */
    uint64_t set_aside_bytes; /* for a window; more than the largest gets the largest */
};

/* A configuration on an open device, with its memory allocated and its set-aside set. */
struct sweep_plan {
    struct sweep_config config;
    bool has_default_sizes;
    uint64_t granted_bytes; /* the set-aside */
    struct placed_chain placed;
};

/* The defaults for a device with these abilities and this line size. A NULL `memory` is the
 * device's own. */
void sweep_config_init(struct sweep_config *config, unsigned abilities, uint64_t line_bytes,
                       const struct memory *memory);
bool sweep_config_has_modes(const struct sweep_config *config, unsigned abilities);
struct size_range sweep_config_default_range(const struct sweep_config *config,
                                             const struct device_info *info);
bool sweep_config_uses(const struct sweep_config *config, enum mode mode);
/* Adds sizes that a command has chosen, raised to two nodes where they are less. */
bool sweep_config_add_sizes(struct sweep_config *config, const uint64_t *sizes, size_t count);

/* Fills in the defaults of `plan->config`, and refuses modes that the device lacks. */
bool sweep_plan_complete(struct sweep_plan *plan, const struct device_info *info);
/* Allocates the memory and sets the set-aside. Close the plan even if this fails. */
bool sweep_plan_open(struct sweep_plan *plan, struct measure_context *context);
void sweep_plan_close(struct sweep_plan *plan);
uint64_t sweep_plan_largest_bytes(const struct sweep_plan *plan);
/* The spec for config.modes[mode]. Its window is cut to the chain's present size, and to the
 * device's longest. */
struct point_spec sweep_plan_spec(const struct sweep_plan *plan, size_t mode);
