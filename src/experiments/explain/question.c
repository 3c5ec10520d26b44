#include "topics.h"

#include <stdarg.h>
#include <stdio.h>

const struct topic *topic_at(size_t index)
{
    static const struct topic topics[TOPIC_COUNT] = {
        {"streams", streams_questions},       {"overlap", overlap_questions},
        {"windows", windows_questions},       {"graphs", graphs_questions},
        {"properties", properties_questions}, {"set-aside", set_aside_questions},
        {"hit-ratio", hit_ratio_questions},   {"streaming", streaming_questions},
        {"launches", launches_questions},     {"fences", fences_questions},
        {"bypass", bypass_questions},         {"flush", flush_questions},
    };
    return index < COUNT_OF(topics) ? &topics[index] : NULL;
}

uint64_t inquiry_largest_bytes(const struct rig *rig)
{
    return 3 * rig_l2_bytes(rig);
}

bool inquiry_run(struct inquiry *inquiry, const struct question *question,
                 struct verdict_text *verdict)
{
    struct device *device = inquiry->lab->rig->device;
    inquiry->count = 0;
    inquiry->hot = lab_lay(inquiry->lab, lab_hot_bytes(inquiry->lab->rig));
    if (!device->info.no_persistence)
        device_set_aside(device, device->info.max_set_aside_bytes, &inquiry->set_aside_bytes);
    if (!fault_free())
        return false;
    question->experiment(inquiry);
    *verdict = evidence_verdict(inquiry->evidence, inquiry->count, question->rule, question->words);
    return fault_free();
}

struct evidence *note(struct inquiry *q, enum role role, const char *format, ...)
{
    q->count += q->count < INQUIRY_MAX_EVIDENCE;
    struct evidence *evidence = &q->evidence[q->count - 1];
    *evidence = (struct evidence){"", role, NAN, NAN, NAN, NAN, "", NAN, NAN, NAN, false};
    va_list values;
    va_start(values, format);
    vsnprintf(evidence->label, sizeof evidence->label, format, values);
    va_end(values);
    return evidence;
}

struct evidence *note_outcome(struct inquiry *q, enum role role, const char *label,
                              struct outcome outcome)
{
    struct evidence *evidence = note(q, role, "%s", label);
    evidence->share = outcome.kept_share;
    evidence->latency_cycles = outcome.latency_cycles;
    evidence->ci95_pct = outcome.ci95_pct;
    evidence->disturbed = outcome.disturbed;
    return evidence;
}

void note_bytes(struct evidence *evidence, uint64_t bytes)
{
    evidence->value = (double)bytes;
    evidence->unit = "bytes";
}

struct evidence *trial(struct inquiry *q, enum role role, const char *label,
                       const struct action *actions)
{
    return note_outcome(q, role, label, lab_run(q->lab, actions, LAB_PROBE_HOPS));
}

struct evidence *note_point(struct inquiry *q, enum role role, const char *label, enum mode mode)
{
    struct point point = {NAN, NAN, NAN, .status = POINT_DISTURBED};
    point_measure(&q->lab->site, &(struct point_spec){mode, .precision_pct = 0.25}, &point);
    return note_outcome(q, role, label,
                        (struct outcome){NAN, NAN, point.latency_cycles, point.ci95_pct, NAN,
                                         point.status == POINT_DISTURBED});
}

struct action touch(const struct inquiry *q, int stream)
{
    return lab_touch(q->hot, (struct lane){.stream = stream});
}

struct action touch_as(const struct inquiry *q, int stream, enum access_property property)
{
    return lab_touch(q->hot, lab_window(stream, q->hot, property, 1));
}

struct action pin(const struct inquiry *q)
{
    return touch_as(q, STREAM_A, ACCESS_PERSISTING);
}

struct action evict(const struct inquiry *q)
{
    return lab_evict(q->lab, lab_evict_bytes(q->lab->rig), MODE_plain);
}

struct action as_write(const struct inquiry *q, struct action read)
{
    return (struct action){ACT_WRITE, .step.lane = read.step.lane,
                           .write_bytes = q->lab->site.line_bytes};
}

static void control_gone(struct inquiry *q)
{
    trial(q, CONTROL_GONE, "no window", ACTIONS(touch(q, STREAM_A), evict(q)));
}

void control_eviction(struct inquiry *q)
{
    trial(q, CONTROL_KEPT, "nothing streamed", ACTIONS(touch(q, STREAM_A)));
    control_gone(q);
}

void control_pinning(struct inquiry *q)
{
    trial(q, CONTROL_KEPT, "pinned", ACTIONS(pin(q), evict(q)));
    control_gone(q);
}
