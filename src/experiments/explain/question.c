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

uint64_t question_largest_bytes(const struct measure_context *context)
{
    return 3 * context_l2_bytes(context);
}

bool question_ask(struct question_run *asking, const struct question *question,
                  struct verdict_text *verdict)
{
    struct device *device = asking->trials->context->device;
    struct placed_chain *placed = &asking->trials->placed;
    asking->count = 0;
    if (placed->chain.pattern != PATTERN_RANDOM)
        placed_chain_reshape(placed, placed->line_bytes, PATTERN_RANDOM);
    asking->hot = residency_lay(asking->trials, residency_hot_bytes(asking->trials->context));
    if (!device->info.no_persistence)
        device_set_aside(device, device->info.max_set_aside_bytes, &asking->set_aside_bytes);
    if (!error_none())
        return false;
    question->experiment(asking);
    *verdict = evidence_verdict(asking->evidence, asking->count, question->rule, question->words);
    return error_none();
}

struct evidence *question_note(struct question_run *q, enum role role, const char *format, ...)
{
    q->count += q->count < QUESTION_MAX_EVIDENCE;
    struct evidence *evidence = &q->evidence[q->count - 1];
    *evidence = (struct evidence){"", role, NAN, NAN, NAN, NAN, "", NAN, NAN, NAN, false};
    va_list values;
    va_start(values, format);
    vsnprintf(evidence->label, sizeof evidence->label, format, values);
    va_end(values);
    return evidence;
}

struct evidence *question_note_outcome(struct question_run *q, enum role role, const char *label,
                                       struct residency outcome)
{
    struct evidence *evidence = question_note(q, role, "%s", label);
    evidence->share = outcome.kept_share;
    evidence->latency_cycles = outcome.latency_cycles;
    evidence->ci95_pct = outcome.ci95_pct;
    evidence->disturbed = outcome.disturbed;
    return evidence;
}

void question_note_bytes(struct evidence *evidence, uint64_t bytes)
{
    evidence->value = (double)bytes;
    evidence->unit = "bytes";
}

struct evidence *question_trial(struct question_run *q, enum role role, const char *label,
                                const struct action *actions)
{
    return question_note_outcome(q, role, label,
                                 residency_run(q->trials, actions, RESIDENCY_PROBE_HOPS));
}

struct evidence *question_note_point(struct question_run *q, enum role role, const char *label,
                                     enum mode mode)
{
    struct point point = {NAN, NAN, NAN, .status = POINT_DISTURBED};
    point_measure(&q->trials->placed, &(struct point_spec){mode, .precision_pct = 0.25}, &point);
    return question_note_outcome(q, role, label,
                                 (struct residency){NAN, NAN, point.latency_cycles, point.ci95_pct,
                                                    NAN, point.status == POINT_DISTURBED});
}

struct action question_touch(const struct question_run *q, int stream)
{
    return residency_touch(q->hot, (struct lane){.stream = stream});
}

struct action question_touch_as(const struct question_run *q, int stream,
                                enum access_property property)
{
    return residency_touch(q->hot, residency_window(stream, q->hot, property, 1));
}

struct action question_pin(const struct question_run *q)
{
    return question_touch_as(q, STREAM_A, ACCESS_PERSISTING);
}

struct action question_evict(const struct question_run *q)
{
    return residency_evict(q->trials, residency_evict_bytes(q->trials->context), MODE_plain);
}

struct action question_as_write(const struct question_run *q, struct action read)
{
    return (struct action){ACT_WRITE, .step.lane = read.step.lane,
                           .write_bytes = q->trials->placed.line_bytes};
}

static void control_gone(struct question_run *q)
{
    question_trial(q, CONTROL_GONE, "no window",
                   ACTIONS(question_touch(q, STREAM_A), question_evict(q)));
}

void control_eviction(struct question_run *q)
{
    question_trial(q, CONTROL_KEPT, "nothing streamed", ACTIONS(question_touch(q, STREAM_A)));
    control_gone(q);
}

void control_pinning(struct question_run *q)
{
    question_trial(q, CONTROL_KEPT, "pinned", ACTIONS(question_pin(q), question_evict(q)));
    control_gone(q);
}
