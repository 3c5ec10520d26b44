/* The topic set-aside. */
#include "topics.h"

static void at_start(struct inquiry *q)
{
    const struct device *device = q->lab->rig->device;
    note_bytes(note(q, CASE_KEPT, "as found"), device->found_set_aside_bytes);
    note_bytes(note(q, ASIDE, "the largest"), q->set_aside_bytes);
}

static void ask_for(struct inquiry *q, uint64_t bytes)
{
    uint64_t granted_bytes = 0;
    device_set_aside(q->lab->rig->device, bytes, &granted_bytes);
    struct evidence *evidence = note(q, CASE_KEPT, "asked for %s", units_size((double)bytes).text);
    evidence->offset_bytes = (double)bytes;
    note_bytes(evidence, granted_bytes);
}

static void rounding(struct inquiry *q)
{
    ask_for(q, 1);
    for (uint64_t part = 1; part <= 3; part++)
        ask_for(q, whole_pages(q->set_aside_bytes * part / 7 * 2));
}

/* A set that L2 holds with some room to spare, and whose kernels have no window. */
static struct action neighbour(struct inquiry *q)
{
    lab_lay(q->lab, whole_pages(rig_l2_bytes(q->lab->rig) / 3));
    return lab_visit((struct lane){0});
}

static void cost_unused(struct inquiry *q)
{
    struct action visit = neighbour(q);
    device_set_aside(q->lab->rig->device, 0, NULL);
    trial(q, CASE_KEPT, "no set-aside", ACTIONS(visit, visit));
    device_set_aside(q->lab->rig->device, q->set_aside_bytes, NULL);
    trial(q, CASE_KEPT, "the largest and nothing pinned", ACTIONS(visit, visit));
}

static void cost_full(struct inquiry *q)
{
    struct action visit = neighbour(q);
    struct region pinned = rig_other(q->lab->rig, whole_pages(q->set_aside_bytes / 10 * 9));
    struct action fill = lab_touch(pinned, lab_window(STREAM_A, pinned, ACCESS_PERSISTING, 1));
    trial(q, CASE_KEPT, "nothing pinned", ACTIONS(visit, visit));
    trial(q, CASE_KEPT, "9/10 of the largest pinned", ACTIONS(fill, visit, visit));
}

const struct question set_aside_questions[] = {
    {"start", "What is the set-aside before a program sets it?", at_start, .rule = rule_size},
    {"rounding", "How is it rounded?", rounding, rule_rounding, .words = {"not at all"}},
    {"unused",
     "What does it cost a neighbour of a third of L2 while nothing is pinned?",
     cost_unused,
     rule_latency,
     {"it gains", "it slows it", "nothing"},
     .promised = "nothing"},
    {"full", "What does it cost that neighbour when it is full?", cost_full, rule_latency,
     .words = {"it gains", "it slows it", "nothing"}},
    {0},
};
