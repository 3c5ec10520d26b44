/* Chooses the buffers that are worth trying, from allocations and kernels' arguments. Pure. */
#pragma once

#include "experiments/profile/allocations.h"
#include "message.h"

struct buffer_filter {
    bool (*accepts)(void *user, const struct allocation *allocation);
    void *user;
};

/* Fills the buffers of a space whose `l2_bytes` is set, and their labels, in the order of
 * allocation. Sorts `uses`.
 *
 * A pool puts many tensors into one allocation, so it is split where arguments point into it. An
 * allocation that no argument names is a buffer too, since libraries hide theirs. */
void buffers_choose(const struct allocations *allocations, struct buffer_filter filter,
                    struct uses *uses, struct tune_space *space, struct buffer_label *labels);
