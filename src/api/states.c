/* The public functions that look at L2, flush it, and time a function in its states. */
#include "measure/cache_states.h"
#include "ranges.h"

int l2chase_flush(void *stream)
{
    const fenv_t found = call_begin();
    struct guest *guest = guest_open_in(stream, 0);
    if (guest) {
        cache_states_flush(guest);
        guest->ops->close(guest);
    }
    return call_end(&found);
}

int l2chase_resident(const void *start, uint64_t bytes, void *stream,
                     struct l2chase_residency *residency)
{
    const fenv_t found = call_begin();
    const struct guest_range range = {(uintptr_t)start, bytes, 1};
    struct resident_share share;
    struct guest *guest = NULL;
    if (!start || bytes == 0)
        error_record(STATUS_USAGE, "l2chase_resident got no memory; give a buffer");
    else if (call_check_answer(residency, sizeof *residency, "l2chase_residency"))
        guest = guest_open_in(stream, range.address);
    if (guest) {
        if (guest->ops->check_range(guest, range) && cache_states_resident(guest, range, &share))
            *residency = (struct l2chase_residency){residency->size, share.share, share.ci95,
                                                    share.has_flushed};
        guest->ops->close(guest);
    }
    return call_end(&found);
}

int l2chase_bench(int (*function)(void *user), void *user, void *stream,
                  struct l2chase_times *times)
{
    const fenv_t found = call_begin();
    struct state_times ours;
    struct guest *guest = NULL;
    if (!function)
        error_record(STATUS_USAGE, "l2chase_bench got NULL; give it a function");
    else if (call_check_answer(times, sizeof *times, "l2chase_times"))
        guest = guest_open_in(stream, 0);
    if (guest) {
        if (cache_states_time(guest, function, user, &ours))
            *times = (struct l2chase_times){times->size,
                                            .warm_us = ours.ns[CACHE_WARM] / 1e3,
                                            .cold_us = ours.ns[CACHE_COLD] / 1e3,
                                            .dirty_us = ours.ns[CACHE_DIRTY] / 1e3,
                                            .warm_ci95_us = ours.ci95_ns[CACHE_WARM] / 1e3,
                                            .cold_ci95_us = ours.ci95_ns[CACHE_COLD] / 1e3,
                                            .dirty_ci95_us = ours.ci95_ns[CACHE_DIRTY] / 1e3};
        guest->ops->close(guest);
    }
    return call_end(&found);
}
