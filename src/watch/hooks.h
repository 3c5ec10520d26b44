/* Tells a watcher what a program asks of NVIDIA's driver, for the functions of calls.def. */
#pragma once

#include "driver_call.h"
#include "experiments/profile/allocations.h"
#include "launch.h"

/* Calls never overlap. Those from `note_range` on may be NULL. */
struct watcher {
    /* False if there is nothing to do in this process. */
    bool (*start)(const struct allocations *allocations);
    /* True if it wants `after_launch` too, which comes even if the launch fails. */
    bool (*before_launch)(struct program_launch *launch);
    void (*after_launch)(const struct program_launch *launch, bool has_succeeded);
    /* For each launch of a nap, before any other call. The thread may be in another context. */
    void (*catch_up)(struct program_launch *launch, double now_ns);
    void (*note_profiler)(bool is_recording);          /* the program's own */
    void (*forget_memory)(uint64_t from, uint64_t to); /* before it is freed */
    void (*forget_context)(const struct queue *queue);
    bool (*has_left)(void); /* it has undone everything, and needs no more calls */

    void (*note_range)(bool begins);
    void (*before_allocation)(uint64_t bytes);
    void (*interrupt)(void); /* something other than a launch is about to change L2's settings */
    /* The program is about to set the set-aside, which is then its own and is never restored. */
    void (*yield_set_aside)(bool changes_it);
    /* The set-aside that the thread's context would have without us. */
    uint64_t (*hide_set_aside)(uint64_t bytes);
};

/* From now until the watcher has left. */
void hooks_start(const struct watcher *given);
void hooks_stop(void); /* sooner, while no hook is under way */
