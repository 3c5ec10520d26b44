#include "keeper.h"

#include "base/host.h"
#include "watch/arguments.h"

#include <math.h>

enum { MOST_FAILED_CHECKS = 5 }; /* in a row; one alone may be noise */
/* Equal layers of a model are each a step, with data of its own. So for this long after a decision,
 * the keeper learns how many launches can pass between two uses of the pin. */
enum { LEARNED_STEPS = 6, LEAST_LEARNED_LAUNCHES = 2000 };
#define LEAST_WAIT_NS 2e9
/* A check that a pause of the program drew out must not put off the next for longer than this. */
#define USUAL_MOST_WAIT_NS 15e9
#define SAME_SHARE 0.03     /* a step that is this close to its usual time has not changed */
#define SHORT_STEP_NS 200e3 /* a brief timing holds enough of these */
#define WAIT_OVER_CHECK 100 /* so that checks cannot take more than 1% of the program's time */

static bool points_into(const struct program_launch *launch, const struct pin *pin)
{
    static struct launched work;
    arguments_describe(launch, &work);
    for (size_t i = 0; i < work.word_count; i++)
        if (pin_overlaps(pin, work.words[i], work.words[i] + 1))
            return true;
    return false;
}

void keeper_take(struct keeper *keeper, const struct searcher *searcher)
{
    const struct decision *decision = &searcher->decision;
    const struct tune_trial *best = &decision->outcome.best;
    keeper->has_plan = true;
    keeper->half_gain_ns =
        decision->outcome.baseline_ns / searcher->step_share * (1 + best->change.pct / 200);
    keeper->has_paused = keeper->is_in_arguments = false;
    for (size_t i = 0; i < decision->space.buffer_count; i++) {
        const struct picture_use *use = &searcher->picture->uses[decision->labels[i].place.use];
        keeper->is_in_arguments |=
            best->choice.buffers >> i & 1 && use->word >= 0 && use->word_offset <= 0;
    }
    keeper->user = keeper->launches = keeper->last_use = keeper->longest_gap = 0;
    keeper->pin = tune_pin(&decision->space, &best->choice);
    streamer_make_rules(&keeper->rules, searcher->picture, &decision->space, &best->choice);
    keeper->step = searcher->step;
    keeper->timing = (struct timing){&keeper->step, .pace = searcher->timing.pace};
}

static void wait_for(struct keeper *keeper, double ns)
{
    keeper->doing = KEEPER_WAITS;
    keeper->failed_checks = 0;
    keeper->due_ns = host_now_ns() + fmax(ns, LEAST_WAIT_NS);
}

bool keeper_resume(struct keeper *keeper, struct pinner *pinner)
{
    keeper->usual_ns = NAN;
    wait_for(keeper, 0);
    return pinner_apply(pinner, &keeper->pin);
}

static enum tune_length length_of_check(const struct keeper *keeper)
{
    bool is_brief = keeper->step.cycle_launches == keeper->step.launches &&
                    keeper->timing.pace.step_ns < SHORT_STEP_NS;
    return is_brief ? TUNE_BRIEF : TUNE_LONG;
}

static void begin(struct keeper *keeper, struct pinner *pinner, bool is_pinned)
{
    const struct pin nothing = {.set_aside_bytes = pinner->found_set_aside_bytes};
    keeper->doing = is_pinned ? KEEPER_TIMES_PIN : KEEPER_TIMES_BASELINE;
    timing_begin(&keeper->timing, pinner, is_pinned ? &keeper->pin : &nothing,
                 length_of_check(keeper));
    keeper->timing.is_baseline = !is_pinned;
}

static double wait_after_check_ns(const struct keeper *keeper)
{
    double cycle_ns = keeper->timing.pace.step_ns * (double)keeper->step.cycle_launches /
                      (double)keeper->step.launches;
    return fmin(WAIT_OVER_CHECK * (host_now_ns() - keeper->check_began_ns),
                fmax(USUAL_MOST_WAIT_NS, WAIT_OVER_CHECK * 8 * cycle_ns));
}

static void judge_look(struct keeper *keeper, struct pinner *pinner, double step_ns)
{
    if (isnan(keeper->usual_ns) && step_ns < keeper->half_gain_ns)
        keeper->usual_ns = step_ns;
    if (fabs(step_ns / keeper->usual_ns - 1) <= SAME_SHARE)
        wait_for(keeper, wait_after_check_ns(keeper));
    else
        begin(keeper, pinner, true);
}

static void judge(struct keeper *keeper, struct pinner *pinner, double baseline_ns)
{
    if (keeper->pinned_ns < baseline_ns) {
        keeper->half_gain_ns = (keeper->pinned_ns + baseline_ns) / 2;
        keeper_resume(keeper, pinner);
        wait_for(keeper, wait_after_check_ns(keeper));
    } else if (++keeper->failed_checks < MOST_FAILED_CHECKS) {
        begin(keeper, pinner, true);
    } else {
        keeper->has_plan = false;
    }
}

bool keeper_finds_its_data(struct keeper *keeper, const struct program_launch *launch,
                           double now_ns)
{
    uint64_t gap = ++keeper->launches - keeper->last_use;
    bool is_learning =
        keeper->launches < max_u64(LEARNED_STEPS * keeper->step.launches, LEAST_LEARNED_LAUNCHES);
    bool may_use =
        (keeper->user ? launch->token == keeper->user : keeper->is_in_arguments && is_learning);
    /* A past launch has lost its arguments, but nothing was pinned then. */
    if (may_use && (launch->is_past ? keeper->user != 0 : points_into(launch, &keeper->pin))) {
        if (is_learning && keeper->user)
            keeper->longest_gap = max_u64(keeper->longest_gap, gap);
        keeper->user = launch->token;
        keeper->last_use = keeper->launches;
        return true;
    }
    bool is_overdue = is_learning ? keeper->longest_gap &&
                                        gap > 2 * keeper->longest_gap + 3 * keeper->step.launches
                                  : gap >= keeper->longest_gap;
    if (keeper->is_in_arguments && is_overdue)
        step_interrupt(&keeper->step, now_ns);
    return keeper->step.run > 0;
}

void keeper_advance(struct keeper *keeper, struct pinner *pinner,
                    const struct program_launch *launch, double now_ns)
{
    double step_ns = 0;
    if (keeper->doing == KEEPER_WAITS) {
        keeper->check_began_ns = now_ns;
        if (now_ns >= keeper->due_ns && timing_drain(launch->queue, pinner, launch)) {
            keeper->doing = KEEPER_LOOKS;
            timing_begin_as_is(&keeper->timing, length_of_check(keeper));
        }
    } else if (timing_advance(&keeper->timing, pinner, launch, &step_ns)) {
        if (keeper->doing == KEEPER_LOOKS) {
            judge_look(keeper, pinner, step_ns);
        } else if (keeper->doing == KEEPER_TIMES_BASELINE) {
            judge(keeper, pinner, step_ns);
        } else {
            keeper->pinned_ns = step_ns;
            begin(keeper, pinner, false);
        }
    }
}
