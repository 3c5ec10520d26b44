/* One search of one step, a launch at a time: the timings, and their budget. */
#pragma once

#include "clearer.h"
#include "experiments/tune/plan.h"
#include "replay.h"
#include "streamer.h"

struct searcher {
    const struct allocations *allocations;
    const struct saved_plan *plan; /* to check in place of a search; may be NULL */
    struct pinner *pinner;
    struct picture *picture;
    struct step step;
    struct timing timing;
    struct clearer clearer;
    struct replay replay;
    struct stream_rules rules; /* of the choice that is being timed */
    struct decision decision;
    bool wants_answer; /* it has a step, and has not decided */
    bool is_under_way; /* it can be resumed */
    bool has_lost_buffers;
    int searches;
    double began_ns, launch_ns;
    /* One budget serves all searches until one decides. This one began with `first_share` gone. */
    double spent_ns, spent_steps, first_share;
    double step_share; /* the profile's step, in which the decision is told, over the one that is
                          timed */
};

/* Starts a decision from `picture`, with the buffers of allocations up to `last_allocation`. False
 * if that is the whole decision, or with the error if the plan does not fit. */
bool searcher_take_picture(struct searcher *searcher, uint64_t last_allocation);
/* False if too many searches have been made. */
bool searcher_take_step(struct searcher *searcher, const struct step *step);
/* Call it for each launch of the step until there is an answer, whether or not the search can go on
 * just then. False once the budget is spent. */
bool searcher_spend(struct searcher *searcher, double now_ns);
const char *searcher_why_spent(const struct searcher *searcher);

enum search_news {
    SEARCH_GOES_ON,
    SEARCH_HAS_DECIDED, /* and the GPU is idle */
    SEARCH_LOST_ITS_BUFFERS,
    SEARCH_IS_SET_BACK, /* with `why` */
};

/* Begins the search or resumes it, before a launch and with the GPU idle. With both of these, a
 * failure is left as the error. */
enum search_news searcher_start(struct searcher *searcher, const struct queue *queue,
                                const char **why);
/* Call it before each further launch of the step. */
enum search_news searcher_advance(struct searcher *searcher, const struct program_launch *launch,
                                  const char **why);
void searcher_forget_memory(struct searcher *searcher, uint64_t from, uint64_t to);
