/* Keeps the winner pinned, and now and then checks against the baseline that it still gains. */
#pragma once

#include "launch.h"
#include "timing.h"

struct keeper {
    bool has_pin;    /* false once its memory is gone or it has stopped gaining */
    bool has_paused; /* while another step ran, at least once */
    struct pin pin;
    struct step step;
    struct timing timing;
    enum { KEEPER_WAITS, KEEPER_TIMES_PIN, KEEPER_TIMES_BASELINE } doing;
    double due_ns, check_began_ns, pinned_ns;
    int failed_checks;
};

void keeper_take(struct keeper *keeper, const struct pin *pin, const struct timing *timing);
/* Pins, and starts the wait for the next check. Call it with the GPU idle. */
bool keeper_resume(struct keeper *keeper, struct pinner *pinner);
/* Call it before each launch while the step runs. */
void keeper_advance(struct keeper *keeper, struct pinner *pinner, const struct launch *launch);
