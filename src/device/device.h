/* A device whose memory can be chased: a GPU, the host's CPU, or a test's model.
 *
 * The interface is a few operations, called steps. Each names the CUDA stream and the access policy
 * window that it runs under, and returns when it is done. The device owns its buffers, windows and
 * limits; closing it frees or restores them. */
#pragma once

#include "chain.h"
#include "modes.h"

enum { DEVICE_MAX_SMS = 1024, DEVICE_MAX_STREAMS = 65 };
enum { GPU_LINE_BYTES = 128 }; /* as the Programming Guide has it; `geometry` measures it */

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_SHARED,
    MEMORY_CLUSTER,
    MEMORY_CONSTANT,
    MEMORY_TEXTURE,
    MEMORY_HOST,
    MEMORY_HOST_WC,
    MEMORY_MANAGED,
    MEMORY_PEER,
    MEMORY_KINDS,
};

struct memory {
    enum memory_kind kind;
    int peer; /* the other GPU's number */
};

/* Every device can chase a chain with plain loads and time that in nanoseconds. These are what it
 * may do beyond that. */
enum ability {
    CAN_COUNT_CYCLES = 1,
    CAN_CHOOSE_LOADS = 2, /* it has modes, and several memories */
    CAN_RUN_KERNELS = 4,  /* it has SMs, and the steps that use all of them */
    GPU_ABILITIES = CAN_COUNT_CYCLES | CAN_CHOOSE_LOADS | CAN_RUN_KERNELS,
};

enum device_kind { DEVICE_GPU, DEVICE_CPU };

/* What the driver or the system reports. Anything that it does not report is 0 or "". */
struct device_info {
    enum device_kind kind;
    unsigned abilities;
    int index;
    char name[256], uuid[48], driver[64];
    char bus_id[32]; /* on PCI, as in 0000:3b:00.0 */
    int capability;  /* 90 for sm_90 */
    /* The compute capability that the loaded kernels were compiled for. It decides which modes
     * exist, and is lower than `capability` in a build for an older GPU. Known once the device is
     * open. */
    int code_capability;
    int sm_count;
    double peak_mhz;
    double memory_clock_mhz; /* the highest; the runtime does not tell the present one */
    int memory_bus_bits;
    bool has_ecc;
    uint64_t cache_bytes[3], line_bytes;
    uint64_t memory_bytes;
    /* An upper bound on the size of the cache next to the measuring thread: a GPU's L1, or a CPU's
     * L2. Chains of about this size are warmed by one thread, since a wide walk (see chain.h) would
     * leave other lines in that cache than one thread does. */
    uint64_t near_cache_bytes;
    uint64_t max_set_aside_bytes, max_window_bytes;
    const char *no_persistence; /* why windows cannot work here; NULL if they can */
    bool has_watchdog, is_under_mps, is_integrated;
    int block_threads;
    bool has_huge_pages; /* CPU: granted for every buffer so far */
};

struct buffer {
    struct memory memory;
    uint64_t bytes;
};

struct region {
    struct buffer *buffer;
    uint64_t offset, bytes;
};

enum access_property { ACCESS_NORMAL, ACCESS_STREAMING, ACCESS_PERSISTING };

enum attach {
    ATTACH_STREAM,
    ATTACH_LAUNCH,
    ATTACH_GRAPH,   /* on the graph's kernel node */
    ATTACH_CAPTURE, /* on the stream while a graph is captured, and removed before its launch */
    ATTACH_AROUND,  /* on the stream into which a graph without a window is launched */
};

/* An access policy window. A region of 0 bytes means no window. */
struct window {
    struct region region;
    double hit_ratio;
    enum access_property hit, miss;
    enum attach attach;
};

/* Where a step runs. A stream keeps a step's window until the next step on that stream. */
struct lane {
    int stream;
    struct window window;
    bool overlaps_next; /* stream steps only: do not wait, so that the next step runs beside it */
};

enum { PLACE_MAX_COPIES = 32 };

