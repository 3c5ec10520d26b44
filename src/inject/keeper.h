/* Keeps the winner pinned, and times the step now and then. If that time has changed, it checks
 * against the baseline that the pin still gains. */
#pragma once

#include "launch.h"
#include "timing.h"

struct keeper {
    bool has_pin;    /* false once its memory is gone or it has stopped gaining */
    bool has_paused; /* while another step ran, at least once */
    bool has_graphs;
    struct pin pin;
    struct step step;
    struct timing timing;
    enum { KEEPER_WAITS, KEEPER_LOOKS, KEEPER_TIMES_PIN, KEEPER_TIMES_BASELINE } doing;
    double due_ns, check_began_ns, pinned_ns;
    double half_gain_ns; /* the step with half of the gain that was last measured */
    double usual_ns;     /* the step at the first look after pinning; NAN before it */
    int failed_checks;
};

void keeper_take(struct keeper *keeper, const struct pin *pin, const struct timing *timing,
                 double half_gain_ns, bool has_graphs);
/* Pins, and starts the wait for the next check. Call it with the GPU idle. */
bool keeper_resume(struct keeper *keeper, struct pinner *pinner);
/* The same, after pins have been tried: it first clears their traces, if the step has graphs. */
bool keeper_settle(struct keeper *keeper, struct pinner *pinner);
/* Call it before each launch while the step runs. */
void keeper_advance(struct keeper *keeper, struct pinner *pinner, const struct launch *launch);
