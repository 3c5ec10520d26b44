/* A chain and where it lies.
 *
 * A few lines sample only a few of L2's slices, so a small chain is laid at another address for
 * every sample. The addresses depend only on the chain, so that a row can be repeated alone. */
#pragma once

#include "context.h"

struct placed_chain {
    struct measure_context *context;
    struct chain chain;
    struct place_step place; /* its buffer, and the copies that lie there now */
    uint64_t line_bytes;
    uint64_t
        copy_bytes; /* of a bulk hop; a chain with more than a line of them has no other hops */
    size_t round;   /* of copies; SIZE_MAX before the chain is placed */
};

/* Makes room for chains of up to `largest_bytes`. Close the placed chain also if this fails. */
bool placed_chain_open(struct placed_chain *placed, struct measure_context *context,
                       struct memory memory, uint64_t stride_bytes, enum pattern pattern,
                       uint64_t largest_bytes);
/* Device memory, a random chain, one node per line. */
bool placed_chain_open_plain(struct placed_chain *placed, struct measure_context *context,
                             uint64_t largest_bytes);
void placed_chain_close(struct placed_chain *placed);

/* For the chains that follow. The placed chain has none until it is resized. */
void placed_chain_reshape(struct placed_chain *placed, uint64_t stride_bytes, enum pattern pattern);
/* The chain that spans as much of `bytes` as whole nodes can. */
bool placed_chain_resize(struct placed_chain *placed, uint64_t bytes);
uint64_t placed_chain_span_bytes(const struct placed_chain *placed);
/* The whole lines that a hop brings in: one, unless it is a long copy. */
uint64_t placed_chain_hop_bytes(const struct placed_chain *placed);
/* The bytes of cache that it takes: less than its span if nodes are lines apart. */
uint64_t placed_chain_footprint_bytes(const struct placed_chain *placed);
bool placed_chain_is_small(const struct placed_chain *placed);
/* What a point starts from: "flushed", or "written" where a flush does not reach its cache. */
const char *placed_chain_start_state(const struct placed_chain *placed);

/* Places the chain for this sample if it is not there yet, which `*placed` then says. The step
 * that it returns chases it from a random position, on the context's SM, and has no hops yet. */
struct chase_step placed_chain_step(struct placed_chain *placed, size_t sample, enum mode mode,
                                    bool *is_new);
struct region placed_chain_region(const struct chase_step *step);

/* Moves a step on by that many untimed hops, in launches short enough for a display's watchdog. */
bool placed_chain_walk(struct placed_chain *placed, struct chase_step *step, uint64_t hops,
                       bool wide);
/* The most hops that one launch may walk. */
uint64_t placed_chain_launch_hops(bool wide);
