#include "course.h"

#include "base/error.h"
#include "base/host.h"
#include "base/stats.h"
#include "queue.h"

#include <math.h>
#include <string.h>

/* The three times take turns, so that a slow change of the clock or of the work favours none. */
#define ROUND PASS_COLD, PASS_WARM, PASS_SETTLE, PASS_TIME
static const enum pass passes[] = {PASS_SETTLE, PASS_PACE,      PASS_TIME, PASS_FOOTPRINT,
                                   ROUND,       ROUND,          ROUND,     PASS_RESIDENCY,
                                   ROUND,       PASS_RESIDENCY, ROUND,     PASS_RESIDENCY};

static const enum pass brief_passes[] = {PASS_SETTLE, PASS_PACE,     PASS_TIME, PASS_FOOTPRINT,
                                         ROUND,       ROUND,         PASS_WARM, PASS_SETTLE,
                                         PASS_TIME,   PASS_RESIDENCY};

enum {
    SETTLING_STEPS = 2,
    LEAST_PASS_KERNELS = 16,
    LEAST_VARYING_STEPS = 8,
    MOST_VARYING_STEPS = 48
};
enum {
    STRETCH_KERNELS = 256,
    LEAST_PACED_STEPS = 8,
    BRIEFLY_PACED_STEPS = 32,
    ENOUGH_PACED_STEPS = 100,
    ENOUGH_STRETCHES = 8
};
enum { MOST_FOOTPRINT_PASSES = 12, MOST_VAIN_WAITS = 3, MOST_SPOILT_PASSES = 40 };
#define STRETCH_NS 5e6
enum { MOST_MISSED_STEPS = 16 };
#define STEP_GONE_NS 2e9
#define HOST_BOUND 0.3 /* the share of the step that the GPU works, gaps included */
#define PACE_NS 0.4e9
#define VARYING_PASS_NS 0.12e9
#define LONGEST_PROBE_NS 5e6

static size_t pass_count(const struct course *course)
{
    return course->is_brief ? COUNT_OF(brief_passes) : COUNT_OF(passes);
}

static void begin_pass(struct course *course)
{
    visits_begin_pass(&course->visitor, (course->is_brief ? brief_passes : passes)[course->place]);
    course->is_waiting = course->is_pass_spoilt = course->meets_host_wait = false;
    course->pass_kernels = course->pass_launches = course->pass_steps = course->stretch_count = 0;
    course->spoilt_steps = 0;
    course->stretch = NULL;
    course->pass_ns = host_now_ns();
}

void course_begin(struct course *course)
{
    course->began_ns = course->usual_step_ns = host_now_ns();
    begin_pass(course);
}

double course_progress(const struct course *course)
{
    return (double)course->place / (double)pass_count(course);
}

static bool is_pass_queued(const struct course *course)
{
    const struct ledger *ledger = course->visitor.ledger;
    uint64_t steps = course->pass_steps;
    double took_ns = host_now_ns() - course->pass_ns;
    if (course->is_pass_spoilt)
        return true;
    if (course->visitor.pass == PASS_SETTLE)
        return steps >= SETTLING_STEPS && course->pass_kernels >= LEAST_PASS_KERNELS;
    if (course->visitor.pass == PASS_PACE)
        return course->stretch_count == COURSE_MOST_STRETCHES ||
               (steps >= LEAST_PACED_STEPS && course->stretch_count >= ENOUGH_STRETCHES / 2 &&
                (took_ns >= PACE_NS ||
                 (steps >= (course->is_brief ? BRIEFLY_PACED_STEPS : ENOUGH_PACED_STEPS) &&
                  course->stretch_count >= ENOUGH_STRETCHES)));
    /* The first timing shows whether steps vary. Those that do need more, to meet each size. */
    if (ledger->counted_steps == 0)
        return steps >= LEAST_VARYING_STEPS / 2 && course->pass_kernels >= LEAST_PASS_KERNELS;
    if (course->varies)
        return steps >= MOST_VARYING_STEPS ||
               (steps >= (course->is_brief ? 2 : LEAST_VARYING_STEPS) &&
                took_ns >= VARYING_PASS_NS / (course->is_brief ? 4 : 1)) ||
               course->pass_kernels >= PICTURE_MOST_LAUNCHES;
    return course->pass_kernels >= LEAST_PASS_KERNELS;
}

/* Reading the clock takes a launch, so while all steps are usual it is read only every so many. */
static bool is_stretch_over(const struct course *course)
{
    const struct stretch_of_steps *stretch = course->stretch;
    return course->ends_with_range || stretch->kernels >= STRETCH_KERNELS ||
           course->unusual_steps > 0 || host_now_ns() > stretch->began_ns + STRETCH_NS ||
           is_pass_queued(course);
}

