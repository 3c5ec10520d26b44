/* Sizes as people read them. */
#ifndef L2CHASE_UNITS_H
#define L2CHASE_UNITS_H

#include <stdint.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

struct size_text {
    char text[32];
};

/* Three significant digits: "512 B", "4 MiB", "22.6 MiB". Use as units_size(n).text. */
struct size_text units_size(double bytes);

#endif
