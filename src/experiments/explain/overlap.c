/* What a window's properties do, alone and against each other: the topics overlap and properties.
 */
#include "topics.h"

static const char *const property_names[] = {[ACCESS_NORMAL] = "Normal",
                                             [ACCESS_STREAMING] = "Streaming",
                                             [ACCESS_PERSISTING] = "Persisting"};

static void both_orders(struct question_run *q, enum access_property rival)
{
    struct action other = question_touch_as(q, STREAM_B, rival);
    control_pinning(q);
    question_trial(q, CASE_KEPT, "Persisting first",
                   ACTIONS(question_pin(q), other, question_evict(q)));
    question_trial(q, CASE_KEPT, "Persisting last",
                   ACTIONS(other, question_pin(q), question_evict(q)));
}

static void against_normal(struct question_run *q)
{
    both_orders(q, ACCESS_NORMAL);
}

static void against_streaming(struct question_run *q)
{
    both_orders(q, ACCESS_STREAMING);
}

/* Runs a Persisting read and a rival one at the same time. In both kernels every SM reads the whole
 * region, so that they last long enough to overlap. Their blocks are small enough to share an
 * SM. */
static void race(struct question_run *q, enum role role, const char *label,
                 enum access_property rival)
{
    struct action first = question_pin(q);
    struct action second = question_touch_as(q, STREAM_B, rival);
    first.step.order = second.step.order = ORDER_SAME;
    first.step.lane.overlaps_next = true;
    struct evidence *evidence =
        question_trial(q, role, label, ACTIONS(first, second, question_evict(q)));
    if (q->trials->context->device->ran_apart && !evidence->disturbed) {
        q->count--;
        question_note(q, role, "the kernels did not overlap");
    }
}

static void at_once(struct question_run *q)
{
    control_pinning(q);
    race(q, CASE_KEPT, "beside Streaming", ACCESS_STREAMING);
    race(q, ASIDE, "beside Normal: a race for each line", ACCESS_NORMAL);
}

static void releasing(struct question_run *q)
{
    struct action remove_window =
        residency_touch(context_other(q->trials->context, KIB), (struct lane){.stream = STREAM_A});
    control_pinning(q);
    question_trial(q, CASE_GONE, "removing the window",
                   ACTIONS(question_pin(q), remove_window, question_evict(q)));
    question_trial(q, CASE_GONE, "a read with no window",
                   ACTIONS(question_pin(q), question_touch(q, STREAM_B), question_evict(q)));
    question_trial(q, CASE_GONE, "a Streaming read",
                   ACTIONS(question_pin(q), question_touch_as(q, STREAM_B, ACCESS_STREAMING),
                           question_evict(q)));
    question_trial(
        q, CASE_GONE, "a Normal read",
        ACTIONS(question_pin(q), question_touch_as(q, STREAM_B, ACCESS_NORMAL), question_evict(q)));
    question_trial(q, CASE_GONE, "cudaCtxResetPersistingL2Cache",
                   ACTIONS(question_pin(q), {.act = ACT_UNPIN}, question_evict(q)));
}

static void releasing_writes(struct question_run *q)
{
    control_pinning(q);
    question_trial(q, CASE_GONE, "with no window",
                   ACTIONS(question_pin(q), question_as_write(q, question_touch(q, STREAM_B)),
                           question_evict(q)));
    for (enum access_property hit = ACCESS_NORMAL; hit <= ACCESS_STREAMING; hit++)
        question_trial(q, CASE_GONE, property_names[hit],
                       ACTIONS(question_pin(q),
                               question_as_write(q, question_touch_as(q, STREAM_B, hit)),
                               question_evict(q)));
}

const struct question overlap_questions[] = {
    {"normal",
     "One stream reads a range as Persisting, and another as Normal. Which applies?",
     against_normal,
     rule_order,
     {"Persisting", "Normal", "the later read", "the earlier read"},
     .promised = "the later read"},
    {"streaming",
     "One stream reads a range as Persisting, and another as Streaming. Which applies?",
     against_streaming, rule_order,
     .words = {"Persisting", "Streaming", "the later read", "the earlier read"}},
    {"at-once", "Which of Persisting and Streaming applies when both kernels run at once?", at_once,
     rule_yes_no, .words = {"Persisting", "Streaming"}},
    {"release",
     "What releases a pinned line, writes aside?",
     releasing,
     rule_list,
     {"nothing tried"},
     .promised = "a Normal read / cudaCtxResetPersistingL2Cache"},
    {"release-writes",
     "Which writes release it?",
     releasing_writes,
     rule_list,
     {"none"},
     .promised = "Normal"},
    {0},
};

static void which_keeps(struct question_run *q)
{
    control_eviction(q);
    for (enum access_property hit = ACCESS_NORMAL; hit <= ACCESS_PERSISTING; hit++)
        question_trial(q, CASE_KEPT, property_names[hit],
                       ACTIONS(question_touch_as(q, STREAM_A, hit), question_evict(q)));
}

/* A window that tests missProp. Even a hit ratio of 0 gives some lines hitProp, so hitProp is set
 * to the same property. */
static struct lane as_miss(struct region region, enum access_property miss)
{
    return (struct lane){STREAM_B, .window = {region, 0, miss, miss, ATTACH_STREAM}};
}

