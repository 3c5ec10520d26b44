/* The public search, which calls the program's step itself. */
#include "base/alloc.h"
#include "base/host.h"
#include "base/units.h"
#include "experiments/tune/reason.h"
#include "experiments/tune/window.h"
#include "ranges.h"

#include <stdlib.h>
#include <string.h>

struct tuning {
    int (*step)(void *user);
    void *user;
    struct pinner pinner;
    struct tune_pace pace;
    double start_ns, steps;
    struct tune_space space;
    struct tune_outcome outcome;
};

static bool run_steps(const struct tuning *tuning, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        int status = tuning->step(tuning->user);
        if (status != 0)
            return failure(STATUS_FAILED, "the step returned %d, which ended the search", status);
    }
    return tuning->pinner.guest->ops->wait_for_program(tuning->pinner.guest);
}

static bool time_steps(void *user, const struct tune_choice *choice, enum tune_length length,
                       double *step_ns)
{
    struct tuning *tuning = user;
    struct pin pin = tune_pin(&tuning->space, choice);
    struct tune_window window = tune_window_next(&tuning->pace, length);
    if (!pinner_apply(&tuning->pinner, &pin))
        return false;
    for (size_t i = 0; i < WINDOW_PARTS; i++) {
        double start_ns = host_now_ns();
        if (window.steps[i] > 0 && !run_steps(tuning, window.steps[i]))
            return false;
        tuning->steps += (double)window.steps[i];
        window.took_ns[i] = host_now_ns() - start_ns;
    }
    *step_ns = tune_window_end(&tuning->pace, &window, !choice->buffers);
    return true;
}

static double spent(void *user)
{
    const struct tuning *tuning = user;
    return tune_share_spent(host_now_ns() - tuning->start_ns, tuning->steps);
}

static bool check_alone(const struct pinner *pinner)
{
    bool is_alone = false;
    return pinner->guest->ops->wait_for_program(pinner->guest) &&
           pinner_is_alone(pinner, &is_alone) &&
           (is_alone ||
            failure(STATUS_UNTRUSTED, "another process is using %s; tune when it is idle",
                    pinner->guest->info.name));
}

static bool search(struct tuning *tuning, const struct pin *given)
{
    struct tune_space *space = &tuning->space;
    memcpy(space->buffers, given->ranges, sizeof space->buffers);
    tuning->start_ns = host_now_ns();
    space->buffer_count = given->count;
    space->l2_bytes = tuning->pinner.guest->info.cache_bytes[1];
    return check_alone(&tuning->pinner) &&
           pinner_list_set_asides(&tuning->pinner, space->set_asides, &space->set_aside_count) &&
           tune_search(space, (struct tune_timer){time_steps, tuning, spent}, &tuning->outcome) &&
           check_alone(&tuning->pinner);
}

static void write_plan(const struct tuning *tuning, const struct l2chase_range *ranges,
                       size_t count, struct l2chase_plan *plan)
{
    const struct tune_outcome *outcome = &tuning->outcome;
    const struct tune_choice choice =
        outcome->verdict == TUNE_GAIN ? outcome->best.choice : (struct tune_choice){0};
    struct l2chase_plan ours = {
        .size = plan->size,
        .verdict = tune_verdict_name(outcome),
        .set_aside_bytes = choice.set_aside_bytes,
        .step_us = outcome->baseline_ns / 1e3,
        .change_pct = outcome->best.change.pct,
        .ci95_pct = outcome->best.change.ci95_pct,
        .recipe_change_pct = outcome->recipe.change.pct,
    };
    TEXT_APPEND(ours.reason, "%s", tune_reason(&tuning->space, outcome).text);
    for (size_t i = 0, buffer = 0; i < count; i++)
        if (ranges[i].bytes > 0) {
            struct guest_range range = tune_range(&tuning->space, &choice, buffer++);
            ours.ranges[i] = (struct l2chase_range){ranges[i].start, range.bytes, range.share};
        }
    memcpy(plan, &ours, sizeof ours);
}

int l2chase_tune(int (*step)(void *user), void *user, const struct l2chase_range *ranges,
                 size_t count, struct l2chase_plan *plan)
{
    const fenv_t found = call_begin();
    struct pin given;
    struct tuning *tuning = alloc_array(1, sizeof *tuning);
    if (!step || !plan) {
        error_record(STATUS_USAGE,
                     "l2chase_tune got NULL; give it a step and a place for the plan");
    } else if (call_check_answer(plan, sizeof *plan, "l2chase_plan") && tuning &&
               ranges_read(ranges, count, &given) && ranges_open(&given, &tuning->pinner)) {
        struct guest *guest = tuning->pinner.guest;
        tuning->step = step;
        tuning->user = user;
        if (search(tuning, &given))
            write_plan(tuning, ranges, count, plan);
        pinner_undo(&tuning->pinner);
        ranges_release_claim(guest->info.index);
        guest->ops->close(guest);
    }
    free(tuning);
    return call_end(&found);
}
