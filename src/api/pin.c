/* The public functions that pin and unpin. */
#include "base/alloc.h"
#include "base/units.h"
#include "ranges.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_KEPT_SHARE 0.5

struct l2chase_pinning {
    struct pinner pinner; /* has a guest only during a call */
    void *context;
    int index;
    double kept_share;
};

static bool check_kept(const struct l2chase_pinning *pinning, const struct pin *pin)
{
    if (isnan(pinning->kept_share))
        return failure(
            STATUS_UNTRUSTED,
            "timed loads could not show that the lines stay in L2, so nothing is pinned; "
            "pin at least a line, while the GPU is idle");
    double bytes = 0;
    for (size_t i = 0; i < pin->count; i++)
        bytes += pin->ranges[i].share * (double)pin->ranges[i].bytes;
    return pinning->kept_share >= LEAST_KEPT_SHARE ||
           failure(STATUS_UNTRUSTED,
                   "only %.0f%% of %s stayed in a set-aside of %s, so nothing is pinned; pin less "
                   "or set more aside, while the GPU is idle",
                   100 * pinning->kept_share, units_size(bytes).text,
                   units_size((double)pinning->pinner.set_aside_bytes).text);
}

static bool pin_and_check(struct l2chase_pinning *pinning, struct pin *pin,
                          uint64_t set_aside_bytes)
{
    struct pinner *pinner = &pinning->pinner;
    const struct device_info *info = &pinner->guest->info;
    if (set_aside_bytes > info->max_set_aside_bytes)
        return failure(STATUS_DEVICE, "%s cannot set %s aside; ask for at most %llu bytes",
                       info->name, units_size((double)set_aside_bytes).text,
                       (unsigned long long)info->max_set_aside_bytes);
    pin->set_aside_bytes = set_aside_bytes ? set_aside_bytes : pinner->found_set_aside_bytes;
    return pinner_apply(pinner, pin) && pinner_kept_share(pinner, pin, &pinning->kept_share) &&
           check_kept(pinning, pin);
}

static struct l2chase_pinning *open_and_pin(struct pin *pin, uint64_t set_aside_bytes)
{
    struct l2chase_pinning *pinning = alloc_array(1, sizeof *pinning);
    if (!pinning || !ranges_open(pin, &pinning->pinner)) {
        free(pinning);
        return NULL;
    }
    struct guest *guest = pinning->pinner.guest;
    pinning->context = guest->context;
    pinning->index = guest->info.index;
    if (!pin_and_check(pinning, pin, set_aside_bytes)) {
        pinner_undo(&pinning->pinner);
        ranges_release_claim(pinning->index);
        free(pinning);
        pinning = NULL;
    }
    int status = error_status();
    guest->ops->close(guest);
    if (status == STATUS_OK)
        error_clear(); /* the pin holds, and only its handle can undo it */
    return pinning;
}

int l2chase_pin(const struct l2chase_range *ranges, size_t count, uint64_t set_aside_bytes,
                struct l2chase_pinning **pinning)
{
    const fenv_t found = call_begin();
    struct pin pin;
    if (!pinning)
        error_record(STATUS_USAGE, "l2chase_pin got NULL; give it a place for the pinning");
    else
        *pinning = ranges_read(ranges, count, &pin) ? open_and_pin(&pin, set_aside_bytes) : NULL;
    return call_end(&found);
}

double l2chase_kept_share(const struct l2chase_pinning *pinning)
{
    return pinning ? pinning->kept_share : NAN;
}

int l2chase_unpin(struct l2chase_pinning *pinning)
{
    const fenv_t found = call_begin();
    if (!pinning)
        return call_end(&found);
    struct guest *guest = pinning->pinner.guest = guest_open(pinning->context, 0);
    if (guest) {
        pinner_undo(&pinning->pinner);
        guest->ops->close(guest);
    }
    ranges_release_claim(pinning->index);
    free(pinning);
    return call_end(&found);
}
