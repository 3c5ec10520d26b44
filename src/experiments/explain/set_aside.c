/* The topic set-aside. */
#include "topics.h"

#include "measure/rounds.h"

#include <math.h>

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

static void note_pass(struct inquiry *q, const char *label, double write_share, uint64_t bytes)
{
    static const struct rounds_plan plan = {.warm_rounds = 2, .timed_ns = 0.5e6};
    struct rig *rig = q->lab->rig;
    struct loop_step loop = {
        {{WORK_PASS, rig_other(rig, lab_evict_bytes(rig)), .write_share = write_share}},
        .work_count = 1};
    uint64_t granted_bytes = 0;
    device_set_aside(rig->device, bytes, &granted_bytes);
    struct evidence *evidence = note(q, CASE_KEPT, "%s", label);
    evidence->set_aside_bytes = (double)granted_bytes;
    evidence->unit = "ns";
    evidence->disturbed = true;
    double round_ns = NAN;
    for (int attempt = 0; attempt < q->lab->attempts && evidence->disturbed; attempt++) {
        guard_begin(rig);
        struct round_times times = rounds_time(rig, loop, &plan, &round_ns);
        evidence->disturbed = !guard_end(rig);
        evidence->value = evidence->disturbed ? NAN : 1e3 * times.round_us.mean;
        evidence->ci95_pct = evidence->disturbed ? NAN : stats_ci95_pct(&times.round_us);
    }
    rig_count(rig, evidence->disturbed);
}

/* Kernels that pass over several times L2, at each step of the set-aside and with no window. */
static void cost_unused(struct inquiry *q)
{
    enum { MOST_STEPS = 16 };
    static const struct {
        const char *label;
        double write_share;
    } passes[] = {{"reads", 0}, {"writes", 1}, {"copies", 0.5}};
    uint64_t step_bytes = 0;
    device_set_aside(q->lab->rig->device, 1, &step_bytes);
    uint64_t steps =
        step_bytes ? units_least(q->set_aside_bytes / step_bytes, MOST_STEPS) : MOST_STEPS;
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        for (uint64_t step = 0; step <= steps && steps > 0; step++)
            note_pass(q, passes[i].label, passes[i].write_share, q->set_aside_bytes * step / steps);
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
    {"unused", "What does it cost kernels that pass over much memory, while nothing is pinned?",
     cost_unused, rule_slows, .words = {"it slows", "nothing"}},
    {"full", "What does it cost reads of a third of L2, with no window, when it is full?",
     cost_full, rule_latency, .words = {"it gains", "it slows it", "nothing"}},
    {0},
};
