/* The arguments and reports that the host code, in C, shares with the kernels. Each kernel takes
 * one job. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "device/device.h"

enum {
    WARP = 32,
    CHASE_THREADS = CHAIN_WIDTH, /* one shape for every chase: the block size moves L1's edge */
    CHASE_UNROLL = 16,
    CHASE_DEPTH = CHAIN_MOST_WIDTH / CHASE_THREADS, /* a thread's loads in flight, at that width */
    BULK_HEADER_BYTES = 128, /* of shared memory, before a bulk hop's copy: its barrier */
    GRID_THREADS = 1024,     /* of the kernels that fill the GPU */
    WORK_THREADS = 256,
    WORK_DEPTH = 4, /* loads that a thread of a work kernel has in flight */
    CANARIES = 32,
    CANARY_THREADS = 64,
    CANARY_PASSES = 4, /* in a round */
    TIMER_TRIALS = 16,
    TRAFFIC_COUNTERS = 32,
    TRAFFIC_TURN_BYTES = 2048,   /* what one warp loads or stores at a time */
    HANDOFF_STAY_CYCLES = 40000, /* the longest that a block of a cluster stays on at its end */
    CONSTANT_POOL_BYTES = 65536,
};

struct stamp {
    uint64_t cycles, ns;
};

/* Written by every block that does work, into the host's memory. */
struct block_report {
    uint64_t start_ns, end_ns;
    uint32_t longest_cycles; /* between two looks at the clock */
    uint16_t sm;
    uint8_t saw_shared, saw_global;
};

struct chase_report {
    uint32_t ticket; /* the job's, if a block ran on the right SM */
    uint64_t end_link;
    struct stamp timed_start, timed_end;
    uint32_t fence_cycles;
    uint64_t traffic_turns;
};

struct canary_report {
    uint32_t ticket; /* the job's, if a block watched */
    uint32_t passes, losses, worst_losses;
};

struct span {
    uint64_t start_ns, end_ns;
};

struct flow_report {
    float hops_per_ns;   /* of all the block's warps */
    uint32_t cycles;     /* from the block's start to its end */
    uint32_t longest_ns; /* of its first warp's hops */
};

#define NO_PARTNER (-1.0F)

struct handoff_report {
    /* One way: of each batch, or with each rank of the cluster. 0 where this block did not time. */
    float cycles[HANDOFF_MAX_CLUSTER];
    uint32_t block_cycles;
};

/* Cleared before each launch. */
struct flow_state {
    uint64_t origin_ns[16]; /* when the first block began */
    uint32_t tickets[FLOW_MAX_WARPS][32];
};

/* In device memory. Members that different SMs hammer have a line each. */
struct scratch {
    uint32_t canary_room[4 * CANARIES][32]; /* for the canaries, at any alignment */
    uint64_t self[16];                      /* self[0] points to itself */
    uint32_t claim[32];
    uint32_t canary_claim[32];
    /* The chase writes its ticket to `timed` when the timed hops begin, and to `stop` when they
     * end. */
    uint32_t timed[32];
    uint32_t stop[32];
    uint32_t turns[TRAFFIC_COUNTERS][32];
    struct flow_state flow;
    uint32_t marks[2][DEVICE_MAX_SMS];
    struct span spans[LOOP_MAX_ROUNDS * LOOP_MAX_WORKS];
    uint32_t trace[2 * TIMER_TRIALS + CHASE_MAX_TRACE]; /* the timer's trials come first */
};

/* The link to node n is origin + n * scale: an address, a byte offset or an index. */
struct link_format {
    uint64_t origin, scale;
};

/* First `deep_rounds` of CHAIN_MOST_WIDTH hops, then `rounds` of `threads` hops, then the `rest`.
 */
struct wide_walk {
    uint32_t threads; /* 0 for no walk */
    uint32_t word;    /* of a node, which links to the node `threads` hops ahead */
    uint32_t deep_rounds, rounds, rest;
};