static void try_passing(struct question_run *q, enum mode mode)
{
    struct measure_context *context = q->trials->context;
    struct region other =
        context_other(context, min_u64(3 * context_l2_bytes(context),
                                       device_window_bytes(&context->device->info)));
    control_eviction(q);

    for (enum access_property property = ACCESS_NORMAL; property <= ACCESS_STREAMING; property++) {
        struct action hit = residency_touch(other, residency_window(STREAM_B, other, property, 1));
        struct action miss = residency_touch(other, as_miss(other, property));
        hit.step.mode = miss.step.mode = mode;
        question_trial(q, CASE_KEPT, phrase_of("hitProp %s", property_names[property]).text,
                       ACTIONS(question_touch(q, STREAM_A), hit));
        question_trial(q, CASE_KEPT, phrase_of("missProp %s", property_names[property]).text,
                       ACTIONS(question_touch(q, STREAM_A), miss));
    }
}

static void which_passes(struct question_run *q)
{
    try_passing(q, MODE_plain);
}

static void which_passes_writes(struct question_run *q)
{
    try_passing(q, MODE_st);
}

static void which_miss_releases(struct question_run *q)
{
    control_pinning(q);
    for (enum access_property miss = ACCESS_NORMAL; miss <= ACCESS_STREAMING; miss++)
        question_trial(q, CASE_GONE, property_names[miss],
                       ACTIONS(question_pin(q), residency_touch(q->hot, as_miss(q->hot, miss)),
                               question_evict(q)));
}

static void pinned_speed(struct question_run *q)
{
    struct action pinning = residency_visit(question_pin(q).step.lane);
    question_trial(q, CASE_KEPT, "an ordinary hit", ACTIONS(residency_visit((struct lane){0})));
    question_trial(q, CASE_KEPT, "a pinned hit", ACTIONS(pinning));
    question_trial(q, ASIDE, "a pinned hit after a stream has passed",
                   ACTIONS(pinning, question_evict(q)));
}

static void evict_last(struct question_run *q)
{
    struct action hinted = question_touch(q, STREAM_A);
    hinted.step.mode = MODE_evict_last;
    if (!context_has_mode(q->trials->context, MODE_evict_last)) {
        question_note(q, CASE_KEPT, "this build has no evict_last for this GPU");
        return;
    }
    control_pinning(q);
    question_trial(q, CASE_KEPT, "evict_last", ACTIONS(hinted, question_evict(q)));
    question_trial(q, CASE_GONE, "evict_last and then a reset",
                   ACTIONS(hinted, {.act = ACT_UNPIN}, question_evict(q)));
    device_set_aside(q->trials->context->device, 0, NULL);
    question_trial(q, ASIDE, "evict_last with no set-aside", ACTIONS(hinted, question_evict(q)));
    question_trial(q, ASIDE, "a window with no set-aside",
                   ACTIONS(question_pin(q), question_evict(q)));
}

/* Pinning a cached line may fail: a read that hits on a copy in the near partition of L2 need not
 * reach the line's home in the far one. */
static void already_cached(struct question_run *q)
{
    control_pinning(q);
    question_trial(q, CASE_KEPT, "read with no window and then through it",
                   ACTIONS(question_touch(q, STREAM_B), question_pin(q), question_evict(q)));
    question_trial(q, ASIDE, "and again after the stream",
                   ACTIONS(question_touch(q, STREAM_B), question_pin(q), question_evict(q),
                           question_pin(q), question_evict(q)));
}

static void writes(struct question_run *q)
{
    control_pinning(q);
    question_trial(q, CONTROL_GONE, "written with no window",
                   ACTIONS(question_as_write(q, question_touch(q, STREAM_A)), question_evict(q)));
    question_trial(q, CASE_KEPT, "written through the window",
                   ACTIONS(question_as_write(q, question_pin(q)), question_evict(q)));
}

const struct question properties_questions[] = {
    {"keeps",
     "Which hitProp keeps a window's own lines while a stream of reads passes?",
     which_keeps,
     rule_list,
     {"none"},
     .promised = "Persisting"},
    {"passes",
     "Which property on a window over a stream of reads spares other data?",
     which_passes,
     rule_list,
     {"none"},
     .promised = "hitProp Streaming / missProp Streaming"},
    {"passes-writes",
     "And over a stream of writes?",
     which_passes_writes,
     rule_list,
     {"none"},
     .promised = "hitProp Streaming / missProp Streaming"},
    {"miss-releases",
     "Which missProp on a read releases lines that were pinned?",
     which_miss_releases,
     rule_list,
     {"none"},
     .promised = "Normal"},
    {"speed", "Is a load that hits a pinned line faster than an ordinary hit?", pinned_speed,
     rule_latency, .words = {"yes", "no: slower", "no: the same"}},
    {"evict-last", "Does a load with evict_last do the same as one through a persisting window?",
     evict_last, rule_yes_no, .words = {"yes", "no", "in part"}},
    {"cached", "Does one read through a window pin lines that L2 holds already?", already_cached,
     rule_degree, .words = {"yes", "no", "only in part"}},
    {"writes", "Do writes pin lines as reads do?", writes, rule_yes_no, .words = {"yes", "no"}},
    {0},
};
