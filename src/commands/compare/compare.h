/* What `compare` yields: its rows, and its summary for people. */
#pragma once

#include "recordings.h"

const char *compare_outcome_word(enum outcome outcome);
/* The name of a figure of map or load, among the other checks of this recording: "slowest SM". */
struct phrase compare_figure_name(const struct compared_run *compared, const struct check_key *key);
/* Why a recording is not the same: "L2 latency +8.0%, DRAM not measured". */
struct phrase compare_reason(const struct recording *recording);

/* One row per check, and the finding `recordings` with one verdict each. */
bool compare_add_rows(struct result *result, const struct recordings *recordings);

void compare_table_pair(struct result *result, const struct compared_run *compared,
                        double tolerance_pct);
void compare_table_group(struct result *result, const struct recordings *recordings, size_t group);

void compare_summarise_pairs(struct result *result, const struct recordings *recordings,
                             double tolerance_pct);
void compare_summarise_fleet(struct result *result, const struct recordings *recordings,
                             size_t group_count, double tolerance_pct);
