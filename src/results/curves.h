/* Sweep rows as curves, and their reading: the levels and the verdict between modes. */
#pragma once

#include "analysis/levels.h"
#include "result.h"

struct read_curve {
    struct curve curve;
    struct levels levels;
    size_t setup;     /* curves that differ only in their mode share this number, from 0 up */
    size_t first_row; /* for the device and settings, which all its rows share */
    size_t noisy_rows, disturbed_rows;
    size_t incomplete_rows; /* left out for lack of a unit that most of the others have */
};

struct curves {
    struct read_curve *curve; /* in order of first appearance */
    size_t count;
    size_t setup_count;
};

/* Keeps rows of different runs, devices, settings, memories and modes apart, skips rows of other
 * kinds, and finds each curve's levels. The curves point into `rows`. */
bool curves_from_rows(const struct table *rows, struct curves *curves);
void curves_free(struct curves *curves);

/* Negative if `a` is the base to which `b` is compared: ca, plain, then by name. The order of the
 * rows, which a spreadsheet may change, plays no part. */
int curves_mode_order(const struct curve *a, const struct curve *b);

/* The curve that speaks for a setup: the one with the most levels, as `ca` has L1 and `cg` not. */
const struct read_curve *curves_richest(const struct curves *curves, size_t setup);

/* The columns whose values keep setups apart; NULL after the last. */
const char *curves_setup_column(size_t index);

/* Adds the findings `levels` and `verdict` to the result, with their summary. */
bool levels_summary_add(struct result *result, const struct table *rows,
                        const struct curves *curves);
/* Warns of the rows of a recording that were left out, and of the noisy ones that were kept. */
void levels_summary_warn(struct result *result, const struct curves *curves);
