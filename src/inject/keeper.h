/* Keeps the winner pinned, and times the step now and then. If that time has changed, it checks
 * against the baseline that the pin still gains. */
#pragma once

#include "arguments.h"
#include "timing.h"

struct keeper {
    bool has_pin;    /* false once its memory is gone or it has stopped gaining */
    bool has_paused; /* for other work, at least once */
    struct pin pin;
    struct step step;
    struct timing timing;
    enum { KEEPER_WAITS, KEEPER_LOOKS, KEEPER_TIMES_PIN, KEEPER_TIMES_BASELINE } doing;
    double due_ns, check_began_ns, pinned_ns;
    double half_gain_ns; /* the step with half of the gain that was last measured */
    double usual_ns;     /* the step at the first look after pinning; NAN before it */
    int failed_checks;
    bool is_in_arguments; /* the step's kernels were seen to get an address in the pin */
    uint64_t scanned;     /* launches since `scan_ns` that got none */
    double scan_ns;
};

void keeper_take(struct keeper *keeper, const struct pin *pin, const struct timing *timing,
                 const struct uses *surveyed, double half_gain_ns);
/* Pins, and starts the wait for the next check. Call it with the GPU idle. */
bool keeper_resume(struct keeper *keeper, struct pinner *pinner);
/* Call these two before each launch while the step runs. The first gives the pin up if the same
 * kernels have turned to other data. */
void keeper_check_data(struct keeper *keeper, const struct allocations *allocations,
                       const struct program_launch *launch, double now_ns);
void keeper_advance(struct keeper *keeper, struct pinner *pinner,
                    const struct program_launch *launch, double now_ns);
