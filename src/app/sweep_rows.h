/* What the commands that measure a sweep plan share: opening it, and its settings in each row. */
#pragma once

#include "rows.h"

struct sweep_defaults {
    const enum mode *mode; /* the mode if --mode is not given; NULL measures ca and cg */
    /* Chooses sizes where --ws is not given; NULL takes the memory's default range. */
    bool (*sizes)(struct sweep_config *config, const struct device_info *info);
};

/* Opens a plan for each of the run's memories, with warnings of what will not be as asked. Calls
 * `measure` with all of them, and closes them. */
bool sweep_rows_measure(const struct device_run *run, struct sweep_defaults defaults,
                        bool (*measure)(const struct device_run *run, struct sweep_plan *plans));

/* Puts all that is needed to repeat a row, and warns if its window was cut. */
void sweep_rows_put_settings(const struct device_run *run, const struct sweep_plan *plan,
                             const struct point_spec *spec, const struct point *point);
/* Use it in place of rows_end. It also puts the settings whose columns come after
 * rows_put_context's. */
bool sweep_rows_end(const struct device_run *run, const struct sweep_plan *plan);
/* Says what a hop contains, for each of the plan's hops that is not just a load of a pointer. */
void sweep_rows_say_hops(const struct device_run *run, const struct sweep_plan *plan);