struct chase_job {
    struct block_report *block;
    struct chase_report *report;
    struct stamp *start;
    uint64_t *batch_cycles;
    uint32_t *strayed_ticket; /* is set if a thread's wide walk ends on the wrong node */
    struct scratch *scratch;
    uint32_t ticket, sm;
    const char *base; /* the buffer */
    uint64_t texture;
    uint64_t zero; /* unknown to the compiler */
    struct link_format links;
    uint32_t nodes;
    struct wide_walk wide;
    uint64_t warm_hops, batch_hops;
    uint32_t batches, trace_hops, fence;
    uint32_t first_node; /* where the single thread starts, after the wide walk */
    bool rehearses;      /* its warm-up walks scratch->self, to warm only the code */
    bool counts_traffic;
    uint32_t wide_starts[CHASE_THREADS], wide_ends[CHASE_THREADS]; /* nodes, by thread */
    uint32_t copy_bytes;                                           /* of a bulk hop */
};

struct place_job {
    struct block_report *blocks;
    const uint32_t *order; /* `count` nodes, and CHAIN_MOST_WIDTH more */
    uint32_t count, copies, other_width;
    uint32_t words; /* 8-byte words to write in each node; 0 writes one 4-byte word */
    uint64_t stride_bytes, scale;
    char *bases[PLACE_MAX_COPIES];
    uint64_t origins[PLACE_MAX_COPIES];
};

struct stream_job {
    struct block_report *blocks;
    char *base;
    uint64_t bytes;
    enum stream_order order;
    int repeats;
};

/* A run of 16-byte vectors that the blocks share out in tiles of WORK_THREADS. */
struct work_range {
    char *base;
    uint64_t vectors;
    uint64_t tiles_per_block; /* with 24 bits of fraction; at most WORK_DEPTH */
};

struct work_job {
    struct span *span;
    struct work_range reads, writes;
    uint64_t words;  /* that all look-ups touch together */
    uint32_t places; /* where a look-up can start */
    uint32_t words_per_lookup, word_bytes;
    uint32_t seed, zero;
};

struct traffic_job {
    struct block_report *blocks;
    struct scratch *scratch;
    uint32_t ticket, idle_sm;
    enum traffic_kind kind;
    char *base;
    uint64_t bytes;
    uint64_t turn_cycles; /* a warp's pace */
    uint64_t patience_ns; /* for the chase to begin */
    uint64_t limit_ns;
};

struct canary_job {
    struct canary_report *report;
    struct scratch *scratch;
    uint32_t ticket, chase_sm;
    uint64_t patience_ns; /* for the chase to begin */
};

struct flow_job {
    struct block_report *blocks;
    struct flow_report *reports;
    struct flow_state *state;
    char *base;
    uint32_t tiles, tile_bytes; /* a hop moves one; a copy writes it `tiles` further on */
    uint32_t warm_ns, end_ns;   /* from the first block's start */
    int32_t sm;
    uint32_t zero; /* unknown to the compiler */
};

struct handoff_job {
    struct block_report *blocks;
    struct handoff_report *reports;
    uint64_t limit_ns; /* from a block's start, after which it waits no more */
    uint32_t seed, cluster_blocks;
    char *base; /* of lines that hold zeros */
    uint32_t line_mask, batch_words;
    /* By SM id: 2n for the SM that starts in pair n, 2n + 1 for its partner, and -1 for an SM in no
     * pair. */
    int16_t seats[DEVICE_MAX_SMS];
};

struct census_job {
    struct block_report *blocks;
    struct scratch *scratch;
    uint32_t mark; /* one more than the last census's */
    uint32_t stay_cycles;
};

/* The kernels, as the runtime's launch calls take them. */
const void *kernel_chase_ca(void);
const void *kernel_chase_cg(void);
const void *kernel_chase_plain(void);
const void *kernel_chase(enum mode mode);
const void *kernel_chase_in(enum memory_kind kind); /* shared, cluster, constant or texture */
const void *kernel_constant_pool(void);             /* the symbol that the constant chase reads */
const void *kernel_stream(enum mode mode);
const void *kernel_work(const struct work *work);
const void *kernel_traffic(void);
const void *kernel_canaries(void);
const void *kernel_pass_in_l1(void);          /* every SM reads all of the region */
const void *kernel_pass(enum flow_kind kind); /* its loads bypass L1 */
const void *kernel_chains(enum flow_kind kind, uint64_t hop_bytes); /* loads or cp.async */
const void *kernel_bulk_copies(void);
const void *kernel_handoff(enum memory_kind kind, enum handoff_mode mode);
const void *kernel_place(void);
const void *kernel_census(void);

#ifdef __cplusplus
}
#endif