/* Writes copies of a chain into a buffer. */
struct place_step {
    const struct chain *chain;
    struct buffer *buffer;
    uint64_t offsets[PLACE_MAX_COPIES];
    size_t copies;
    bool as_indices;      /* for the index modes */
    uint64_t write_bytes; /* of each node, a power of two from 8; 0 writes just its links */
    struct lane lane;
};

enum fence { FENCE_NONE, FENCE_BLOCK, FENCE_DEVICE, FENCE_SYSTEM };
enum traffic_kind { TRAFFIC_READ, TRAFFIC_WRITE, TRAFFIC_COPY };

/* What all other SMs do during a chase. */
struct traffic {
    enum traffic_kind kind;
    struct region region;
    double pace_gb_s; /* 0 for as fast as they can */
};

enum { CHASE_MAX_BATCHES = 64, CHASE_MAX_TRACE = 65536 };

/* One launch on one SM. It walks `wide_hops` with many threads, then `warm_hops` with one, and
 * then times either batches or single loads. With neither, it only touches the chain. */
struct chase_step {
    const struct chain *chain;
    struct buffer *buffer;
    uint64_t offset;
    enum mode mode;
    int sm;
    int carveout_pct;
    uint64_t position; /* in the chain's order, of the first hop */
    uint64_t wide_hops;
    uint64_t warm_hops; /* 0, or at least 2 */
    size_t batches;
    uint64_t batch_hops; /* each batch is followed by one untimed hop */
    enum fence fence;    /* after the warm-up and each batch */
    size_t trace_hops;
    float *trace_cycles; /* receives each load's time, less the timer's cost */
    const struct traffic *traffic;
    bool has_canaries; /* another SM watches them while the hops are timed */
    struct lane lane;
    uint64_t copy_bytes; /* what a bulk hop copies, from its node on; a multiple of 16 */
    /* The wide walk has chain_other_width, in place of CHAIN_WIDTH. Only for a GPU's loads (the
     * modes before MODE_LOADS_END) from global memory. */
    bool has_other_width;
};

/* Canaries are lines that L2 evicts before any other. Their loss shows how much came into L2 while
 * a chase was timed, whoever brought it. Another SM reads them over and over: a pass reads each
 * once, and a round is a few passes. */
enum { CANARY_LINES = 32 };
struct canaries {       /* NAN if they were not watched */
    double worst_share; /* the most that were evicted in one round */
    double mean_share;  /* evicted in an average pass */
};

struct interval {
    double cycles, ns; /* a CPU has no cycles */
};

struct chase_timing {
    double batch_ticks[CHASE_MAX_BATCHES]; /* cycles; nanoseconds on a CPU */
    struct interval timed;                 /* from the first timed hop to the last */
    struct interval warm;                  /* all that came before */
    double fence_cycles, timer_cycles;
    double traffic_bytes; /* moved during `timed` */
    struct canaries canaries;
    uint64_t origin; /* the link to node 0, which in global memory is its address */
};

enum stream_order {
    ORDER_SPLIT,  /* each byte once, shared out among the SMs */
    ORDER_SAME,   /* every SM takes all of it */
    ORDER_MEMCPY, /* the runtime copies the first half onto the second */
};

/* The whole GPU loads or stores a region. */
struct stream_step {
    struct region region;
    enum mode mode;
    enum stream_order order;
    int repeats; /* further passes in the same launch */
    struct lane lane;
};

enum work_kind {
    WORK_PASS,   /* reads the first part of the region and writes the rest, side by side */
    WORK_UPDATE, /* reads each byte and writes it back */
    WORK_LOOKUP, /* reads at random places, other ones in every round */
    WORK_ATOMIC, /* adds zero at such places */
};

/* A kernel of the kind that programs have: many small blocks, with a little work each. */
struct work {
    enum work_kind kind;
    struct region region;
    double write_share;                 /* WORK_PASS */
    bool streams_loads, streams_stores; /* WORK_PASS: with .cs */
    uint64_t lookups, lookup_bytes;     /* at random places; a multiple of 4 bytes each */
};

