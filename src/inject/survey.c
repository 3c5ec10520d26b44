#include "survey.h"

#include "base/error.h"
#include "base/host.h"
#include "watch/queue.h"

#include <math.h>

enum { STEPS = 6, MOST_LAUNCHES = 20000 }; /* buffers take turns in twos and threes */
#define MOST_WAITED_NS 30e6

void survey_begin(struct survey *survey, const struct step *step,
                  const struct allocations *allocations)
{
    survey->uses.count = 0;
    survey->allocations_before = allocations->made;
    survey->launches = survey->waits = 0;
    survey->due = min_u64(STEPS * step->launches, MOST_LAUNCHES);
    survey->waited_ns = 0;
}

void survey_before_launch(struct survey *survey, const struct allocations *allocations,
                          const struct program_launch *launch)
{
    survey->launches++;
    arguments_of_launch(allocations, launch, &survey->uses);
}

void survey_after_launch(struct survey *survey, const struct program_launch *launch)
{
    double start_ns = host_now_ns();
    bool is_done = !isnan(survey->waited_ns) &&
                   queue_wait_for(launch, start_ns + MOST_WAITED_NS - survey->waited_ns);
    survey->waited_ns += is_done ? host_now_ns() - start_ns : NAN;
    survey->waits++;
}

struct wanted {
    struct guest *guest;
    uint32_t context_id;
    uint64_t last_number;
};

static bool is_wanted(void *user, const struct allocation *allocation)
{
    const struct wanted *wanted = user;
    struct guest_range range = {allocation->from, allocation->to - allocation->from, 1};
    bool is_readable =
        allocation->number <= wanted->last_number &&
        (allocation->context_id == 0 || allocation->context_id == wanted->context_id) &&
        wanted->guest->ops->check_range(wanted->guest, range);
    error_clear();
    return is_readable;
}

void survey_choose_buffers(struct survey *survey, const struct allocations *allocations,
                           struct guest *guest, uint32_t context_id, struct decision *decision)
{
    struct wanted wanted = {guest, context_id, survey->allocations_before};
    decision->space.l2_bytes = guest->info.cache_bytes[1];
    buffers_choose(allocations, (struct buffer_filter){is_wanted, &wanted}, &survey->uses,
                   &decision->space, decision->labels);
}

double survey_busy_ns(const struct survey *survey, const struct step *step, struct guest *guest)
{
    double empty_ns = 0;
    if (isnan(survey->waited_ns) || survey->waits == 0 ||
        !guest->ops->time_empty_kernel(guest, &empty_ns))
        return NAN;
    return fmax(survey->waited_ns / (double)survey->waits - empty_ns, 0) * (double)step->launches;
}
