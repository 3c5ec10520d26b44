/* Measures a running program's step from inside its launches, and then leaves. */
#pragma once

#include "device/guest.h"
#include "experiments/profile/picture.h"
#include "hooks.h"

/* The functions are called from the hooks, on the program's threads. */
struct profiler_setup {
    double delay_ns; /* before it looks for a step */
    bool has_ranges; /* steps are told by hooks_note_range, and other launches are not measured */
    /* The program runs its step only for us, so there is no start-up to pass over. */
    bool is_called;
    bool is_brief; /* fewer rounds, which tell what a step can gain but less of each kernel */
    /* Tensors whose extent the program has told. They must outlive the profile. */
    const struct guest_range *known;
    size_t known_count;
    void (*note_progress)(double share);
    void (*note_pending)(const char *why); /* why there is no answer if the program ends now */
    /* Called once. If there is no picture, the thread's error says why. A picture is valid only
     * during the call. */
    void (*finish)(const struct picture *picture);
};

/* For hooks_start. A process can be profiled again once the watcher has left. */
const struct watcher *profiler_watcher(const struct profiler_setup *setup);
/* Leaves as soon as it can, without `finish`. */
void profiler_cancel(void);
/* Ends a profile at once, without `finish`, and gives back what it holds. The program must be idle,
 * with no hook under way. It does nothing if the watcher has left. */
void profiler_abort(void);
