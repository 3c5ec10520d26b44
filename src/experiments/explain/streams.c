/* Whose kernels a window covers: the topics streams, windows and graphs. */
#include "topics.h"

static void other_stream(struct question_run *q)
{
    control_pinning(q);
    struct action leave_window = question_pin(q);
    leave_window.step.region = context_other(q->trials->context, KIB);
    question_trial(q, CASE_KEPT, "window on A; read from B",
                   ACTIONS(leave_window, question_touch(q, STREAM_B), question_evict(q)));
    question_trial(q, CASE_KEPT, "window on A; written from B",
                   ACTIONS(leave_window, question_as_write(q, question_touch(q, STREAM_B)),
                           question_evict(q)));
}

static void shared_lines(struct question_run *q)
{
    question_trial(q, CONTROL_GONE, "never loaded", NO_ACTIONS);
    question_trial(q, CASE_KEPT, "loaded by A", ACTIONS(question_touch(q, STREAM_A)));
    if (!q->trials->context->device->info.no_persistence)
        question_trial(q, CASE_KEPT, "pinned by A", ACTIONS(question_pin(q), question_evict(q)));
}

const struct question streams_questions[] = {
    {"covers",
     "Does a window set on stream A cover a kernel in stream B?",
     other_stream,
     rule_yes_no,
     {"yes", "no", "only its reads or its writes"},
     .promised = "no"},
    {"shares",
     "Does B hit on lines that A loaded or pinned?",
     shared_lines,
     rule_yes_no,
     {"yes", "no", "only some"},
     .works_without_persistence = true},
    {0},
};

static struct region slice(struct region whole, uint64_t index, uint64_t count)
{
    uint64_t bytes = whole.bytes / count;
    return (struct region){whole.buffer, whole.offset + index * bytes, bytes};
}

static struct action pin_slice(struct region whole, int index, int count)
{
    struct region part = slice(whole, (uint64_t)index, (uint64_t)count);
    return residency_touch(part, residency_window(1 + index, part, ACCESS_PERSISTING, 1));
}

static void many_windows(struct question_run *q)
{
    enum { WINDOWS = DEVICE_MAX_STREAMS - 1 };
    struct action actions[WINDOWS + 2] = {0};
    for (int i = 0; i < WINDOWS; i++)
        actions[i] = pin_slice(q->hot, i, WINDOWS);
    actions[WINDOWS] = question_evict(q);
    actions[WINDOWS].step.lane.stream = 0;
    control_pinning(q);
    question_trial(q, CASE_KEPT, "64 windows on 64 streams", actions);
}

static void note_half(struct question_run *q, const char *label, struct residency outcome,
                      uint64_t half)
{
    const struct residency_trials *trials = q->trials;
    float cycles[RESIDENCY_PROBE_HOPS];
    size_t count = 0;
    for (size_t hop = 0; hop < trials->step.trace_hops; hop++)
        if (2 * residency_offset_bytes(trials, hop) / placed_chain_span_bytes(&trials->placed) ==
            half)
            cycles[count++] = trials->trace[hop];
    struct evidence *evidence = question_note(q, CASE_KEPT, "%s", label);
    evidence->share =
        outcome.disturbed ? NAN : hit_classifier_kept_share(&trials->classifier, cycles, count);
    evidence->disturbed = outcome.disturbed;
}

static void competing_windows(struct question_run *q)
{
    control_pinning(q);
    struct region both = residency_lay(q->trials, whole_pages(q->set_aside_bytes * 3 / 2));
    struct residency outcome = residency_run(
        q->trials, ACTIONS(pin_slice(both, 0, 2), pin_slice(both, 1, 2), question_evict(q)),
        RESIDENCY_PROBE_HOPS);
    note_half(q, "the earlier region", outcome, 0);
    note_half(q, "the later region", outcome, 1);
}

/* A Streaming window on the other data spares the hot data only if it is in force. */
static void spare_with(struct question_run *q, enum role role, const char *label,
                       uint64_t window_bytes)
{
    struct region other = context_other(q->trials->context, window_bytes);
    question_trial(
        q, role, label,
        ACTIONS(question_touch(q, STREAM_A),
                residency_touch(other, residency_window(STREAM_B, other, ACCESS_STREAMING, 1))));
}

static void longest_window(struct question_run *q)
{
    const struct device_info *info = &q->trials->context->device->info;
    struct action unspared = residency_evict(q->trials, info->max_window_bytes, MODE_plain);
    question_trial(q, CONTROL_GONE, "that much streamed with no window",
                   ACTIONS(question_touch(q, STREAM_A), unspared));
    spare_with(q, CONTROL_KEPT, "through a Streaming window 4 KiB shorter",
               device_window_bytes(info));
    spare_with(q, CASE_KEPT, "through one of the largest size", info->max_window_bytes);
}

const struct question windows_questions[] = {
    {"limit", "Is there a limit to how many regions are pinned at once?", many_windows, rule_always,
     .words = {"none up to 64", "yes"}},
    {"longest", "Does a window of the largest size that the driver reports take effect?",
     longest_window, rule_yes_no, .words = {"yes", "no: it is accepted and then ignored"}},
    {"sharing", "How do two regions, each 3/4 of the set-aside, share it?", competing_windows,
     rule_shares,
     .words = {"the earlier keeps its lines", "the later displaces the earlier", "evenly"}},
    {0},
};

static void attach_trial(struct question_run *q, const char *label, enum attach attach)
{
    struct action attached = question_pin(q);
    attached.step.lane.window.attach = attach;
    question_trial(q, CASE_KEPT, label, ACTIONS(attached, question_evict(q)));
    question_trial(q, CASE_KEPT, phrase_of("%s: written", label).text,
                   ACTIONS(question_as_write(q, attached), question_evict(q)));
}

static void three_ways(struct question_run *q)
{
    control_pinning(q);
    attach_trial(q, "launch attribute", ATTACH_LAUNCH);
    attach_trial(q, "graph node attribute", ATTACH_GRAPH);
}

static void captured_window(struct question_run *q)
{
    control_pinning(q);
    attach_trial(q, "window removed after the capture", ATTACH_CAPTURE);
}

static void window_around_graph(struct question_run *q)
{
    control_pinning(q);
    attach_trial(q, "window set after the capture", ATTACH_AROUND);
}

const struct question graphs_questions[] = {
    {"alike",
     "Do stream attribute, launch attribute and graph node act alike?",
     three_ways,
     rule_yes_no,
     {"yes", "no", "only some do"},
     .promised = "yes"},
    {"capture", "Does a captured graph keep the window that its stream had?", captured_window,
     rule_yes_no, .words = {"yes", "no", "only for reads or for writes"}},
    {"inherits", "Does a graph take a window from the stream it is launched into?",
     window_around_graph, rule_yes_no, .words = {"yes", "no", "only for reads or for writes"}},
    {0},
};
