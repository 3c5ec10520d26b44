/* A measuring command at work on one device, and the columns that all its rows share. */
#ifndef L2CHASE_RUN_H
#define L2CHASE_RUN_H

#include "measure/residency.h"
#include "options.h"
#include "results/result.h"

struct run {
    const struct cli_args *args;
    struct result *result;
    struct rig *rig;
};

/* Starts a row. The puts that follow do nothing if that failed. */
struct table *run_add_row(const struct run *run);
/* Puts latency_cycles, latency_ns, ci95_pct and status. */
void run_put_point(const struct run *run, const struct point *point);
/* Puts the device, uuid, host and what the driver reports. */
void run_put_device(struct table *table, const struct device_info *info);
/* Puts the SM, clock and seed where the row has none, the device, and the run. Columns that were
 * added after the first release come after these, so that no column changes its place. */
void run_put_context(const struct run *run);
/* Puts those and ends the row. */
bool run_end_row(const struct run *run);
/* Ends a row of a finding with the device that it is about. */
void run_end_finding(const struct run *run, struct table *finding);
/* Opens a lab, and warns if its controls cannot tell hits from misses. Close it also on failure. */
bool run_open_lab(const struct run *run, struct lab *lab, uint64_t largest_bytes);
/* Opens the summary with one line on the device. */
void run_introduce(const struct run *run);

#endif
