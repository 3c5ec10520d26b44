/* A measuring command at work on one device, and the columns that all its rows share. */
#pragma once

#include "measure/residency.h"
#include "options.h"
#include "results/result.h"
#include "settings.h"

/* So starts the warning of a low clock, which is about the device and not about one command. */
#define ROWS_THROTTLE_WARNING "the clock of GPU"

struct device_run {
    const struct settings *settings;
    struct result *result;
    struct measure_context *context;
};

/* Starts a row, and returns the table to fill it in. If that failed, the table_put calls that
 * follow do nothing. */
struct table *rows_add(const struct device_run *run);
/* Puts latency_cycles, latency_ns, ci95_pct and status. */
void rows_put_point(const struct device_run *run, const struct point *point);
/* Puts the device, uuid, host and what the driver reports. */
void rows_put_device(struct table *table, const struct device_info *info);
/* Puts the memory clock and the ECC state. */
void rows_put_memory_state(struct table *table, const struct device_info *info);
/* Puts the columns that every row has: sm and clock_mhz unless the row has them, then the seed, the
 * device, the run, the memory clock and the ECC state. To add a column to a released command, call
 * this and put the new one after it, so that no released column changes place. */
void rows_put_context(const struct device_run *run);
/* Calls rows_put_context, notes what held the clock down, ends the row and has it written. */
bool rows_end(const struct device_run *run);
/* Puts device, uuid and host into the last row of a table from result_finding. */
void rows_end_finding(const struct device_run *run, struct table *finding);
/* Calls residency_open, and warns if hits cannot be told from misses on this device. The caller
 * calls residency_close, even after a failure. */
bool rows_open_trials(const struct device_run *run, struct residency_trials *trials,
                      uint64_t largest_bytes);
/* Opens the summary with one line on the device. */
void rows_introduce(const struct device_run *run);
