/* A chain, and where it lies in a device's memory.
 *
 * A small chain touches only a few of L2's slices, whose latencies differ, so each sample uses a
 * copy at another address. The addresses depend only on the chain, so that one row can be repeated
 * without the rest of its sweep. */
#pragma once

#include "context.h"

struct placed_chain {
    struct measure_context *context;
    struct chain chain;
    struct place_step place; /* its buffer, and the copies that lie there now */
    uint64_t line_bytes;
    /* The length of a bulk hop's copy. If that is over a line, no other mode may use the chain. */
    uint64_t copy_bytes;
    size_t round; /* which set of copies lies there now; SIZE_MAX before the first */
};

/* Makes room for chains of up to `largest_bytes`. Close the placed chain also if this fails. */
bool placed_chain_open(struct placed_chain *placed, struct measure_context *context,
                       struct memory memory, uint64_t stride_bytes, enum pattern pattern,
                       uint64_t largest_bytes);
/* Device memory, a random chain, one node per line. */
bool placed_chain_open_plain(struct placed_chain *placed, struct measure_context *context,
                             uint64_t largest_bytes);
void placed_chain_close(struct placed_chain *placed);

/* Sets the stride and the pattern, and empties the chain. Call placed_chain_resize next. */
void placed_chain_reshape(struct placed_chain *placed, uint64_t stride_bytes, enum pattern pattern);
/* Builds the longest chain of whole nodes that fits in `bytes`. placed_chain_step writes it to the
 * device. */
bool placed_chain_resize(struct placed_chain *placed, uint64_t bytes);
uint64_t placed_chain_span_bytes(const struct placed_chain *placed);
/* The bytes that a hop brings into a cache: one line, or all the lines of a long copy. */
uint64_t placed_chain_hop_bytes(const struct placed_chain *placed);
bool placed_chain_has_long_hops(const struct placed_chain *placed); /* of more than a line */
/* The bytes of cache that it takes: less than its span if nodes are lines apart. */
uint64_t placed_chain_footprint_bytes(const struct placed_chain *placed);
bool placed_chain_is_small(const struct placed_chain *placed);
/* The caches' state at the start of a point: "flushed", or "written" where the cache cannot be
 * flushed (a CPU's, or a peer GPU's). */
const char *placed_chain_start_state(const struct placed_chain *placed);

/* Writes the chain for this sample to the device if it is not there yet; `*is_new`, unless NULL,
 * says whether it did. Returns a step with no hops yet, which starts at a random position and runs
 * on the context's SM. */
struct chase_step placed_chain_step(struct placed_chain *placed, size_t sample, enum mode mode,
                                    bool *is_new);
struct region placed_chain_region(const struct chase_step *step);

/* Moves a step on by that many untimed hops, in launches short enough for a display's watchdog. */
bool placed_chain_walk(struct placed_chain *placed, struct chase_step *step, uint64_t hops,
                       bool wide);
/* The most hops that one launch may walk. */
uint64_t placed_chain_launch_hops(bool wide);
