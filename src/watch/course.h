/* The passes of one profile, a step at a time: which comes next, when each is over, and the pace of
 * the undisturbed step. */
#pragma once

#include "experiments/profile/anchor.h"
#include "visits.h"

enum { COURSE_MOST_STRETCHES = 256 };

struct course {
    struct visitor visitor;
    struct anchor anchor; /* is of no kind if steps are marked by ranges, or do not exist */
    bool ends_with_range; /* what the program does between two ranges is no part of the step */
    bool is_brief;
    size_t place;    /* in the list of passes */
    bool is_waiting; /* the pass is queued whole, and its results have not arrived */
    bool is_in_step, is_step_spoilt, is_pass_spoilt, meets_host_wait;
    bool varies, may_leave_marks;
    int repeats, vain_waits, spoilt_passes;
    uint64_t spoilt_steps;                        /* in this pass */
    uint64_t launches, pass_launches;             /* in this step, and in the pass's usual ones */
    bool has_ended_at[2 * PICTURE_MOST_LAUNCHES]; /* some step had so many launches */
    uint64_t step_kernels, pass_kernels, pass_steps, all_steps, unusual_steps, unusual_kernels;
    struct visit *before_step; /* the last one of earlier steps */
    double began_ns;
    double pass_ns, usual_step_ns; /* when the pass began, and when a usual step last ended */
    /* Whole steps between two readings of the GPU's clock. */
    struct stretch_of_steps {
        struct probe_stamp *from, *to;
        uint64_t steps, kernels;
        double began_ns;
        double held_ns; /* for which hooks have kept an idle GPU waiting */
        bool is_unusual;
    } stretches[COURSE_MOST_STRETCHES], *stretch;
    size_t stretch_count;
    struct picture_time step;
    double median_step_ns, step_launches, other_share;
};

/* With the visitor ready. The guest's stream must be the program's at each call that follows. */
void course_begin(struct course *course);
void course_begin_step(struct course *course); /* which also ends the one before */
void course_end_step(struct course *course);
uint64_t course_nap(const struct course *course); /* how many launches the pace can do without */
void course_note_past_step(struct course *course, double now_ns); /* one began during a nap */
/* True if the launch is to be visited. */
bool course_note_launch(struct course *course, uint32_t kernels, bool waits_for_host);
/* Whether the step has not come for long, or comes only now and then. */
bool course_has_lost_step(const struct course *course, double now_ns);
/* Its results will not count, and it will be repeated. */
void course_spoil_pass(struct course *course);

/* Waits while the GPU makes progress, unless that has been in vain. True if all visits have
 * arrived.
 */
bool course_wait(struct course *course);
/* Afterwards no probe reads the program's memory, until the next launch. */
void course_stop_reading(struct course *course);
double course_progress(const struct course *course); /* 1 when it is done */
