/* One search of one step, a launch at a time: the survey, the timings, and their budget. */
#pragma once

#include "replay.h"
#include "survey.h"
#include "timing.h"

struct searcher {
    const struct allocations *allocations;
    struct pinner *pinner;
    struct step step;
    struct survey survey;
    struct timing timing;
    struct replay replay;
    struct decision decision;
    bool wants_answer; /* it has a step, and has not decided */
    bool is_under_way; /* its survey is done, and it can be resumed */
    uint32_t freed_buffers;
    int searches;
    double busy_ns, began_ns, launch_ns;
    /* One budget serves all searches until one decides. This one began with `first_share` gone. */
    double spent_ns, spent_steps, first_share;
    double hook_ns[32]; /* samples of what watching adds to a launch */
    size_t hook_count;
};

/* False if too many searches have been made. */
bool searcher_take_step(struct searcher *searcher, const struct step *step);
/* Call it for each launch of the step until there is an answer, whether or not the search can go on
 * just then. False once the budget is spent. */
bool searcher_spend(struct searcher *searcher, double now_ns);
const char *searcher_why_spent(const struct searcher *searcher);
void searcher_note_hook(struct searcher *searcher, double ns);
/* Call these two before a launch, with the GPU idle. */
void searcher_begin_survey(struct searcher *searcher, const struct program_launch *launch);
void searcher_resume(struct searcher *searcher);

enum search_news {
    SEARCH_GOES_ON,
    SEARCH_HAS_DECIDED, /* and the GPU is idle */
    SEARCH_LOST_ITS_BUFFERS,
    SEARCH_IS_SET_BACK, /* with `why` */
};

/* Call it before each further launch of the step. A failure is left as the error. */
enum search_news searcher_advance(struct searcher *searcher, const struct program_launch *launch,
                                  const char **why);
void searcher_forget_memory(struct searcher *searcher, uint64_t from, uint64_t to);
