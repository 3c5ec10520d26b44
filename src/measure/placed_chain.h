/* A chain and where it lies.
 *
 * A few lines sample only a few of L2's slices, so a small chain is laid at another address for
 * every sample. The addresses depend only on the chain, so that a row can be repeated alone. */
#ifndef L2CHASE_SITE_H
#define L2CHASE_SITE_H

#include "context.h"

struct site {
    struct rig *rig;
    struct chain chain;
    struct place_step place; /* its buffer, and the copies that lie there now */
    uint64_t line_bytes;
    size_t round; /* of copies; SIZE_MAX before the chain is placed */
};

/* Makes room for chains of up to `largest_bytes`. Close the site also if this fails. */
bool site_open(struct site *site, struct rig *rig, struct memory memory, uint64_t stride_bytes,
               enum pattern pattern, uint64_t largest_bytes);
/* Device memory, a random chain, one node per line. */
bool site_open_plain(struct site *site, struct rig *rig, uint64_t largest_bytes);
void site_close(struct site *site);

/* For the chains that follow. The site has none until it is resized. */
void site_reshape(struct site *site, uint64_t stride_bytes, enum pattern pattern);
/* The chain that spans as much of `bytes` as whole nodes can. */
bool site_resize(struct site *site, uint64_t bytes);
uint64_t site_span_bytes(const struct site *site);
/* The bytes of cache that it takes: less than its span if nodes are lines apart. */
uint64_t site_footprint_bytes(const struct site *site);
bool site_is_small(const struct site *site);
/* What a point starts from: "flushed", or "written" where a flush does not reach its cache. */
const char *site_start_state(const struct site *site);

/* Places the chain for this sample if it is not there yet, which `*placed` then says. The step
 * that it returns chases it from a random position, on the rig's SM, and has no hops yet. */
struct chase_step site_step(struct site *site, size_t sample, enum mode mode, bool *placed);
struct region site_region(const struct chase_step *step);

/* Moves a step on by that many untimed hops, in launches short enough for a display's watchdog. */
bool site_walk(struct site *site, struct chase_step *step, uint64_t hops, bool wide);
/* The most hops that one launch may walk. */
uint64_t site_launch_hops(bool wide);

#endif
