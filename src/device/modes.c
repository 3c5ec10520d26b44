#include "modes.h"

#include <strings.h>

#define MODE_INFO(symbol, name, qualifiers, policy, capability, traits) {name, capability, traits},
const struct mode_info mode_infos[MODE_COUNT] = {LOADS(MODE_INFO) OTHER_HOPS(MODE_INFO)
                                                     STORES(MODE_INFO)};

const char *mode_hop(enum mode mode)
{
    static const char *const hops[MODE_COUNT] = {
        [MODE_atomic] = "is an atomic add of zero, which returns the pointer",
        [MODE_cas] =
            "is a compare-and-swap that fails, and so returns the pointer and writes nothing",
        [MODE_acquire] = "is a load that acquires at the scope of the GPU, and the invalidation of "
                         "L1 that follows it",
        [MODE_cp_async_ca] = "is a cp.async of 16 bytes through L1, the wait for it, and a load of "
                             "the pointer from shared memory",
        [MODE_cp_async_cg] =
            "is a cp.async of 16 bytes past L1, the wait for it, and a load of the "
            "pointer from shared memory",
        [MODE_bulk] = "is a bulk copy (TMA), the wait on an mbarrier for its last byte, and a load "
                      "of the pointer from shared memory",
    };
    return hops[mode];
}

enum mode mode_find(const char *name)
{
    enum mode mode = 0;
    while (mode < MODE_COUNT && strcasecmp(mode_infos[mode].name, name) != 0)
        mode++;
    return mode;
}
