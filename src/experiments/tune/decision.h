/* What `tune` has found for one step. It is plain data, and refers to that step's picture. */
#pragma once

#include "search.h"

/* How a user can recognise one of the space's buffers. */
struct buffer_label {
    struct use_place place; /* a launch that uses it */
    uint64_t allocation;    /* counted from 1, over all that the process made on GPUs */
    uint64_t offset_bytes;
};

enum decision_basis {
    BASIS_PROFILE, /* it showed that the cache has too little to give, so nothing was tried */
    BASIS_SEARCH,
    BASIS_NO_SEARCH, /* one was worth making, and `why_not` says what kept it from an end */
    BASIS_PLAN,      /* a saved plan was timed, as the outcome's `best`, and nothing else */
};

struct decision {
    enum decision_basis basis;
    char why_not[512];
    /* Without a search or a plan, the outcome has only a verdict and `baseline_ns`. */
    struct tune_space space;
    struct buffer_label labels[TUNE_MAX_BUFFERS];
    struct tune_outcome outcome;
    /* What ending the slow state of graphs has gained, before anything else was tried. It has no
     * rounds unless that gain was there and lasted. `baseline_ns` is the step after it. */
    struct change clearing;
    bool falls_back;   /* clearing gained, but the program soon brought the slow state on again */
    double kept_share; /* of the pinned lines; NAN if unknown */
    double search_s;   /* the profile included */
};

/* "pin", which may also stream; "stream"; "clear", if only that gains; "leave"; "inconclusive". */
const char *decision_verdict_name(const struct decision *decision);
