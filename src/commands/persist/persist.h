/* What the advisor found, as rows, findings and words. */
#ifndef L2CHASE_STUDY_REPORT_H
#define L2CHASE_STUDY_REPORT_H

#include "app/rows.h"
#include "experiments/persist/advisor.h"

/* One row for each candidate. */
bool study_add_rows(const struct run *run, const struct advisor *advisor,
                    const struct study *study);
/* The candidates that people compare, as a table of the summary. */
void study_add_highlights(const struct run *run, const struct advisor *advisor,
                          const struct study *study);
/* One row of the finding `advice` or `window_advice`. */
void study_add_pick(const struct run *run, struct table *finding, const struct study *study,
                    const struct pick *pick);
/* The advice and its gain, in a sentence or two. */
void study_tell_answer(struct result *result, const struct study *study);
/* Its code, and what a window would do if that is not the advice. */
void study_tell_how(struct result *result, const struct advisor *advisor,
                    const struct study *study);

#endif