enum { LOOP_MAX_WORKS = 2, LOOP_MAX_ROUNDS = 320 };

/* A program's main loop: its kernels, round after round, with no wait for the host between them. */
struct loop_step {
    struct work works[LOOP_MAX_WORKS];
    size_t work_count, rounds;
    uint64_t seed;
    struct lane lane;
};

struct loop_timing {
    double round_ns[LOOP_MAX_ROUNDS]; /* from its start to the next one's; the last to its end */
    double first_ns[LOOP_MAX_ROUNDS]; /* of its first kernel alone */
};

enum flow_kind {
    /* Passes over the region. Its tiles go to the SMs in order, as a kernel's blocks do. A copy
     * reads the first half and writes the second. Loads bypass L1, unless the region is only read
     * and at most `near_cache_bytes` long. */
    FLOW_READ = TRAFFIC_READ,
    FLOW_WRITE = TRAFFIC_WRITE,
    FLOW_COPY = TRAFFIC_COPY,
    /* Chains of reads that bypass L1, in which each read (a hop) starts when the one before has
     * arrived. A chain is one warp, or with bulk copies one stage of a pipeline whose stages one
     * thread serves in turn. */
    FLOW_LOADS,
    FLOW_CP_ASYNC,
    FLOW_BULK,
    FLOW_KINDS,
};

enum {
    FLOW_MAX_WARPS = 32,
    FLOW_LEAST_HOP_BYTES = 512, /* 16 for each thread */
    FLOW_MOST_HOP_BYTES = 4096,
    FLOW_BULK_STAGES = 4,
    FLOW_EVERY_SM = -1,
};

/* Moves data for a fixed time, and counts what it moved after the warm-up. */
struct flow_step {
    enum flow_kind kind;
    struct region region;
    int sm;
    int chains; /* on each SM; for a pass, FLOW_MAX_WARPS */
    /* A power of two, and for a pass FLOW_MOST_HOP_BYTES. For bulk copies, any multiple of 128. */
    uint64_t hop_bytes;
    uint64_t warm_ns, timed_ns;
};

struct flow_timing {
    double gb_s; /* bytes read and written */
    double clock_mhz;
};

/* Copies `bytes`, `count` times, between the GPU's memory and another. Copies that go both ways run
 * at once, each in its own `bytes` of the buffers. */
struct transfer_step {
    struct buffer *own, *other;
    uint64_t bytes;
    int count;
    bool goes_in, goes_out;
};

enum handoff_mode { HANDOFF_RELAXED, HANDOFF_RELEASE_ACQUIRE };

enum {
    HANDOFF_BATCHES = 4, /* of words; each batch gives a pair one time, a struct meeting */
    HANDOFF_MAX_CLUSTER = 8,
    HANDOFF_MAX_MEETINGS = DEVICE_MAX_SMS * HANDOFF_MAX_CLUSTER / 2,
};

struct sm_pair {
    int sm, peer_sm;
};

/* Pairs of SMs pass words back and forth, all at the same time. An SM whose partner does not come
 * gives up, and sets `ran_apart`. */
struct handoff_step {
    /* Through global memory. The region's size is a power of two, with enough lines for every pair.
     * No SM may be in two pairs. */
    struct region region;
    const struct sm_pair *pairs;
    size_t pair_count;
    /* If `pairs` is NULL, the words go through the shared memory of many clusters, each of up to
     * this many blocks (a power of two). The GPU chooses their SMs. */
    int cluster_blocks;
    enum handoff_mode mode;
    uint64_t seed;
};

struct meeting {
    struct sm_pair pair;
    double cycles; /* one way */
};

struct handoff_timing {
    size_t count;
    double clock_mhz;
    struct meeting meetings[HANDOFF_MAX_MEETINGS];
};

/* A census is a launch in which each block reports its SM, and whether it finds the marks that the
 * previous census left in shared and in global memory. */
struct census {
    size_t blocks; /* in: at most DEVICE_MAX_SMS */
    int sm[DEVICE_MAX_SMS];
    bool saw_shared[DEVICE_MAX_SMS], saw_global[DEVICE_MAX_SMS];
};

