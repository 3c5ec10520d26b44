/* Times a program's step under one pin, from inside its launches.
 *
 * The GPU is idle at the start and at the end, so the host's clock covers all of its streams. */
#pragma once

#include "experiments/profile/step.h"
#include "experiments/tune/window.h"
#include "watch/launch.h"

struct timing {
    const struct step *step;
    struct tune_pace pace;
    struct tune_window window;
    size_t part;
    uint64_t launches; /* in this part */
    double start_ns;
    bool is_baseline;  /* the caller sets it once a timing has begun */
    bool was_held_up;  /* its latest try to end a part failed */
    int interruptions; /* since a timing last came to its end */
};

/* queue_drain. The pinner's kernels then go into the stream of the program's latest kernel, since a
 * second stream can slow its graphs. */
bool timing_drain(struct queue *queue, const struct pinner *pinner,
                  const struct program_launch *next);

/* Call it before a launch, with the GPU idle. That launch is the first that counts. */
bool timing_begin(struct timing *timing, struct pinner *pinner, const struct pin *pin,
                  enum tune_length length);
/* The same, with whatever is pinned left as it is. */
void timing_begin_as_is(struct timing *timing, enum tune_length length);
/* For so many launches, timing_advance would only add to `launches`. */
uint64_t timing_launches_left(const struct timing *timing);
/* Call it before each further launch. True at the end, which leaves the GPU idle. While the GPU
 * cannot be waited for, it goes on for more steps. */
bool timing_advance(struct timing *timing, const struct pinner *pinner,
                    const struct program_launch *launch, double *step_ns);
