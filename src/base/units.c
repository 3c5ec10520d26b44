#include "units.h"

#include "error.h"

#include <stdio.h>

struct size_text units_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1023.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, bytes < 999.5 ? "%.3g %s" : "%.0f %s", bytes,
             units[unit]);
    return size;
}

uint64_t pow2_floor(uint64_t bytes)
{
    uint64_t power = 1;
    while (power <= bytes / 2)
        power *= 2;
    return power;
}
