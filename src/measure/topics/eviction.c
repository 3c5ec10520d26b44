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

const struct question streaming_questions[] = {
    {"loads",
     "Which loads let a large stream pass without evicting hot data?",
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
    {0},
};

/* The verdict goes by doublings, as a size on the slope would flip from run to run. */
static void flush_size(struct inquiry *q)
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
              ACTIONS(touch(q, STREAM_A), lab_evict(q->lab, bytes, MODE_plain)));
    }
}

static void flush_pinned(struct inquiry *q)
{
    control_eviction(q);
    trial(q, CASE_GONE, "pinned and then streamed past twice", ACTIONS(pin(q), evict(q), evict(q)));
}

const struct question flush_questions[] = {
    {"size",
     "How much must a benchmark stream to get a cold L2?",
     flush_size,
     rule_first,
     {"more than 4 x L2"},
     .works_without_persistence = true},
    {"pinned",
     "Does that clear pinned lines?",
     flush_pinned,
     rule_yes_no,
     {"yes", "no"},
     .promised = "no"},
    {0},
};
