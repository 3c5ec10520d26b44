/* Times a program's step under one pin, from inside its launches.
 *
 * The GPU is idle at the start and at the end, so the host's clock covers all of its streams. */
#pragma once

#include "device/cuda/driver.h"
#include "experiments/tune/window.h"
#include "step.h"

struct timing {
    const struct step *step;
    struct tune_pace pace;
    struct tune_window window;
    size_t part;
    uint64_t launches; /* in this part */
    double start_ns;
    bool is_baseline;
};

/* Call it before a launch, with the GPU idle. That launch is the first that counts. */
bool timing_begin(struct timing *timing, struct pinner *pinner, const struct pin *pin,
                  enum tune_length length);
/* The same, with whatever is pinned left as it is. */
void timing_begin_as_is(struct timing *timing, enum tune_length length);
/* Call it before each further launch. True at the end, which leaves the GPU idle. Unless it
 * `may_wait` it makes no CUDA call, and goes on for more steps. A failure is left as the error. */
bool timing_advance(struct timing *timing, CUstream stream, bool may_wait, double *step_ns);
