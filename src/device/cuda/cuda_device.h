/* The CUDA back end's own state, shared by its files. */
#pragma once

#include "base/error.h"
#include "device/backends.h"
#include "device/cuda/kernels/jobs.h"
#include "driver.h"

#include <cuda_runtime_api.h>

enum { ORDER_CHUNK_NODES = 1 << 19, MAX_BLOCKS = DEVICE_MAX_SMS };

/* No iteration of a kernel's loop takes nearly this long, unless the context was switched out. */
#define STALL_CYCLES 600e3

/* Pinned host memory that kernels read and write directly. */
struct mailbox {
    struct chase_report chase;
    struct canary_report canaries;
    struct stamp chase_start;
    uint64_t batch_cycles[CHASE_MAX_BATCHES];
    uint32_t strayed_ticket;
    struct block_report blocks[MAX_BLOCKS];
    struct block_report background_blocks[MAX_BLOCKS]; /* of a launch that is not waited for */
    struct flow_report flows[MAX_BLOCKS];
    struct handoff_report handoffs[MAX_BLOCKS];
    /* Carries a chain's order to the GPU, and timings back. */
    uint32_t words[ORDER_CHUNK_NODES + CHAIN_MOST_WIDTH];
};

struct gpu_buffer {
    struct buffer buffer;
    char *base;
    void *host; /* its address on the host, if it lies there */
    cudaTextureObject_t texture;
    struct gpu_buffer *next;
};

struct gpu {
    struct device device;
    struct mailbox *mailbox;
    struct scratch *scratch;
    struct gpu_buffer *buffers;
    const struct gpu_buffer *order_room;          /* the last that was handed out */
    cudaStream_t streams[DEVICE_MAX_STREAMS + 1]; /* made on first use; the last carries traffic */
    bool stream_has_window[DEVICE_MAX_STREAMS + 1];
    cudaStream_t background; /* runs a launch that the next one overlaps */
    int background_reports;  /* its blocks that report */
    int max_shared_bytes;    /* of one block */
    int grid_blocks;         /* of GRID_THREADS, all resident at once */
    /* Numbers the launches, so that stale reports and flags are not taken for this launch's. */
    uint32_t ticket;
    uint32_t census_mark;
    double clock_mhz;       /* during the last chase */
    double allowed_wait_ns; /* for a launch to start and report back */
    /* What the calling thread had before, since it may be another program's. */
    CUcontext found_context;
    enum cudaStreamCaptureMode found_capture_mode;
    unsigned found_flags;
    bool flags_changed;
    bool set_aside_changed, may_have_pinned;
};

/* Records a failed runtime call; `doing` reads "to allocate memory". */
bool cuda_check(cudaError_t error, const char *doing);
int cuda_attribute(enum cudaDeviceAttr attribute, int index); /* 0, with the error, on failure */

int cuda_count(void);
bool cuda_describe(int index, struct device_info *info);
uint64_t cuda_room(struct device *device, struct memory memory);
struct buffer *cuda_alloc(struct device *device, struct memory memory, uint64_t bytes);
void cuda_free_buffers(struct gpu *gpu);

struct launch {
    const void *kernel;
    void *job;
    int blocks, threads;
    int shared_bytes, carveout_pct;
    bool in_pairs;       /* clusters of two blocks */
    int cluster_blocks;  /* for clusters of another size */
    bool waits_for_link; /* its loads queue for so long that a stall shows nothing */
    struct lane lane;
    /* Called just before the launch. Loading the kernel and building its graph come earlier, since
     * they may wait for running kernels. */
    bool (*before)(struct gpu *gpu, const void *context);
    const void *context;
};

struct block_summary {
    double elapsed_ns; /* from the first block's start to the last one's end */
    uint64_t start_ns, end_ns;
    double longest_cycles;
    double waited_ns; /* by the host, from the launch until it knew of the end */
};

cudaStream_t cuda_stream(struct gpu *gpu, int index); /* NULL on failure */
/* Runs a kernel whose blocks report to mailbox->blocks, waits for it, and marks the device
 * disturbed if it had to queue. A lane that overlaps the next step is only started. */
bool cuda_launch(struct gpu *gpu, const struct launch *launch, struct block_summary *summary);

/* Halves the launch's clusters until the GPU can run them. */
bool cuda_fit_cluster(struct launch *launch);

/* Runs kernels back to back as one graph, in the first one's lane, and waits for them. */
bool cuda_launch_all(struct gpu *gpu, const struct launch *launches, size_t count,
                     double *waited_ns);
/* Marks the device disturbed if kernels that ran for `elapsed_ns` had to queue. */
void cuda_judge_wait(struct gpu *gpu, double waited_ns, double elapsed_ns);
/* Learns how long a launch takes on this host when it does not have to queue. */
bool cuda_calibrate_wait(struct gpu *gpu);
struct block_summary cuda_summarise(const struct block_report *blocks, int count);
/* Copies from the scratch memory to mailbox->words. */
bool cuda_read_back(struct gpu *gpu, const void *from, size_t bytes);

uint32_t *cuda_order_room(struct device *device, uint64_t nodes);
bool cuda_place(struct device *device, const struct place_step *step);
bool cuda_chase(struct device *device, const struct chase_step *step, struct chase_timing *timing);
bool cuda_stream_step(struct device *device, const struct stream_step *step, double *elapsed_ns);
bool cuda_loop(struct device *device, const struct loop_step *step, struct loop_timing *timing);
bool cuda_flow(struct device *device, const struct flow_step *step, struct flow_timing *timing);
bool cuda_handoff(struct device *device, const struct handoff_step *step,
                  struct handoff_timing *timing);
bool cuda_transfer(struct device *device, const struct transfer_step *step, double *elapsed_ns);
bool cuda_census(struct device *device, struct census *census);
struct link_format cuda_links(const struct buffer *buffer, uint64_t offset,
                              const struct chain *chain, bool as_indices);
