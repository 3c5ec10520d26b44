#include "hook_cost.h"

#include "base/host.h"
#include "base/stats.h"
#include "base/units.h"

#include <stdatomic.h>

enum { SPACING = 67 }; /* a prime, so that every launch of a step gets its turn */
enum { KEPT_SAMPLES = 64 };

static _Atomic double samples_ns[KEPT_SAMPLES];
static atomic_size_t sample_count;

double hook_cost_begin(void)
{
    static _Thread_local unsigned calls;
    return ++calls % SPACING == 0 ? host_now_ns() : 0;
}

void hook_cost_end(double began_ns)
{
    if (began_ns > 0)
        samples_ns[sample_count++ % KEPT_SAMPLES] = host_now_ns() - began_ns;
}

void hook_cost_forget(void)
{
    sample_count = 0;
}

double hook_cost_ns(void)
{
    double kept_ns[KEPT_SAMPLES];
    size_t count = min_u64(sample_count, KEPT_SAMPLES);
    for (size_t i = 0; i < count; i++)
        kept_ns[i] = samples_ns[i];
    return count > 0 ? stats_median(kept_ns, count) : 0;
}
