/* What evicts ordinary lines: the topics streaming and flush. */
#include "topics.h"

#include <stdio.h>

static void try_operators(struct inquiry *q, enum mode first, enum mode end)
{
    struct rig *rig = q->lab->rig;
    control_eviction(q);
    for (enum mode mode = first; mode < end; mode++)
        if (rig_has_mode(rig, mode) && mode != MODE_evict_last)
            trial(q, CASE_KEPT, mode_infos[mode].name,
                  ACTIONS(touch(q, STREAM_A), lab_evict(q->lab, lab_evict_bytes(rig), mode)));
}

static void gentle_loads(struct inquiry *q)
{
    try_operators(q, 0, MODE_LOADS_END);
}

static void gentle_stores(struct inquiry *q)
{
    try_operators(q, MODE_STORES_BEGIN, MODE_COUNT);
}

static void gentle_up_to(struct inquiry *q)
{
    struct rig *rig = q->lab->rig;
    struct action stream = lab_evict(q->lab, lab_evict_bytes(rig), MODE_cs);
    control_eviction(q);
    for (uint64_t part = 16; part >= 1; part /= 4) {
        char label[sizeof q->evidence->label];
        snprintf(label, sizeof label, part > 1 ? "1/%d of L2" : "all of L2", (int)part);
        struct region hot = lab_lay(q->lab, whole_pages(rig_l2_bytes(rig) / part));
        trial(q, CASE_KEPT, label,
              ACTIONS(lab_touch(hot, (struct lane){.stream = STREAM_A}), stream));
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

/* The verdict goes by doublings, as a size on the slope would flip from run to run. */
static void flush_by(struct inquiry *q, enum mode mode)
{
    static const int eighths[] = {2, 4, 5, 6, 7, 8, 16, 32};
    uint64_t l2_bytes = rig_l2_bytes(q->lab->rig);
    trial(q, CONTROL_KEPT, "nothing streamed", ACTIONS(touch(q, STREAM_A)));
    for (size_t i = 0; i < COUNT_OF(eighths); i++) {
        uint64_t bytes = l2_bytes / 8 * (uint64_t)eighths[i];
        char label[sizeof q->evidence->label];
        snprintf(label, sizeof label, "%s (%.3g x L2)", units_size((double)bytes).text,
                 eighths[i] / 8.0);
        bool is_doubling = (eighths[i] & (eighths[i] - 1)) == 0;
        trial(q, is_doubling ? CASE_GONE : ASIDE, label,
              ACTIONS(touch(q, STREAM_A), lab_evict(q->lab, bytes, mode)));
    }
}

static void flush_size(struct inquiry *q)
{
    flush_by(q, MODE_plain);
}

static void flush_size_writing(struct inquiry *q)
{
    flush_by(q, MODE_st);
}

static void flush_pinned(struct inquiry *q)
{
    control_eviction(q);
    trial(q, CASE_GONE, "pinned and then streamed past twice", ACTIONS(pin(q), evict(q), evict(q)));
}

static void flush_pinned_writing(struct inquiry *q)
{
    control_pinning(q);
    struct action writes = lab_evict(q->lab, lab_evict_bytes(q->lab->rig), MODE_st);
    trial(q, CASE_KEPT, "pinned and then written past twice", ACTIONS(pin(q), writes, writes));
}

const struct question flush_questions[] = {
    {"size",
     "How much must a benchmark read to get a cold L2?",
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
