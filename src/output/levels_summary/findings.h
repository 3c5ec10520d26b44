/* The reading of one setup: curves that differ only in their mode. */
#ifndef L2CHASE_READING_H
#define L2CHASE_READING_H

#include "analysis/mode_difference.h"
#include "results/curves.h"

struct setup {
    const struct table *rows;
    const struct read_curve *const *curve; /* the base, to which the others are compared, first */
    size_t count;
};

static inline struct differences setup_differences(const struct setup *setup, size_t other)
{
    struct differences differences;
    verdict_find(&setup->curve[0]->curve, &setup->curve[0]->levels, &setup->curve[other]->curve,
                 &differences);
    return differences;
}

/* Puts a level's name, latencies and capacities in the last row. */
void reading_put_level(struct table *table, const struct level *level, int decimals);
/* Adds a heading with the device and whatever tells this setup from the other `curves`. */
void reading_show_heading(struct result *result, const struct setup *setup,
                          const struct curves *curves);
/* ca and cg share their edges past L1, so one table shows both, and their difference. */
bool setup_is_side_by_side(const struct setup *setup);
void reading_show_levels(struct result *result, const struct setup *setup);
/* Adds the sentences that say where curve `other` costs and gains against the base. */
void reading_say_verdict(struct result *result, const struct setup *setup, size_t other);

struct difference_text {
    char text[64];
};

struct difference_text difference_text(const struct difference *difference); /* "+0.3 ±0.1%" */

#endif
