/* Keeps the winner in force, and times the step now and then. If that time has changed, it checks
 * against the baseline that it still gains. */
#pragma once

#include "searcher.h"

struct keeper {
    bool has_plan;   /* false once its memory is gone or it has stopped gaining */
    bool has_paused; /* for other work, at least once */
    struct pin pin;
    struct stream_rules rules;
    struct step step;
    struct timing timing;
    enum { KEEPER_WAITS, KEEPER_LOOKS, KEEPER_TIMES_PIN, KEEPER_TIMES_BASELINE } doing;
    double due_ns, check_began_ns, pinned_ns;
    double half_gain_ns; /* the step with half of the gain that was last measured */
    double usual_ns;     /* the step at the first look after pinning; NAN before it */
    int failed_checks;
    bool is_in_arguments; /* the step's kernels were seen to get an address in the pin */
    uint64_t user;        /* the token of a launch that gets one; 0 until that is found */
    uint64_t launches, last_use, longest_gap; /* counted from the decision on */
};

void keeper_take(struct keeper *keeper, const struct searcher *searcher);
/* Pins, and starts the wait for the next check. Call it with the GPU idle. */
bool keeper_resume(struct keeper *keeper, struct pinner *pinner);
/* Call it for each launch of the step's kernels, pinned or not. False, with the step interrupted,
 * while they work on other data. */
bool keeper_finds_its_data(struct keeper *keeper, const struct program_launch *launch,
                           double now_ns);
/* Call it before each launch while the step runs. */
void keeper_advance(struct keeper *keeper, struct pinner *pinner,
                    const struct program_launch *launch, double now_ns);
