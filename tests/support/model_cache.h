/* A fully associative cache of sectored lines, least recently used first within each rank. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Room is made in this order. */
enum rank { RANK_STREAMING, RANK_NORMAL, RANK_PERSISTING, RANKS };

struct model_line {
    uint32_t older, newer;
    uint16_t sectors; /* a bit for each that is cached; none if the line is not */
    uint8_t rank;
    uint8_t partitions; /* a bit for each that has the line near */
};

struct model_cache {
    struct model_line *lines; /* the head of each rank's ring, then every line of the memory */
    uint64_t counts[RANKS];
    uint64_t capacity, set_aside; /* in lines */
};

void model_cache_open(struct model_cache *cache, uint64_t memory_lines, uint64_t capacity);
void model_cache_close(struct model_cache *cache);

static inline struct model_line *model_cache_line(const struct model_cache *cache, uint64_t number)
{
    return &cache->lines[RANKS + number];
}

/* Returns whether all these sectors were there. A cached line's rank falls only if `releases`. */
bool model_cache_access(struct model_cache *cache, uint64_t number, uint16_t sectors,
                        enum rank rank, bool releases);
/* Makes the oldest persisting lines normal, until no more than `lines` persist. */
void model_cache_release(struct model_cache *cache, uint64_t lines);
void model_cache_empty(struct model_cache *cache);
