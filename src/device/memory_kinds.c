#include "memory_kinds.h"

#include "base/units.h"

const struct memory_info memory_infos[MEMORY_KINDS] = {
    [MEMORY_DEVICE] = {"device", true, false, 0, KIB, 0, NULL},
    [MEMORY_SHARED] = {"shared", false, true, 0, KIB, 32 * KIB,
                       "loads a 32-bit shared address, with no arithmetic"},
    [MEMORY_CLUSTER] = {"cluster", false, true, 0, KIB, 32 * KIB,
                        "loads a pointer into another block's shared memory, with no arithmetic"},
    [MEMORY_CONSTANT] = {"constant", false, true, 64, 256, 64 * KIB,
                         "loads a 32-bit offset into the constant bank, with no arithmetic"},
    [MEMORY_TEXTURE] = {"texture", false, false, 0, KIB, 0,
                        "fetches a 32-bit index, which the texture unit turns into an address; "
                        "that is part of its latency"},
    [MEMORY_HOST] = {"host", true, false, 0, 4 * KIB, 16 * MIB, NULL},
    [MEMORY_HOST_WC] = {"host-wc", true, false, 0, 4 * KIB, 16 * MIB, NULL},
    [MEMORY_MANAGED] = {"managed", true, false, 0, KIB, 0, NULL},
    [MEMORY_PEER] = {"peer:N", true, false, 0, 4 * KIB, 0, NULL},
};

struct phrase memory_name(struct memory memory)
{
    return memory.kind == MEMORY_PEER ? phrase_of("peer:%d", memory.peer)
                                      : phrase_of("%s", memory_infos[memory.kind].name);
}
