/* A measuring command at work on one device, and the columns that all its rows share. */
#pragma once

#include "measure/residency.h"
#include "options.h"
#include "results/result.h"
#include "settings.h"

struct device_run {
    const struct settings *settings;
    struct result *result;
    struct measure_context *context;
};

/* Starts a row. The puts that follow do nothing if that failed. */
struct table *rows_add(const struct device_run *run);
/* Puts latency_cycles, latency_ns, ci95_pct and status. */
void rows_put_point(const struct device_run *run, const struct point *point);
/* Puts the device, uuid, host and what the driver reports. */
void rows_put_device(struct table *table, const struct device_info *info);
/* Puts the memory clock and the ECC state. */
void rows_put_memory_state(struct table *table, const struct device_info *info);
/* Puts the SM, clock and seed where the row has none, then the device, the run and the memory's
 * state. A command puts any new column after these, so that no released column changes place. */
void rows_put_context(const struct device_run *run);
/* Puts the context and ends the row. */
bool rows_end(const struct device_run *run);
/* Ends a row of a finding with the device that it is about. */
void rows_end_finding(const struct device_run *run, struct table *finding);
/* Opens residency trials, and warns if their controls cannot tell hits from misses. The caller
 * closes them, also after a failure. */
bool rows_open_trials(const struct device_run *run, struct residency_trials *trials,
                      uint64_t largest_bytes);
/* Opens the summary with one line on the device. */
void rows_introduce(const struct device_run *run);
