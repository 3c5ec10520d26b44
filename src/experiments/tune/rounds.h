/* Times a candidate between two baselines, and repeats a round that the host disturbed. */
#pragma once

#include "search.h"

enum { ROUNDS_REMEMBERED_BASELINES = 96 };

struct tune_rounds {
    struct tune_timer timer;
    struct tune_choice baseline;
    enum tune_length length;
    bool has_stopped;
    size_t timings;
    /* How many more timings may be spent on repeating disturbed rounds. A disturbance can be
     * recognised only in a baseline, so repeats drop slow baselines but keep slow candidates, which
     * makes all candidates look a little slower. Rounds that are reported therefore get no
     * repeats. */
    int repeats_left;
    double baselines_ns[ROUNDS_REMEMBERED_BASELINES];
    size_t baseline_count;
};

/* The share of the search's budget that is gone: of its time, or of a thousand timings. */
double tune_rounds_spent(const struct tune_rounds *rounds);
/* Whether the time is nearly gone, or will be once this share of it is used. */
bool tune_rounds_are_late(const struct tune_rounds *rounds, double needed);
/* Call it before the first round of this length. */
void tune_rounds_begin(struct tune_rounds *rounds, enum tune_length length);
double tune_rounds_latest_baseline_ns(const struct tune_rounds *rounds);
void tune_rounds_add(struct tune_rounds *rounds, struct tune_trial *trial);
void tune_rounds_add_up_to(struct tune_rounds *rounds, struct tune_trial *trial, size_t count);
