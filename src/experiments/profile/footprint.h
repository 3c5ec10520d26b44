/* Finds the memory that a launch has touched, from lines that were timed after it. Pure.
 *
 * A kernel's arguments say where its tensors begin, and a coarse scan of all memory finds those
 * that it reaches in other ways. From each such origin, a ladder of lines finds how far it went. */
#pragma once

#include "allocations.h"
#include "analysis/strips.h"

enum { FOOTPRINT_MOST_SCAN_STRIPS = 256 + ALLOCATIONS_MOST, FOOTPRINT_MOST_LADDER_STRIPS = 80 };

size_t footprint_scan(const struct allocations *memory, uint32_t seed, struct strip *strips);
/* Lists addresses shortly before the longest touched stretches that none of the `known` addresses
 * leads to. Returns how many. */
size_t footprint_hidden_origins(const struct delay_classifier *classifier,
                                const struct strip *strips, size_t count, const uint64_t *known,
                                size_t known_count, uint64_t *origins, size_t most);

/* Its lines lie ever further apart, by 1 to 2% of their distance from the origin, and much closer
 * around `likely_bytes` unless that is 0. */
size_t footprint_ladder(uint64_t origin, uint64_t most_bytes, uint64_t likely_bytes, uint32_t seed,
                        struct strip *strips);

/* In bytes from the origin. `to` is 0 if nothing was touched. */
struct extent {
    uint64_t from, to;
    double touched_share;
};

struct extent footprint_extent(const struct delay_classifier *classifier, uint64_t origin,
                               uint64_t most_bytes, const struct strip *strips, size_t count);
