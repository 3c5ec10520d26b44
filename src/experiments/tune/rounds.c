#include "rounds.h"

#include "base/stats.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

#define LEAST_EXCESS 0.025
#define BUDGET_TIMINGS 1000.0
#define LATE 0.8

static double spent_of_time(const struct tune_rounds *rounds)
{
    return rounds->timer.spent(rounds->timer.user);
}

double tune_rounds_spent(const struct tune_rounds *rounds)
{
    return fmax((double)rounds->timings / BUDGET_TIMINGS, spent_of_time(rounds) / LATE);
}

bool tune_rounds_are_late(const struct tune_rounds *rounds, double needed)
{
    return spent_of_time(rounds) + needed > LATE;
}

static double time_once(struct tune_rounds *rounds, const struct tune_choice *choice)
{
    double step_ns = 1;
    rounds->timings++;
    rounds->has_stopped = rounds->has_stopped ||
                          !rounds->timer.time(rounds->timer.user, choice, rounds->length, &step_ns);
    return step_ns;
}

/* A timing that holds a long pause of the program is made again. For the fresh rounds, long is some
 * tens of milliseconds; shorter pauses even out in them, and count as a part of the step. */
static double time_choice(struct tune_rounds *rounds, const struct tune_choice *choice)
{
    static const double paused[] = {[TUNE_BRIEF] = 1.25, [TUNE_LONG] = 2.5, [TUNE_LONGEST] = 1.4};
    double step_ns = time_once(rounds, choice), least_ns = INFINITY;
    for (size_t i = 0; i < min_u64(rounds->baseline_count, ROUNDS_REMEMBERED_BASELINES); i++)
        least_ns = fmin(least_ns, rounds->baselines_ns[i]);
    return step_ns > paused[rounds->length] * least_ns ? fmin(step_ns, time_once(rounds, choice))
                                                       : step_ns;
}

static void time_baseline(struct tune_rounds *rounds)
{
    double step_ns = time_choice(rounds, &rounds->baseline);
    rounds->baselines_ns[rounds->baseline_count++ % ROUNDS_REMEMBERED_BASELINES] = step_ns;
}

void tune_rounds_begin(struct tune_rounds *rounds, enum tune_length length)
{
    rounds->length = length;
    rounds->baseline_count = 0;
    for (int i = 0; i < 2; i++) /* the first may hold a pause */
        time_baseline(rounds);
}

double tune_rounds_latest_baseline_ns(const struct tune_rounds *rounds)
{
    return rounds->baselines_ns[(rounds->baseline_count - 1) % ROUNDS_REMEMBERED_BASELINES];
}

/* Whether the latest baseline was unusually slow. A busy host only ever adds time, often for many
 * timings in a row, so the usual time and its scatter are taken from the faster baselines. */
static bool is_disturbed(const struct tune_rounds *rounds)
{
    double latest_ns = tune_rounds_latest_baseline_ns(rounds), sorted[ROUNDS_REMEMBERED_BASELINES];
    size_t count = min_u64(rounds->baseline_count, ROUNDS_REMEMBERED_BASELINES), faster = 0;
    for (size_t i = 0; i < count; i++)
        faster += rounds->baselines_ns[i] * (1 + LEAST_EXCESS) < latest_ns;
    /* Repeats are a luxury where time runs out before the timings do. */
    bool is_short_of_time =
        spent_of_time(rounds) > 0.1 + 2 * (double)rounds->timings / BUDGET_TIMINGS;
    if (rounds->repeats_left <= 0 || is_short_of_time || 4 * faster < count)
        return false;
    memcpy(sorted, rounds->baselines_ns, sizeof sorted);
    stats_sort(sorted, count);
    double usual_ns = stats_quantile(sorted, count, 0.25);
    double scatter_ns = 1.6 * (usual_ns - stats_quantile(sorted, count, 0.1));
    return latest_ns > usual_ns + fmax(LEAST_EXCESS * usual_ns, 4 * scatter_ns);
}

void tune_rounds_add(struct tune_rounds *rounds, struct tune_trial *trial)
{
    double before_ns = 0, step_ns = 0;
    for (;; rounds->repeats_left -= 2) {
        for (; is_disturbed(rounds); rounds->repeats_left--)
            time_baseline(rounds);
        before_ns = tune_rounds_latest_baseline_ns(rounds);
        step_ns = time_choice(rounds, &trial->choice);
        time_baseline(rounds);
        if (!is_disturbed(rounds))
            break;
    }
    change_add_round(&trial->change, before_ns, step_ns, tune_rounds_latest_baseline_ns(rounds));
}

void tune_rounds_add_up_to(struct tune_rounds *rounds, struct tune_trial *trial, size_t count)
{
    while (trial->change.rounds < count)
        tune_rounds_add(rounds, trial);
}