/* As far as the steps so far can tell, with the one that is under way. */
static double steps_left_in_stretch(const struct course *course)
{
    const struct stretch_of_steps *stretch = course->stretch;
    if (course->pass_steps == 0 || is_stretch_over(course))
        return 1;
    double now_ns = host_now_ns();
    double share = fmin((double)(STRETCH_KERNELS - stretch->kernels) / (double)course->pass_kernels,
                        (stretch->began_ns + STRETCH_NS - now_ns) / (now_ns - course->pass_ns));
    return floor(fmax(share, 0) * (double)course->pass_steps) + 1;
}

/* A stretch can end only with a range, or at the start of a step that is seen in time. So a nap
 * ends wherever a step has ended before. */
uint64_t course_nap(const struct course *course)
{
    if (!course->stretch || course->ends_with_range)
        return course->stretch ? UINT64_MAX : 0;
    const size_t from = min_u64(course->launches, COUNT_OF(course->has_ended_at));
    const bool *end = memchr(course->has_ended_at + from, true, sizeof course->has_ended_at - from);
    if (!end)
        return 0;
    return (uint64_t)steps_left_in_stretch(course) * (uint64_t)(end - course->has_ended_at) - from;
}

static void count_step(struct course *course, double now_ns)
{
    bool is_usual = anchor_is_usual(&course->anchor, course->step_kernels);
    course->is_in_step = false;
    course->all_steps++;
    if (course->launches < COUNT_OF(course->has_ended_at))
        course->has_ended_at[course->launches] = true;
    course->unusual_steps += !is_usual;
    course->unusual_kernels = is_usual ? 0 : course->unusual_kernels + course->step_kernels;
    course->usual_step_ns = is_usual ? now_ns : course->usual_step_ns;
    if (course->is_waiting)
        return;
    if (is_usual && !course->is_step_spoilt) {
        course->pass_steps++;
        course->pass_kernels += course->step_kernels;
        course->pass_launches += course->launches;
    } else {
        visits_discard(&course->visitor, course->before_step);
    }
    course->spoilt_steps += course->is_step_spoilt;
    if (course->spoilt_steps > MOST_MISSED_STEPS * (1 + course->pass_steps) &&
        now_ns > course->pass_ns + STEP_GONE_NS)
        error_record(STATUS_UNTRUSTED, "its kernels cannot be timed one at a time, as its threads "
                                       "or streams keep each other busy; mark a part of its step");
    if (course->stretch) {
        course->stretch->steps++;
        course->stretch->kernels += course->step_kernels;
        course->stretch->is_unusual |= !is_usual;
    }
}

void course_end_step(struct course *course)
{
    if (!course->is_in_step)
        return;
    count_step(course, host_now_ns());
    if (course->stretch && is_stretch_over(course)) {
        course->stretch->to = visits_read_clock(&course->visitor);
        course->stretch = NULL;
        course->stretch_count++;
    }
    course->is_waiting |= !course->stretch && is_pass_queued(course);
}

static void collect_pace(struct course *course)
{
    double usual_ns = 0, usual_steps = 0, all_ns = 0, all_steps = 0;
    double steps_ns[COURSE_MOST_STRETCHES];
    struct stats usual = {0};
    for (size_t i = 0; i < course->stretch_count; i++) {
        const struct stretch_of_steps *stretch = &course->stretches[i];
        if (!stretch->from || !stretch->to || stretch->to->close_ns < stretch->from->close_ns)
            continue;
        double ns = (double)(stretch->to->close_ns - stretch->from->close_ns);
        ns -= course->visitor.prober.overhead_ns + stretch->held_ns;
        all_ns += ns, all_steps += (double)stretch->steps;
        if (stretch->is_unusual)
            continue;
        usual_ns += ns, usual_steps += (double)stretch->steps;
        steps_ns[usual.count] = ns / (double)stretch->steps;
        stats_add(&usual, steps_ns[usual.count]);
    }
    course->step = (struct picture_time){usual_ns / usual_steps, stats_ci95(&usual)};
    course->median_step_ns = stats_median(steps_ns, usual.count);
    course->step_launches = (double)course->pass_launches / (double)course->pass_steps;
    course->other_share = fmax(1 - course->step.ns * all_steps / all_ns, 0);
}

/* Then no use of the cache shortens the step by much, and the rest need not be measured. */
static bool is_bound_by_host(const struct course *course)
{
    const struct visitor *visitor = &course->visitor;
    return ledger_busy_ns(visitor->ledger, visitor->prober.overhead_ns) <
           HOST_BOUND * course->median_step_ns;
}

