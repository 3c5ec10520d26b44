/* The machine behind the stand-in runtime. A test sets it up, runs a command, and looks at it.
 * Its GPUs are tiny and its clock is simulated, so every latency is known and every run repeats. */
#pragma once

#include "device/device.h"

#include <cuda_runtime_api.h>

enum {
    FAKE_GPUS = 3,
    FAKE_SMS = 4,
    FAKE_MHZ = 2000,
    FAKE_MEMORY_MHZ = 1500,
    FAKE_SHARED_BYTES = 64 << 10,
    FAKE_L1_BYTES = FAKE_SHARED_BYTES + (32 << 10),
    FAKE_L2_BYTES = 256 << 10,
    FAKE_MEMORY_BYTES = 256 << 20,
    FAKE_MAX_WINDOW_BYTES = 512 << 10,
    FAKE_MAX_SET_ASIDE_BYTES = 192 << 10,
    FAKE_SET_ASIDE_GRAIN_BYTES = 16 << 10,
    FAKE_FOUND_SET_ASIDE_BYTES = 32 << 10, /* not 0, so that restoring differs from clearing */
    FAKE_COPY_GB_S = 200,
    FAKE_CLUSTER_BLOCKS = 2, /* the most */
    FAKE_BUS_BITS = 512,
    /* What `bandwidth` finds: the most that all SMs read from each level, and that one SM does. */
    FAKE_L1_GB_S = 4000,
    FAKE_L2_GB_S = 800,
    FAKE_DRAM_GB_S = 160,
    FAKE_SM_GB_S = 250,
    /* The link to the host, which could carry 63 GB/s, and what crosses it and a peer's. */
    FAKE_GENERATION = 5,
    FAKE_LANES = 16,
    FAKE_TO_GPU_GB_S = 56,
    FAKE_FROM_GPU_GB_S = 48,
    FAKE_DIRECT_GB_S = 40,
    FAKE_PEER_FACTOR = 4,
    FAKE_TRANSFER_NS = 2000, /* what each copy or kernel takes besides */
};
#define FAKE_WRITE_SHARE 0.5 /* of the bandwidth of reads */
#define FAKE_COPY_SHARE 0.75
#define FAKE_BUSY_SHARE 0.96 /* of the bandwidth, beside outside traffic */

enum fake_cycles {
    SHARED_CYCLES = 20,
    L1_CYCLES = 32,
    TIMER_CYCLES = 36,
    CONSTANT_CYCLES = 40,
    TEXTURE_CYCLES = 80,
    BULK_FLOW_CYCLES = 80, /* what a bulk copy adds to a hop of `bandwidth` */
    CLUSTER_CYCLES = 180,
    L2_CYCLES = 280,
    DRAM_CYCLES = 640,
    CLUSTER_HANDOFF_CYCLES = 240,
    NEAR_HANDOFF_CYCLES = 500,
    FAR_HANDOFF_CYCLES = 700,
    RELEASE_CYCLES = 800, /* what release and acquire add to a hand-off */
    HOST_CYCLES = 1500,
    PEER_CYCLES = 2100,
    SATURATION_CYCLES = 400,    /* what traffic at its fastest adds to a hop */
    FASTEST_TURN_CYCLES = 2048, /* of a warp that makes traffic */
};

/* What becomes of a request for a set-aside, whatever the largest is said to be. */
enum limit_policy { LIMIT_GRANTED, LIMIT_IGNORED, LIMIT_READ_ONLY, LIMIT_UNKNOWN };

enum trouble {
    TROUBLE_NONE,
    TROUBLE_STALL,      /* the context is switched out during the chase */
    TROUBLE_QUEUE,      /* another context holds the GPU before it */
    TROUBLE_NEW_SM,     /* the block ends on another SM */
    TROUBLE_SM_TAKEN,   /* no block lands on the SM */
    TROUBLE_WRONG_LINK, /* the timed thread reads a wrong link */
    TROUBLE_WRONG_WIDE_LINK,
};

enum fake_nvml { NVML_PRESENT, NVML_OLD, NVML_REFUSES, NVML_CANNOT_START, NVML_ABSENT };

/* As NVML has them. */
enum reason {
    REASON_IDLE = 0x1,
    REASON_SETTING = 0x2,
    REASON_CAP = 0x4,
    REASON_SLOWDOWN = 0x8,
    REASON_HOT = 0x20,
    REASON_VERY_HOT = 0x40,
    REASON_BRAKE = 0x80,
};

