/* The reading of one setup: curves that differ only in their mode. */
#pragma once

#include "analysis/mode_difference.h"
#include "results/curves.h"
#include "results/result.h"

struct setup {
    const struct table *rows;
    const struct read_curve *const *curve; /* the base, to which the others are compared, first */
    size_t count;
};

static inline struct differences setup_differences(const struct setup *setup, size_t other)
{
    struct differences differences;
    mode_difference_find(&setup->curve[0]->curve, &setup->curve[0]->levels,
                         &setup->curve[other]->curve, &differences);
    return differences;
}

/* Adds a heading with the device and whatever tells this setup from the other `curves`. */
void levels_summary_show_heading(struct result *result, const struct setup *setup,
                                 const struct curves *curves);
/* ca and cg share their edges past L1, so one table shows both, and their difference. */
bool setup_is_side_by_side(const struct setup *setup);
void levels_summary_show_levels(struct result *result, const struct setup *setup);
/* Adds the sentences that say where curve `other` costs and gains against the base. */
void levels_summary_say_verdict(struct result *result, const struct setup *setup, size_t other);
/* Says why a level of this setup lacks a capacity, and whether latency rises at the end. */
void levels_summary_note_edges(struct result *result, const struct setup *setup);
/* Explains each unusual name that the curves have, once. */
void levels_summary_note_names(struct result *result, const struct curves *curves);

struct phrase difference_text(const struct difference *difference); /* "+0.3 ±0.1%" */
void levels_summary_warn_of_clock(struct result *result, const struct curves *curves);
