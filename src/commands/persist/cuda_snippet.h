/* The lines of CUDA that apply a setting, and undo it. */
#pragma once

#include "experiments/persist/candidates.h"

struct snippet {
    char text[2048]; /* "" for doing nothing */
};

/* A window's lines are host code that uses `hot` and `stream`. Those for streaming are device
 * code that uses `other`, `out`, `result` and `i`; `write_share` says which of them apply. */
struct snippet snippet_for(const struct setting *setting, double write_share);
