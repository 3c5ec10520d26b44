#include "replay.h"

#include "base/error.h"

void replay_add(struct replay *replay, double step_ns, double spent)
{
    if (replay->count == TUNE_MAX_TIMINGS) {
        error_record(STATUS_FAILED, "the search did not end; please report this");
        return;
    }
    replay->spent[replay->count] = spent;
    replay->steps_ns[replay->count++] = step_ns;
}

static double spent_so_far(void *user)
{
    const struct replay *replay = user;
    return replay->answered > 0 ? replay->spent[replay->answered - 1] : 0;
}

static bool answer(void *user, const struct tune_choice *choice, enum tune_length length,
                   double *step_ns)
{
    struct replay *replay = user;
    replay->wanted = *choice;
    replay->wanted_length = length;
    if (replay->answered == replay->count)
        return false;
    *step_ns = replay->steps_ns[replay->answered++];
    return true;
}

bool replay_search(struct replay *replay, __typeof__(tune_search) *search,
                   const struct tune_space *space, struct tune_outcome *outcome)
{
    replay->answered = 0;
    return search(space, (struct tune_timer){answer, replay, spent_so_far}, outcome);
}
