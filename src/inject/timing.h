/* Times a program's step under one pin, from inside its launches.
 *
 * The GPU is idle at the start and at the end, so the host's clock covers all of its streams. */
#pragma once

#include "device/cuda/driver.h"
#include "experiments/tune/search.h"
#include "step.h"

struct timing {
    const struct step *step;
    double step_ns;         /* the latest under no pin; INFINITY before the first */
    uint64_t launches, due; /* since the last wait, and how many there are to be */
    uint64_t timed_launches;
    bool is_warm, is_baseline;
    double start_ns;
};

/* Call it before a launch, with the GPU idle. That launch is the first that counts. */
bool timing_begin(struct timing *timing, struct pinner *pinner, const struct pin *pin,
                  bool at_length);
/* Call it before each further launch. True at the end, which leaves the GPU idle. Unless it
 * `may_wait` it makes no CUDA call, and goes on for more steps. A failure is left as the error. */
bool timing_advance(struct timing *timing, CUstream stream, bool may_wait, double *step_ns);