static void end_pass(struct course *course)
{
    struct visitor *visitor = &course->visitor;
    if (course->is_pass_spoilt) {
        if (++course->spoilt_passes > MOST_SPOILT_PASSES)
            error_record(STATUS_UNTRUSTED, "it keeps freeing memory while its work waits for the "
                                           "host, so its buffers cannot be read safely");
        return;
    }
    visits_collect(visitor);
    if (visitor->pass == PASS_PACE)
        collect_pace(course);
    if (visitor->pass == PASS_TIME) {
        visitor->ledger->counted_steps += (uint32_t)course->pass_steps;
        course->varies = ledger_steps_vary(visitor->ledger);
    }
    if (visitor->is_incomplete && visitor->pass != PASS_FOOTPRINT)
        error_record(STATUS_FAILED, "its step has too many launches; mark a part of it");
    if (visitor->pass != PASS_FOOTPRINT || visitor->count == 0 ||
        ++course->repeats == (course->is_brief ? 1 + LEDGER_EXTENTS : MOST_FOOTPRINT_PASSES))
        course->place++;
    if (course->is_brief && visitor->pass == PASS_TIME && is_bound_by_host(course))
        course->place = pass_count(course);
}

/* Work that waits for the host may need the launch that is being held up. A wait for it that is in
 * vain would draw out the stretches that have not ended. */
static bool has_arrived(struct course *course)
{
    int vain_waits = course->vain_waits;
    bool is_so =
        course->meets_host_wait ? visits_have_arrived(&course->visitor) : course_wait(course);
    for (size_t i = 0; course->vain_waits > vain_waits && i < course->stretch_count; i++)
        if (course->stretches[i].to && !prober_is_stamped(course->stretches[i].to))
            course->stretches[i].to = NULL;
    return is_so;
}

static void open_step(struct course *course)
{
    course->is_in_step = true;
    course->is_step_spoilt = false;
    course->step_kernels = course->launches = 0;
    course->before_step = course->visitor.last;
    ledger_begin_step(course->visitor.ledger);
}

void course_note_past_step(struct course *course, double now_ns)
{
    count_step(course, now_ns);
    open_step(course);
}

void course_begin_step(struct course *course)
{
    course_end_step(course);
    if (course->is_waiting && course->place < pass_count(course) && has_arrived(course)) {
        end_pass(course);
        if (course->place < pass_count(course))
            begin_pass(course);
    }
    open_step(course);
    if (course->is_waiting || course->visitor.pass != PASS_PACE || course->stretch)
        return;
    bool follows = course->stretch_count > 0 && !course->ends_with_range;
    course->stretch = &course->stretches[course->stretch_count];
    *course->stretch = (struct stretch_of_steps){
        .from = follows ? course->stretch[-1].to : visits_read_clock(&course->visitor),
        .began_ns = host_now_ns()};
}

bool course_note_launch(struct course *course, uint32_t kernels, bool waits_for_host)
{
    const struct anchor *anchor = &course->anchor;
    course->step_kernels += kernels;
    course->launches++;
    course->meets_host_wait |= waits_for_host;
    return course->is_in_step && !course->is_waiting && !course->is_pass_spoilt &&
           course->visitor.pass >= PASS_TIME &&
           (course->step_kernels <= anchor->kernels ||
            anchor_is_usual(anchor, course->step_kernels));
}

bool course_has_lost_step(const struct course *course, double now_ns)
{
    bool is_gone = course->unusual_kernels + course->step_kernels >
                       MOST_MISSED_STEPS * course->anchor.kernels &&
                   now_ns > course->usual_step_ns + STEP_GONE_NS;
    bool is_rare = course->unusual_steps > MOST_MISSED_STEPS &&
                   3 * course->unusual_steps > 2 * course->all_steps &&
                   now_ns > course->began_ns + STEP_GONE_NS;
    return course->anchor.kind != ANCHOR_NONE && (is_gone || is_rare);
}

void course_spoil_pass(struct course *course)
{
    course->is_pass_spoilt = true;
}

bool course_wait(struct course *course)
{
    struct visitor *visitor = &course->visitor;
    const struct visit *seen = NULL;
    double progress_ns = 0;
    while (!visits_have_arrived(visitor)) {
        progress_ns = visitor->awaited == seen ? progress_ns : host_now_ns();
        seen = visitor->awaited;
        if (course->vain_waits >= MOST_VAIN_WAITS)
            return false;
        if (host_now_ns() - progress_ns > queue_patience_ns(course->meets_host_wait)) {
            course->vain_waits++;
            return false;
        }
    }
    return true;
}

/* A probe that has begun ends soon, and those that have not will see the signal. */
void course_stop_reading(struct course *course)
{
    struct visitor *visitor = &course->visitor;
    if (!visits_read_memory(visitor) || visitor->prober.signals->cancels[0].is_set ||
        course_wait(course))
        return;
    prober_cancel(&visitor->prober, true);
    for (double start_ns = host_now_ns(); host_now_ns() < start_ns + LONGEST_PROBE_NS;)
        continue;
    course->may_leave_marks |= visitor->pass == PASS_FOOTPRINT;
    course_spoil_pass(course);
}
