/* The topic set-aside. */
#include "topics.h"

#include "measure/rounds.h"

static void at_start(struct question_run *q)
{
    const struct device *device = q->trials->context->device;
    question_note_bytes(question_note(q, CASE_KEPT, "as found"), device->found_set_aside_bytes);
    question_note_bytes(question_note(q, ASIDE, "the largest"), q->set_aside_bytes);
}

static void ask_for(struct question_run *q, uint64_t bytes)
{
    uint64_t granted_bytes = 0;
    device_set_aside(q->trials->context->device, bytes, &granted_bytes);
    struct evidence *evidence =
        question_note(q, CASE_KEPT, "asked for %s", units_size((double)bytes).text);
    evidence->offset_bytes = (double)bytes;
    question_note_bytes(evidence, granted_bytes);
}

static void rounding(struct question_run *q)
{
    ask_for(q, 1);
    for (uint64_t part = 1; part <= 3; part++)
        ask_for(q, whole_pages(q->set_aside_bytes * part / 7 * 2));
}

/* Lays a chain of a third of L2, which fits with room to spare, and returns a visit to it with no
 * window. */
static struct action neighbour(struct question_run *q)
{
    residency_lay(q->trials, whole_pages(context_l2_bytes(q->trials->context) / 3));
    return residency_visit((struct lane){0});
}

static void note_pass(struct question_run *q, const char *label, double write_share, uint64_t bytes)
{
    static const struct rounds_plan plan = {.warm_rounds = 2, .timed_ns = 0.5e6};
    struct measure_context *context = q->trials->context;
    struct loop_step loop = {{{WORK_PASS, context_other(context, residency_evict_bytes(context)),
                               .write_share = write_share}},
                             .work_count = 1};
    uint64_t granted_bytes = 0;
    device_set_aside(context->device, bytes, &granted_bytes);
    struct evidence *evidence = question_note(q, CASE_KEPT, "%s", label);
    evidence->set_aside_bytes = (double)granted_bytes;
    evidence->unit = "ns";
    evidence->disturbed = true;
    double round_ns = NAN;
    for (int attempt = 0; attempt < q->trials->attempts && evidence->disturbed; attempt++) {
        guard_begin(context);
        struct round_times times = rounds_time(context, loop, &plan, &round_ns);
        evidence->disturbed = !guard_end(context);
        evidence->value = evidence->disturbed ? NAN : 1e3 * times.round_us.mean;
        evidence->ci95_pct = evidence->disturbed ? NAN : stats_ci95_pct(&times.round_us);
    }
    context_count(context, evidence->disturbed);
}

/* Times kernels that pass over several times the size of L2, with no window, at each step of the
 * set-aside. */
static void cost_unused(struct question_run *q)
{
    enum { MOST_STEPS = 16 };
    static const struct {
        const char *label;
        double write_share;
    } passes[] = {{"reads", 0}, {"writes", 1}, {"copies", 0.5}};
    uint64_t step_bytes = 0;
    device_set_aside(q->trials->context->device, 1, &step_bytes);
    uint64_t steps = step_bytes ? min_u64(q->set_aside_bytes / step_bytes, MOST_STEPS) : MOST_STEPS;
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        for (uint64_t step = 0; step <= steps && steps > 0; step++)
            note_pass(q, passes[i].label, passes[i].write_share, q->set_aside_bytes * step / steps);
}

static void cost_full(struct question_run *q)
{
    struct action visit = neighbour(q);
    struct region pinned =
        context_other(q->trials->context, whole_pages(q->set_aside_bytes / 10 * 9));
    struct action fill =
        residency_touch(pinned, residency_window(STREAM_A, pinned, ACCESS_PERSISTING, 1));
    question_trial(q, CASE_KEPT, "nothing pinned", ACTIONS(visit, visit));
    question_trial(q, CASE_KEPT, "9/10 of the largest pinned", ACTIONS(fill, visit, visit));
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
