/* What evicts ordinary lines: the topics streaming and flush. */
#include "topics.h"

static void try_operators(struct question_run *q, enum mode first, enum mode end)
{
    struct measure_context *context = q->trials->context;
    control_eviction(q);
    for (enum mode mode = first; mode < end; mode++)
        if (context_has_mode(context, mode) && mode != MODE_evict_last)
            question_trial(
                q, CASE_KEPT, mode_infos[mode].name,
                ACTIONS(question_touch(q, STREAM_A),
                        residency_evict(q->trials, residency_evict_bytes(context), mode)));
}

static void gentle_loads(struct question_run *q)
{
    try_operators(q, 0, MODE_LOADS_END);
}

static void gentle_stores(struct question_run *q)
{
    try_operators(q, MODE_STORES_BEGIN, MODE_COUNT);
}

static void gentle_up_to(struct question_run *q)
{
    struct measure_context *context = q->trials->context;
    struct action stream = residency_evict(q->trials, residency_evict_bytes(context), MODE_cs);
    control_eviction(q);
    for (uint64_t part = 16; part >= 1; part /= 4) {
        struct phrase label = phrase_of(part > 1 ? "1/%d of L2" : "all of L2", (int)part);
        struct region hot = residency_lay(q->trials, whole_pages(context_l2_bytes(context) / part));
        question_trial(q, CASE_KEPT, label.text,
                       ACTIONS(residency_touch(hot, (struct lane){.stream = STREAM_A}), stream));
    }
}

const struct question streaming_questions[] = {
    {"loads",
     "Which loads let a large stream pass without evicting a small hot set?",
     gentle_loads,
     rule_list,
     {"none"},
     .works_without_persistence = true},
    {"stores",
     "Which stores do?",
     gentle_stores,
     rule_list,
     {"none"},
     .works_without_persistence = true},
    {"sizes",
     "Hot sets of which sizes do .cs loads spare?",
     gentle_up_to,
     rule_list,
     {"none"},
     .works_without_persistence = true},
    {0},
};

/* A benchmark leaves the set-aside as it is, and a larger one changes how long L2 keeps writes. */
static void restore_set_aside(struct question_run *q)
{
    struct device *device = q->trials->context->device;
    if (!device->info.no_persistence)
        device_set_aside(device, device->found_set_aside_bytes, NULL);
}

/* A probe of a sequential chain sees only one stretch of it, so that takes several trials. */
static void flush_trial(struct question_run *q, enum role role, const char *label,
                        const struct action *actions)
{
    const struct chain *chain = &q->trials->placed.chain;
    const uint64_t parts = chain->pattern == PATTERN_RANDOM ? 1 : 16;
    struct residency mean = {.ci95_pct = 0};
    for (uint64_t part = 0; part < parts; part++) {
        struct residency one = residency_run_probe(
            q->trials, actions,
            (struct chase_step){.mode = MODE_cg,
                                .position = chain->nodes / parts * part,
                                .trace_hops = min_u64(RESIDENCY_PROBE_HOPS, chain->nodes) / parts});
        mean.kept_share += one.kept_share / (double)parts;
        mean.latency_cycles += one.latency_cycles / (double)parts;
        mean.ci95_pct = parts == 1 ? one.ci95_pct : NAN;
        mean.disturbed |= one.disturbed;
    }
    question_note_outcome(q, role, label, mean);
}

/* Only the sizes that are L2 times a power of two decide the verdict. The others are merely shown,
 * since a size that evicts only a part of the lines would flip it from run to run. */
static void flush_by(struct question_run *q, struct action fill, enum mode mode)
{
    static const int eighths[] = {2, 4, 5, 6, 7, 8, 16, 32};
    uint64_t l2_bytes = context_l2_bytes(q->trials->context);
    restore_set_aside(q);
    question_trial(q, CONTROL_KEPT, "nothing streamed", ACTIONS(question_touch(q, STREAM_A)));
    for (size_t i = 0; i < COUNT_OF(eighths); i++) {
        uint64_t bytes = l2_bytes / 8 * (uint64_t)eighths[i];
        struct phrase label =
            phrase_of("%s (%.3g x L2)", units_size((double)bytes).text, eighths[i] / 8.0);
        bool is_doubling = (eighths[i] & (eighths[i] - 1)) == 0;
        flush_trial(q, is_doubling ? CASE_GONE : ASIDE, label.text,
                    ACTIONS(fill, residency_evict(q->trials, bytes, mode)));
    }
}