struct device;

/* Those from `stream` on exist only with CAN_RUN_KERNELS. */
struct device_ops {
    /* The largest buffer of this memory; 0, with the error, if the device has no such memory. */
    uint64_t (*room)(struct device *device, struct memory memory);
    struct buffer *(*alloc)(struct device *device, struct memory memory, uint64_t bytes);
    bool (*place)(struct device *device, const struct place_step *step);
    bool (*chase)(struct device *device, const struct chase_step *step,
                  struct chase_timing *timing);
    void (*close)(struct device *device);
    bool (*stream)(struct device *device, const struct stream_step *step, double *elapsed_ns);
    bool (*loop)(struct device *device, const struct loop_step *step, struct loop_timing *timing);
    bool (*census)(struct device *device, struct census *census);
    bool (*set_aside)(struct device *device, uint64_t bytes, uint64_t *granted_bytes);
    bool (*unpin)(struct device *device); /* makes all persisting lines normal */
    uint32_t *(*order_room)(struct device *device, uint64_t nodes); /* may be NULL */
};

/* The steps that measure bandwidth and hand-offs between SMs. Only a GPU has them. */
struct pipeline_ops {
    bool (*flow)(struct device *device, const struct flow_step *step, struct flow_timing *timing);
    bool (*handoff)(struct device *device, const struct handoff_step *step,
                    struct handoff_timing *timing);
    bool (*transfer)(struct device *device, const struct transfer_step *step, double *elapsed_ns);
};

struct device {
    const struct device_ops *ops;
    const struct pipeline_ops *pipeline_ops;
    struct device_info info;
    int sms[DEVICE_MAX_SMS]; /* the ids of info.sm_count SMs, ascending */
    uint64_t found_set_aside_bytes;
    /* Set by any step whose timing shows that something else had the device. The caller clears
     * it before a sequence of steps that must run undisturbed. */
    bool disturbed;
    bool ran_apart; /* the last kernels or blocks that were meant to overlap did not */
};

/* The steps. Once the run has failed or been interrupted they do nothing and return false, so an
 * experiment can run several and check for an error once. */
uint64_t device_room(struct device *device, struct memory memory);
struct buffer *device_alloc(struct device *device, struct memory memory, uint64_t bytes);
/* Host memory for a chain's order, from which device_place works without copying it. It lasts until
 * the device is closed. NULL if the device has no use for that, or on failure. */
uint32_t *device_order_room(struct device *device, uint64_t nodes);
bool device_place(struct device *device, const struct place_step *step);
bool device_chase(struct device *device, const struct chase_step *step,
                  struct chase_timing *timing);
bool device_stream(struct device *device, const struct stream_step *step, double *elapsed_ns);
bool device_loop(struct device *device, const struct loop_step *step, struct loop_timing *timing);
bool device_flow(struct device *device, const struct flow_step *step, struct flow_timing *timing);
bool device_handoff(struct device *device, const struct handoff_step *step,
                    struct handoff_timing *timing);
bool device_transfer(struct device *device, const struct transfer_step *step, double *elapsed_ns);
bool device_census(struct device *device, struct census *census);
bool device_set_aside(struct device *device, uint64_t bytes, uint64_t *granted_bytes);
/* Asks for the largest set-aside. If that is refused or ignored, info.no_persistence says so. */
bool device_probe_persistence(struct device *device);
bool device_unpin(struct device *device);
void device_close(struct device *device); /* accepts NULL */

/* Whether the GPU, and the code that was loaded on it, have what came with a compute capability.
 * If not, the failure says that `feature` needs it, and whether another build would help. */
bool device_require(const struct device_info *info, int capability, const char *feature);
uint64_t device_last_cache_bytes(const struct device_info *info);
/* The longest window to use. One of exactly the size that the driver reports may be ignored. */
uint64_t device_window_bytes(const struct device_info *info);
uint64_t chase_step_hops(const struct chase_step *step); /* how far it moves along the chain */
