/* Sizes as people read them. */
#pragma once

#include <stdint.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

struct size_range {
    uint64_t from, to; /* equal for a single size */
};

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The bytes that two stretches of memory share. */
static inline uint64_t overlap_bytes(uint64_t a, uint64_t a_bytes, uint64_t b, uint64_t b_bytes)
{
    uint64_t from = max_u64(a, b), to = min_u64(a + a_bytes, b + b_bytes);
    return to > from ? to - from : 0;
}

/* The largest power of two that is at most `bytes`, and at least 1. */
uint64_t pow2_floor(uint64_t bytes);

struct size_text {
    char text[32];
};

/* Three significant digits: "512 B", "4 MiB", "22.6 MiB". Use as units_size(n).text. */
struct size_text units_size(double bytes);