static void flush_size(struct question_run *q)
{
    flush_by(q, question_touch(q, STREAM_A), MODE_plain);
}

static void flush_size_writing(struct question_run *q)
{
    flush_by(q, question_touch(q, STREAM_A), MODE_st);
}

/* What L2 holds on to longest: much data, written in order, and only a quarter of each line. */
static struct action write_much(struct question_run *q)
{
    placed_chain_reshape(&q->trials->placed, q->trials->placed.line_bytes, PATTERN_SEQUENTIAL);
    q->hot = residency_lay(q->trials, whole_pages(context_l2_bytes(q->trials->context) / 2));
    struct action write = question_as_write(q, question_touch(q, STREAM_A));
    write.write_bytes /= 4;
    return write;
}

static void flush_written(struct question_run *q)
{
    flush_by(q, write_much(q), MODE_plain);
}

/* Times a kernel that reads L2's size of cold data, after a flush of `times` that size. */
static void time_after(struct question_run *q, enum role role, struct action write, int times,
                       enum mode mode)
{
    const struct measure_context *context = q->trials->context;
    struct region cold = {context->filler, 0, context_l2_bytes(context)};
    struct action flush = residency_evict(q->trials, (uint64_t)times * cold.bytes, mode);
    struct stats ns =
        residency_time(q->trials, ACTIONS(write, flush), residency_touch(cold, (struct lane){0}));
    struct evidence *evidence =
        question_note(q, role, "after %s %d x L2", mode == MODE_st ? "writing" : "reading", times);
    evidence->value = ns.count ? ns.mean : NAN;
    evidence->unit = "ns";
    evidence->ci95_pct = stats_ci95_pct(&ns);
    evidence->disturbed = ns.count == 0;
}

/* A flush by writing leaves L2 full of lines that the next kernel has to write back. */
static void flush_cost(struct question_run *q)
{
    struct action write = write_much(q);
    restore_set_aside(q);
    time_after(q, ASIDE, write, 1, MODE_plain);
    time_after(q, ASIDE, write, 2, MODE_plain);
    time_after(q, CASE_KEPT, write, 4, MODE_plain);
    time_after(q, CASE_KEPT, write, 1, MODE_st);
}

static void flush_pinned(struct question_run *q)
{
    control_eviction(q);
    question_trial(q, CASE_GONE, "pinned and then streamed past twice",
                   ACTIONS(question_pin(q), question_evict(q), question_evict(q)));
}

static void flush_pinned_writing(struct question_run *q)
{
    control_pinning(q);
    struct action writes =
        residency_evict(q->trials, residency_evict_bytes(q->trials->context), MODE_st);
    question_trial(q, CASE_KEPT, "pinned and then written past twice",
                   ACTIONS(question_pin(q), writes, writes));
}

const struct question flush_questions[] = {
    {"size",
     "How much must a benchmark read to empty L2 of data that was only read?",
     flush_size,
     rule_first,
     {"more than 4 x L2"},
     .works_without_persistence = true},
    {"size-writes",
     "And how much must it write?",
     flush_size_writing,
     rule_first,
     {"more than 4 x L2"},
     .works_without_persistence = true},
    {"size-written",
     "How much must it read to empty L2 of data that was just written?",
     flush_written,
     rule_first,
     {"more than 4 x L2"},
     .works_without_persistence = true},
    {"cost",
     "Is the next kernel slower after a flush by writing than after one by reading?",
     flush_cost,
     rule_time,
     {"no: faster", "yes", "no"},
     .works_without_persistence = true},
    {"pinned",
     "Does reading clear pinned lines?",
     flush_pinned,
     rule_yes_no,
     {"yes", "no"},
     .promised = "no"},
    {"pinned-writes", "Does writing?", flush_pinned_writing, rule_always,
     .words = {"no", "some of them"}},
    {0},
};
