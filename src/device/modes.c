#include "modes.h"

#include <strings.h>

#define MODE_INFO(symbol, name, qualifiers, policy, capability, traits) {name, capability, traits},
const struct mode_info mode_infos[MODE_COUNT] = {LOADS(MODE_INFO) OTHER_HOPS(MODE_INFO)
                                                     STORES(MODE_INFO)};

enum mode mode_find(const char *name)
{
    enum mode mode = 0;
    while (mode < MODE_COUNT && strcasecmp(mode_infos[mode].name, name) != 0)
        mode++;
    return mode;
}
