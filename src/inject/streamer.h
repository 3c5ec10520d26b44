/* Gives single launches a window that makes one of their buffers streaming. That needs no
 * set-aside, and nothing of it outlasts the launch. */
#pragma once

#include "experiments/profile/picture.h"
#include "experiments/tune/search.h"
#include "watch/hooks.h"

/* Each names a launch as the nth of its kernel, in a graph or else since the step began. The window
 * follows an argument, so it stays right when buffers change places. */
struct stream_rules {
    struct anchor anchor;
    uint64_t key; /* differs for other rules */
    size_t count;
    struct stream_rule {
        uint32_t graph, kernel, occurrence, word;
        int64_t offset;
        uint64_t bytes;
    } list[TUNE_MAX_STREAMS];
};

void streamer_make_rules(struct stream_rules *rules, const struct picture *picture,
                         const struct tune_space *space, const struct tune_choice *choice);
/* Call it for every launch, also while `is_on` is false, so that it keeps count. True if it wants
 * streamer_after_launch too. */
bool streamer_before_launch(const struct stream_rules *rules, bool is_on,
                            const struct allocations *allocations, struct program_launch *launch);
void streamer_after_launch(const struct program_launch *launch);
