/* What outlives a kernel: the topic launches. */
#include "topics.h"

enum { CENSUSES = 48 };

static void l1_after_kernel(struct question_run *q)
{
    control_l1(q);
    struct action visit = residency_visit((struct lane){0});
    visit.step.mode = MODE_ca;
    l1_trial(q, CASE_KEPT, "loaded by the kernel before", ACTIONS(visit), (struct chase_step){0});
}

static void l2_after_kernel(struct question_run *q)
{
    question_trial(q, CONTROL_GONE, "never loaded", NO_ACTIONS);
    question_trial(q, CASE_KEPT, "loaded by the kernel before", ACTIONS(question_touch(q, 0)));
    question_trial(q, CASE_KEPT, "written by the kernel before",
                   ACTIONS(question_as_write(q, question_touch(q, 0))));
}

enum trace { SHARED_MARK, GLOBAL_MARK, SAME_SM };

/* Runs two censuses, and gives the share of the second's blocks that show the trace of the first.
 * For SAME_SM another kernel runs in between; for the others it would overwrite the marks. */
static bool count_traces(struct measure_context *context, enum trace trace, size_t other_blocks,
                         double *share)
{
    struct device *device = context->device;
    struct census before = {.blocks = (size_t)device->info.sm_count};
    struct census after = before;
    guard_begin(context);
    device_census(device, &before);
    if (trace == SAME_SM)
        device_census(device, &(struct census){.blocks = other_blocks});
    if (!device_census(device, &after) || device->disturbed)
        return false;
    size_t count = 0;
    for (size_t block = 0; block < after.blocks; block++)
        count += trace == SHARED_MARK   ? after.saw_shared[block]
                 : trace == GLOBAL_MARK ? after.saw_global[block]
                                        : after.sm[block] == before.sm[block];
    *share = (double)count / (double)after.blocks;
    return true;
}

/* The least share of blocks in any of several pairs of launches. */
static void note_census(struct question_run *q, enum trace trace, const char *label)
{
    struct evidence *evidence = question_note(q, CASE_KEPT, "%s", label);
    int clean = 0;
    for (int pair = 0; pair < CENSUSES; pair++) {
        double share = NAN;
        clean += count_traces(q->trials->context, trace, 1 + 7 * (size_t)pair, &share);
        evidence->share = fmin(evidence->share, share);
    }
    evidence->disturbed = 2 * clean < CENSUSES;
}

static void shared_after_kernel(struct question_run *q)
{
    note_census(q, SHARED_MARK, "blocks that found the last kernel's marks");
}

static void writes_after_kernel(struct question_run *q)
{
    note_census(q, GLOBAL_MARK, "blocks that saw another block's write");
}

static void same_sms(struct question_run *q)
{
    note_census(q, SAME_SM, "blocks on the same SM after another kernel ran");
}

const struct question launches_questions[] = {
    {"l1",
     "Does L1 survive the end of a kernel?",
     l1_after_kernel,
     rule_yes_no,
     {"yes", "no"},
     .works_without_persistence = true},
    {"l2",
     "Does L2?",
     l2_after_kernel,
     rule_yes_no,
     {"yes", "no", "only what was read or what was written"},
     .works_without_persistence = true},
    {"shared",
     "Is what a kernel left in shared memory still there for the next?",
     shared_after_kernel,
     rule_yes_no,
     {"yes", "no"},
     .works_without_persistence = true},
    {"writes",
     "Does the next kernel see the writes?",
     writes_after_kernel,
     rule_every,
     {"yes", "not always"},
     "yes",
     true},
    {"sms",
     "Do blocks return to the same SMs?",
     same_sms,
     rule_every,
     {"yes", "not always"},
     .works_without_persistence = true},
    {0},
};
