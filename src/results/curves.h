/* Sweep rows as curves, each with its levels. */
#pragma once

#include "analysis/levels.h"
#include "base/text.h"
#include "table.h"

struct read_curve {
    struct curve curve;
    struct levels levels;
    size_t setup;     /* curves that differ only in their mode share this number, from 0 up */
    size_t setup_row; /* one of its rows, for the device and the settings */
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
bool curves_from_rows_after(const struct table *rows, size_t skipped, struct curves *curves);
void curves_free(struct curves *curves);

/* Negative if `a` is the base to which `b` is compared: ca, plain, the other loads and atomic,
 * then the remaining hops; within these by name. The order of the rows, which a spreadsheet may
 * change, plays no part. */
int curves_mode_order(const struct curve *a, const struct curve *b);

/* The curve that represents a setup: the one with the most levels. That is `ca` rather than `cg`,
 * which has no L1. */
const struct read_curve *curves_richest(const struct curves *curves, size_t setup);

/* A run's value of a setting, written alike however a spreadsheet has saved it; "" for none. */
struct phrase curves_setting(const struct table *rows, size_t row, const char *name);
