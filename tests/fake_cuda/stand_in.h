/* What the files of the stand-in runtime share. */
#pragma once

#include "device/cuda/kernels/jobs.h"
#include "machine.h"

/* Opens a call that has no effect when it fails. */
#define ENTER()                                                                                    \
    do {                                                                                           \
        cudaError_t fate = machine_call(__func__);                                                 \
        if (fate != cudaSuccess)                                                                   \
            return fate;                                                                           \
    } while (0)

cudaError_t machine_call(const char *name);
cudaError_t machine_misuse(const char *what); /* returns cudaErrorInvalidValue */
/* The current one, which then has a context. Inline, as every emulated load asks for it. */
static inline struct fake_gpu *machine_gpu(void)
{
    machine->gpus[machine->current].was_used = true;
    return &machine->gpus[machine->current];
}

uint64_t machine_ns(void); /* as that GPU's timer shows it */
void machine_spend_ns(uint64_t ns);
int machine_code_capability(void);
/* How long it takes to move bytes of the host's or a peer's memory. It keeps the link awake. */
struct held;
uint64_t machine_link_ns(const struct held *memory, size_t bytes, double gb_s);

union job {
    struct chase_job chase;
    struct place_job place;
    struct stream_job stream;
    struct traffic_job traffic;
    struct census_job census;
    struct canary_job canaries;
    struct work_job work;
    struct flow_job flow;
    struct handoff_job handoff;
};

struct fake_launch;

struct kernel {
    void (*run)(const struct fake_launch *launch);
    size_t job_bytes;
    enum mode mode;
    enum memory_kind memory;
    int allowed_shared_bytes;
    bool waits_for_chase;
    enum flow_kind flow;
    bool is_through_l1;   /* a pass */
    bool is_ordered;      /* a hand-off with release and acquire */
    int least_capability; /* beyond its mode's */
};

/* A handle keeps its attributes from one request to the next. */
const void *kernel_handle(struct kernel *kernel, struct kernel description);

struct fake_launch {
    const struct kernel *kernel;
    union job job;
    unsigned blocks, threads;
    size_t shared_bytes;
    struct cudaAccessPolicyWindow window;
    enum attach attach;
};

enum held_kind { HELD_MEMORY, HELD_PINNED, HELD_TEXTURE, HELD_STREAM, HELD_GRAPH, HELD_RUNNABLE };

/* Anything that must be given back. Its handle is its own address, or that of its memory. */
struct held {
    enum held_kind kind;
    int device;
    char *base;
    size_t bytes;
    enum memory_kind memory;
    bool is_resident;                     /* managed memory is once it has been prefetched */
    struct line *lines;                   /* of memory */
    struct cudaAccessPolicyWindow window; /* of a stream */
    uint64_t copies_end_ns;               /* likewise */
    bool is_capturing;
    struct fake_launch *launches; /* what was captured, or is held back */
    size_t launch_count;
    struct held *next;
};

struct held *held_add(enum held_kind kind);
struct held *held_add_memory(enum held_kind kind, enum memory_kind memory, size_t bytes);
/* These two note a misuse and return NULL unless the current GPU may use the thing. */
struct held *held_find(enum held_kind kind, const void *handle);
struct held *held_memory_at(const void *address, size_t bytes);
/* Gives back even when it fails: the runtime's errors here are those of earlier work. */
cudaError_t held_release(const char *call, enum held_kind kind, const void *handle);
size_t held_device_bytes(void);  /* on the current GPU */
const char *held_drop_all(void); /* names something that was still held; else NULL */

struct line {
    uint64_t kept_until_fill, pinned_until_reset;
};

/* Passes a load through L2, and returns its latency. */
uint32_t cache_load(const struct fake_launch *launch, struct held *memory, const char *address);
void cache_unpin(void);
bool cache_has_outside_traffic(void);

void emulate_chase(const struct fake_launch *launch);
void emulate_traffic(const struct fake_launch *launch);
void emulate_canaries(const struct fake_launch *launch);
void kernels_end(void); /* the host has waited for all that ran */
extern char constant_pool[CONSTANT_POOL_BYTES];
