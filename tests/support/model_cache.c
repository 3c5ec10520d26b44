#include "model_cache.h"

#include "scratch.h"

#include <stdlib.h>

void model_cache_open(struct model_cache *cache, uint64_t memory_lines, uint64_t capacity)
{
    *cache = (struct model_cache){calloc(RANKS + memory_lines, sizeof *cache->lines),
                                  .capacity = capacity};
    assert_non_null(cache->lines);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        cache->lines[rank].older = cache->lines[rank].newer = rank;
}

void model_cache_close(struct model_cache *cache)
{
    free(cache->lines);
}

static void leave(struct model_cache *cache, const struct model_line *line)
{
    cache->lines[line->older].newer = line->newer;
    cache->lines[line->newer].older = line->older;
    cache->counts[line->rank]--;
}

static void join(struct model_cache *cache, struct model_line *line, enum rank rank)
{
    struct model_line *head = &cache->lines[rank];
    line->older = head->older;
    line->newer = rank;
    line->rank = (uint8_t)rank;
    head->older = cache->lines[line->older].newer = (uint32_t)(line - cache->lines);
    cache->counts[rank]++;
}

static struct model_line *take_oldest(struct model_cache *cache, enum rank rank)
{
    struct model_line *line = &cache->lines[cache->lines[rank].newer];
    leave(cache, line);
    return line;
}

static void evict(struct model_cache *cache, enum rank rank)
{
    *take_oldest(cache, rank) = (struct model_line){0};
}

static void make_room(struct model_cache *cache, enum rank rank)
{
    const uint64_t *counts = cache->counts;
    if (rank == RANK_PERSISTING && counts[RANK_PERSISTING] == cache->set_aside)
        evict(cache, RANK_PERSISTING);
    while (counts[RANK_STREAMING] + counts[RANK_NORMAL] + counts[RANK_PERSISTING] >=
           cache->capacity)
        evict(cache, counts[RANK_STREAMING] ? RANK_STREAMING
                     : counts[RANK_NORMAL]  ? RANK_NORMAL
                                            : RANK_PERSISTING);
}

bool model_cache_access(struct model_cache *cache, uint64_t number, uint16_t sectors,
                        enum rank rank, bool releases)
{
    struct model_line *line = model_cache_line(cache, number);
    bool hit = (line->sectors & sectors) == sectors;
    if (rank == RANK_PERSISTING && cache->set_aside == 0)
        rank = RANK_NORMAL;
    if (line->sectors) {
        leave(cache, line);
        rank = line->rank > rank && !releases ? (enum rank)line->rank : rank;
    }
    make_room(cache, rank);
    join(cache, line, rank);
    line->sectors |= sectors;
    return hit;
}

void model_cache_release(struct model_cache *cache, uint64_t lines)
{
    while (cache->counts[RANK_PERSISTING] > lines)
        join(cache, take_oldest(cache, RANK_PERSISTING), RANK_NORMAL);
}

void model_cache_empty(struct model_cache *cache)
{
    for (enum rank rank = 0; rank < RANKS; rank++)
        while (cache->counts[rank] > 0)
            evict(cache, rank);
}
