/* A chain is one cycle through all its nodes, which a chase follows one dependent load (a hop) at a
 * time. This file holds only the order of the visits; a device turns that into links in its
 * memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum pattern { PATTERN_RANDOM, PATTERN_SEQUENTIAL };

/* A node's first word links to the next node. With a link to the node n hops ahead, n loads can be
 * in flight and still visit the nodes in the chain's order. That is a "wide" walk, of width n.
 *
 * Where there is room, the second word holds such a link for CHAIN_WIDTH, and on a GPU the third
 * holds one for the chain's "other" width: the most for a long chain, else the least. The fourth
 * word is left alone, since some sectors that were written whole would outlive a flush. */
enum { CHAIN_WIDTH = 256, CHAIN_MOST_WIDTH = 1024, CHAIN_LEAST_WIDTH = 32 };
enum { CHAIN_AHEAD_BYTES = 8, CHAIN_WIDE_WORD = 1, CHAIN_OTHER_WORD = 2 };
#define CHAIN_MAX_NODES ((uint64_t)UINT32_MAX)

/* Set the first three members, zero the rest, and call chain_resize. */
struct chain {
    uint64_t stride_bytes;
    enum pattern pattern;
    uint64_t seed;
    uint64_t nodes;
    /* Its span in strides. This equals `nodes`, except after chain_from_shuffle. */
    uint64_t slots;
    uint32_t *order; /* order[i + 1] follows order[i], and order[0] follows the last */
    uint64_t capacity;
    bool is_borrowed; /* `order` is not the chain's to free */
    bool is_shuffle;
};

/* The result depends only on nodes, pattern and seed. Growing costs only the added nodes. */
bool chain_resize(struct chain *chain, uint64_t nodes);
void chain_free(struct chain *chain);
/* Empties the chain, and keeps its order in `room` until it outgrows that. */
void chain_borrow(struct chain *chain, uint32_t *room, uint64_t capacity);

/* The common mistake, for comparison: shuffles `slots` indices and keeps only the cycle that a
 * chase from index 0 would follow. `nodes` is that cycle's length. */
bool chain_from_shuffle(struct chain *chain, uint64_t slots);

/* The node at a position of the walk. Positions wrap around. */
uint32_t chain_node(const struct chain *chain, uint64_t position);
void chain_copy(const struct chain *chain, uint64_t position, size_t count, uint32_t *nodes);
/* Whether nodes have the second link. It needs a stride that is a multiple of 16 bytes, so that
 * both links fall in one sector. */
bool chain_has_ahead_links(const struct chain *chain);
/* The width that the third word serves; 0 unless the stride is a multiple of 32 bytes. */
uint32_t chain_other_width(const struct chain *chain);

/* The `index`th number below `bound` of the random sequence `seed`. */
uint64_t chain_random(uint64_t seed, uint64_t index, uint64_t bound);
const char *chain_pattern_name(size_t index); /* NULL after the last */
