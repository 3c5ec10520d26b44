/* What the advisor found, as rows, findings and words. */
#pragma once

#include "app/rows.h"
#include "experiments/persist/advisor.h"

/* One row for each candidate. */
bool persist_add_rows(const struct device_run *run, const struct advisor *advisor,
                      const struct advice_result *advice);
/* The candidates that people compare, as a table of the summary. */
void persist_add_highlights(const struct device_run *run, const struct advisor *advisor,
                            const struct advice_result *advice);
/* One row of the finding `advice` or `window_advice`. */
void persist_add_pick(const struct device_run *run, struct table *finding,
                      const struct advice_result *advice, const struct pick *pick);
/* The advice and its gain, in a sentence or two. */
void persist_tell_answer(struct result *result, const struct advice_result *advice);
/* Its code, and what a window would do if that is not the advice. */
void persist_tell_how(struct result *result, const struct advisor *advisor,
                      const struct advice_result *advice);
