#include "chain.h"

#include "base/alloc.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_NODES = 256 };

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static uint64_t draw(uint64_t seed, uint64_t index, uint64_t bound)
{
    uint64_t bits = scramble(scramble(seed) + (index + 1) * 0x9e3779b97f4a7c15U);
    return (uint64_t)(((__uint128_t)bits * bound) >> 64);
}

/* The shuffle calls draw itself, since the compiler does not inline what a library may export. */
uint64_t chain_random(uint64_t seed, uint64_t index, uint64_t bound)
{
    return draw(seed, index, bound);
}

static bool reserve(struct chain *chain, uint64_t nodes)
{
    if (nodes <= chain->capacity)
        return true;
    if (chain->is_borrowed)
        chain_free(chain);
    uint32_t *order = resize_array(chain->order, nodes, sizeof *order);
    if (!order)
        return false;
    chain->order = order;
    chain->capacity = nodes;
    return true;
}

/* An inside-out shuffle: after n steps the order is a uniform permutation of n nodes, whatever
 * follows. A sweep therefore builds all its chains for the price of the largest. The places are
 * drawn a block at a time, so that their cache misses overlap. */
static void shuffle_in(uint32_t *order, uint64_t seed, uint64_t from, uint64_t to)
{
    uint32_t places[BLOCK_NODES];
    for (uint64_t first = from; first < to; first += BLOCK_NODES) {
        uint64_t count = to - first < BLOCK_NODES ? to - first : BLOCK_NODES;
        for (uint64_t i = 0; i < count; i++) {
            places[i] = (uint32_t)draw(seed, first + i, first + i + 1);
            __builtin_prefetch(&order[places[i]], 1);
        }
        for (uint64_t i = 0; i < count; i++) {
            order[first + i] = places[i] == first + i ? 0 : order[places[i]];
            order[places[i]] = (uint32_t)(first + i);
        }
    }
}

bool chain_resize(struct chain *chain, uint64_t nodes)
{
    if (!reserve(chain, nodes))
        return false;
    uint64_t kept = nodes >= chain->nodes && !chain->is_shuffle ? chain->nodes : 0;
    if (chain->pattern == PATTERN_RANDOM)
        shuffle_in(chain->order, chain->seed, kept, nodes);
    else
        for (uint64_t node = kept; node < nodes; node++)
            chain->order[node] = (uint32_t)node;
    chain->nodes = chain->slots = nodes;
    chain->is_shuffle = false;
    return true;
}

void chain_free(struct chain *chain)
{
    if (!chain->is_borrowed)
        free(chain->order);
    chain->order = NULL;
    chain->nodes = chain->capacity = 0;
    chain->is_borrowed = false;
}

void chain_borrow(struct chain *chain, uint32_t *room, uint64_t capacity)
{
    chain_free(chain);
    chain->order = room;
    chain->capacity = capacity;
    chain->is_borrowed = true;
}

bool chain_from_shuffle(struct chain *chain, uint64_t slots)
{
    struct chain shuffle = {.pattern = PATTERN_RANDOM, .seed = chain->seed};
    bool ok = slots > 0 && chain_resize(&shuffle, slots) && reserve(chain, slots);
    if (ok) {
        uint32_t index = 0;
        chain->nodes = 0;
        chain->slots = slots;
        chain->is_shuffle = true;
        do {
            chain->order[chain->nodes++] = index;
            index = shuffle.order[index];
        } while (index != 0);
    }
    chain_free(&shuffle);
    return ok;
}

uint32_t chain_node(const struct chain *chain, uint64_t position)
{
    return chain->order[position % chain->nodes];
}

void chain_copy(const struct chain *chain, uint64_t position, size_t count, uint32_t *nodes)
{
    for (uint64_t from = position % chain->nodes; count > 0; from = 0) {
        size_t run = count < chain->nodes - from ? count : chain->nodes - from;
        memcpy(nodes, chain->order + from, run * sizeof *nodes);
        nodes += run;
        count -= run;
    }
}

bool chain_has_ahead_links(const struct chain *chain)
{
    return chain->stride_bytes % (2 * (uint64_t)CHAIN_AHEAD_BYTES) == 0;
}

uint32_t chain_other_width(const struct chain *chain)
{
    if (chain->stride_bytes % (4 * (uint64_t)CHAIN_AHEAD_BYTES) != 0)
        return 0;
    /* Loads in flight arrive out of order. That must be too little of a lap to change what hits at
     * a cache's edge. */
    const uint64_t lap_parts = 128;
    return CHAIN_MOST_WIDTH * lap_parts <= chain->nodes ? CHAIN_MOST_WIDTH : CHAIN_LEAST_WIDTH;
}

const char *chain_pattern_name(size_t index)
{
    static const char *const names[] = {"random", "sequential"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}
