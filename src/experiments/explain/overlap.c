/* What a window's properties do, alone and against each other: the topics overlap and properties.
 */
#include "topics.h"

#include <stdio.h>

static const char *const property_names[] = {[ACCESS_NORMAL] = "Normal",
                                             [ACCESS_STREAMING] = "Streaming",
                                             [ACCESS_PERSISTING] = "Persisting"};

static void both_orders(struct inquiry *q, enum access_property rival)
{
    struct action other = touch_as(q, STREAM_B, rival);
    control_pinning(q);
    trial(q, CASE_KEPT, "Persisting first", ACTIONS(pin(q), other, evict(q)));
    trial(q, CASE_KEPT, "Persisting last", ACTIONS(other, pin(q), evict(q)));
}

static void against_normal(struct inquiry *q)
{
    both_orders(q, ACCESS_NORMAL);
}

static void against_streaming(struct inquiry *q)
{
    both_orders(q, ACCESS_STREAMING);
}

/* Every SM reads all of it in both kernels, which makes them long. Their blocks are small
 * enough to run side by side. */
static void race(struct inquiry *q, enum role role, const char *label, enum access_property rival)
{
    struct action first = pin(q);
    struct action second = touch_as(q, STREAM_B, rival);
    first.step.order = second.step.order = ORDER_SAME;
    first.step.lane.overlaps_next = true;
    struct evidence *evidence = trial(q, role, label, ACTIONS(first, second, evict(q)));
    if (q->lab->rig->device->ran_apart && !evidence->disturbed) {
        q->count--;
        note(q, role, "the kernels did not overlap");
    }
}

static void at_once(struct inquiry *q)
{
    control_pinning(q);
    race(q, CASE_KEPT, "beside Streaming", ACCESS_STREAMING);
    race(q, ASIDE, "beside Normal: a race for each line", ACCESS_NORMAL);
}

static void releasing(struct inquiry *q)
{
    struct action remove_window =
        lab_touch(rig_other(q->lab->rig, KIB), (struct lane){.stream = STREAM_A});
    control_pinning(q);
    trial(q, CASE_GONE, "removing the window", ACTIONS(pin(q), remove_window, evict(q)));
    trial(q, CASE_GONE, "a read with no window", ACTIONS(pin(q), touch(q, STREAM_B), evict(q)));
    trial(q, CASE_GONE, "a Streaming read",
          ACTIONS(pin(q), touch_as(q, STREAM_B, ACCESS_STREAMING), evict(q)));
    trial(q, CASE_GONE, "a Normal read",
          ACTIONS(pin(q), touch_as(q, STREAM_B, ACCESS_NORMAL), evict(q)));
    trial(q, CASE_GONE, "cudaCtxResetPersistingL2Cache",
          ACTIONS(pin(q), {.act = ACT_UNPIN}, evict(q)));
}

static void releasing_writes(struct inquiry *q)
{
    control_pinning(q);
    trial(q, CASE_GONE, "with no window",
          ACTIONS(pin(q), as_write(q, touch(q, STREAM_B)), evict(q)));
    for (enum access_property hit = ACCESS_NORMAL; hit <= ACCESS_STREAMING; hit++)
        trial(q, CASE_GONE, property_names[hit],
              ACTIONS(pin(q), as_write(q, touch_as(q, STREAM_B, hit)), evict(q)));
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

static void which_keeps(struct inquiry *q)
{
    control_eviction(q);
    for (enum access_property hit = ACCESS_NORMAL; hit <= ACCESS_PERSISTING; hit++)
        trial(q, CASE_KEPT, property_names[hit], ACTIONS(touch_as(q, STREAM_A, hit), evict(q)));
}

/* A ratio of 0 still gives a step of the lines hitProp, so that gets the same property. */
static struct lane as_miss(struct region region, enum access_property miss)
{
    return (struct lane){STREAM_B, .window = {region, 0, miss, miss, ATTACH_STREAM}};
}

static void try_passing(struct inquiry *q, enum mode mode)
{
    struct rig *rig = q->lab->rig;
    struct region other =
        rig_other(rig, units_least(3 * rig_l2_bytes(rig), device_window_bytes(&rig->device->info)));
    control_eviction(q);

    for (enum access_property property = ACCESS_NORMAL; property <= ACCESS_STREAMING; property++) {
        char label[32];
        struct action hit = lab_touch(other, lab_window(STREAM_B, other, property, 1));
        struct action miss = lab_touch(other, as_miss(other, property));
        hit.step.mode = miss.step.mode = mode;
        snprintf(label, sizeof label, "hitProp %s", property_names[property]);
        trial(q, CASE_KEPT, label, ACTIONS(touch(q, STREAM_A), hit));
        snprintf(label, sizeof label, "missProp %s", property_names[property]);
        trial(q, CASE_KEPT, label, ACTIONS(touch(q, STREAM_A), miss));
    }
}

static void which_passes(struct inquiry *q)
{
    try_passing(q, MODE_plain);
}

static void which_passes_writes(struct inquiry *q)
{
    try_passing(q, MODE_st);
}

static void which_miss_releases(struct inquiry *q)
{
    control_pinning(q);
    for (enum access_property miss = ACCESS_NORMAL; miss <= ACCESS_STREAMING; miss++)
        trial(q, CASE_GONE, property_names[miss],
              ACTIONS(pin(q), lab_touch(q->hot, as_miss(q->hot, miss)), evict(q)));
}

static void pinned_speed(struct inquiry *q)
{
    struct action pinning = lab_visit(pin(q).step.lane);
    trial(q, CASE_KEPT, "an ordinary hit", ACTIONS(lab_visit((struct lane){0})));
    trial(q, CASE_KEPT, "a pinned hit", ACTIONS(pinning));
    trial(q, ASIDE, "a pinned hit after a stream has passed", ACTIONS(pinning, evict(q)));
}

static void evict_last(struct inquiry *q)
{
    struct action hinted = touch(q, STREAM_A);
    hinted.step.mode = MODE_evict_last;
    if (!rig_has_mode(q->lab->rig, MODE_evict_last)) {
        note(q, CASE_KEPT, "this build has no evict_last for this GPU");
        return;
    }
    control_pinning(q);
    trial(q, CASE_KEPT, "evict_last", ACTIONS(hinted, evict(q)));
    trial(q, CASE_GONE, "evict_last and then a reset",
          ACTIONS(hinted, {.act = ACT_UNPIN}, evict(q)));
    device_set_aside(q->lab->rig->device, 0, NULL);
    trial(q, ASIDE, "evict_last with no set-aside", ACTIONS(hinted, evict(q)));
    trial(q, ASIDE, "a window with no set-aside", ACTIONS(pin(q), evict(q)));
}

/* A hit on a copy in the near partition of L2 need not reach the line's home in the far one. */
static void already_cached(struct inquiry *q)
{
    control_pinning(q);
    trial(q, CASE_KEPT, "read with no window and then through it",
          ACTIONS(touch(q, STREAM_B), pin(q), evict(q)));
    trial(q, ASIDE, "and again after the stream",
          ACTIONS(touch(q, STREAM_B), pin(q), evict(q), pin(q), evict(q)));
}

static void writes(struct inquiry *q)
{
    control_pinning(q);
    trial(q, CONTROL_GONE, "written with no window",
          ACTIONS(as_write(q, touch(q, STREAM_A)), evict(q)));
    trial(q, CASE_KEPT, "written through the window", ACTIONS(as_write(q, pin(q)), evict(q)));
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