/* What sets one kind of GPU and host apart from another. */
struct profile {
    const char *name;
    int capability, threads_per_sm;
    uint64_t l2_bytes, memory_bytes;
    double dram_gb_s;
    uint32_t saturation_cycles; /* what traffic at its fastest adds to a hop */
    uint64_t tick_ns;           /* of the GPU's timer */
    uint64_t launch_ns;         /* until a kernel starts */
    uint64_t wake_ns;           /* of a host that was not told to spin */
    bool holds_launches_back;   /* until their stream is asked about */
};

struct fake_gpu {
    struct profile profile;
    int code_capability; /* of the build; 0 for the GPU's own, and -1 if it has no code for it */
    bool serialises;     /* runs one kernel at a time */
    bool runs_blocks_in_turn; /* of `bandwidth` and `handoff`, as a client with few SMs would */
    unsigned stalled_flow;    /* this kind, plus one, is switched out whenever it is beyond L2 */
    bool has_one_partition;   /* as `handoff` sees it */
    uint64_t slow_in_flight_bytes;           /* chains with just this much get half the bandwidth */
    double handoff_scatter_cycles;           /* up and down, from batch to batch */
    uint64_t slice_ns;                       /* another process takes turns of this length */
    uint64_t outside_from_ns, outside_to_ns; /* another process copies meanwhile */
    uint64_t burst_period_ns; /* and then only for the first tenth of each such period */
    int sms[FAKE_SMS];
    int max_set_aside_bytes;
    int memory_clock_mhz;
    bool has_ecc;
    enum limit_policy limit_policy;
    bool is_under_mps, has_watchdog, is_integrated, lacks_prefetch, lacks_peer_access;
    cudaError_t open_error, launch_error;
    enum trouble trouble; /* befalls the next `trouble_times` chases of `trouble_nodes` nodes */
    uint32_t trouble_nodes, trouble_times;

    /* Its health. It always runs at FAKE_MHZ, so a higher rating makes its clock a low one. */
    int rated_mhz;
    double loaded_clock_share; /* while all SMs work */
    double memory_clock_share, dram_share, link_share;
    unsigned reasons;
    unsigned passing_polls; /* for this many, NVML also reports a slowdown */
    bool has_lowered_cap, has_pending_remap, has_failed_remap;
    unsigned ecc_errors, generation, lanes;
    unsigned slot_lanes, uplink_lanes; /* a slot of 0 is hidden */
    uint32_t slow_sm;
    uint32_t slow_sm_cycles; /* what that SM adds to a load */

    /* What commands have done to it. */
    uint64_t link_awake_until_ns;
    bool was_used;
    unsigned flags;
    uint64_t longest_warm_up_under_traffic_ns;
    size_t set_aside_bytes;
    bool has_persisting_lines;
    bool reaches[FAKE_GPUS];
    uint64_t allocated_bytes[MEMORY_KINDS]; /* freed or not */
    uint64_t longest_chain_nodes;
    struct cudaAccessPolicyWindow last_window;
    enum attach last_attach;
};

/* The calls that one call stack makes, by their numbers. */
struct call_site {
    const char *name;
    uintptr_t stack_hash;
    size_t first, last;
};

struct machine {
    bool has_gpu; /* on the bus, whatever the driver says */
    int driver_version;
    cudaError_t start_error;
    enum fake_nvml nvml;
    size_t nvml_loads;
    int gpu_count;
    struct fake_gpu gpus[FAKE_GPUS];

    /* Calls count from 1. That of this number fails, or raises the signal if there is one. */
    size_t fateful_call;
    int signal;
    bool failure_is_sticky; /* as after a fault in a kernel */

    bool notes_call_sites;
    struct call_site call_sites[4096];
    size_t call_site_count, call_count;
    bool has_started;
    int current;
    enum cudaStreamCaptureMode capture_mode;
    uint64_t cycles;
    char misuse[128]; /* the first thing done wrong, or left undone */
};

/* Shared with child processes. */
extern struct machine *machine;

/* One idle sm_90 GPU. The others are like it, and appear when gpu_count is raised. */
void machine_reset(void);
/* Makes the first GPU one of this kind, with its L2, its memory and its bandwidth divided by
 * `shrink`, so that a kernel over a multiple of L2 still takes as long. */
void machine_use(struct profile profile, uint64_t shrink);
/* Ends the process, as the driver sees it: what is still held is a misuse, and is taken back. */
void machine_end_process(void);
