/* A guest works on a GPU that another program is using, in that program's context and on its
 * memory. Pinning, tuning and profiling use it.
 *
 * Unlike a struct device, a guest owns nothing that it works on. It only reads the program's
 * memory, and each operation but `queue_probe` returns when it is done. */
#pragma once

#include "device.h"
#include "guest_runs.h"
#include "probe_jobs.h"

/* A range of memory, or a share of it that is spread evenly over the range (see guest_runs.h). */
struct guest_range {
    uint64_t address, bytes;
    double share; /* above 0, and at most 1 */
};

struct guest {
    const struct guest_ops *ops;
    void *context;           /* CUDA's */
    struct device_info info; /* its index, names, L2, SMs and largest set-aside */
};

enum { GUEST_MAX_TIMED_LOADS = 1024 };
/* What a read does to the lines: nothing, makes those persist that it brings into L2, or makes
 * persisting ones normal. */
enum guest_read { GUEST_READS, GUEST_MARKS, GUEST_UNMARKS };

struct guest_ops {
    /* Whether all of the range is ordinary memory of this GPU. If not, that is the error. */
    bool (*check_range)(struct guest *, struct guest_range);
    bool (*free_bytes)(struct guest *, uint64_t *bytes);
    bool (*borrow)(struct guest *, uint64_t bytes, uint64_t *address);
    void (*give_back)(struct guest *, uint64_t address);
    bool (*get_set_aside)(struct guest *, uint64_t *bytes);
    bool (*set_set_aside)(struct guest *, uint64_t bytes);
    /* Tells an allocation from a later one at the same address; 0 if there is none. */
    uint64_t (*identify)(struct guest *, uint64_t address);
    bool (*unmark_all)(struct guest *);
    bool (*read)(struct guest *, struct guest_range, enum guest_read); /* by all SMs */
    /* One thread loads each address with L1 bypassed, and times the load. `room` is scratch memory
     * from `borrow`, with 16 bytes for each load. */
    bool (*time_loads)(struct guest *, uint64_t room, const uint64_t *addresses, size_t count,
                       float *cycles);
    /* Runs a kernel for `ns`, and tells whether the GPU turned to another process meanwhile. */
    bool (*stay)(struct guest *, uint64_t room, double ns, bool *was_interrupted);
    bool (*wait_for_program)(struct guest *);
    void (*close)(struct guest *);
    /* Host memory that kernels reach by the same address. */
    bool (*share)(struct guest *, size_t bytes, void **address);
    void (*unshare)(struct guest *, void *address);
    bool (*queue_probe)(struct guest *, const struct probe_job *);
    bool (*wait_for_stream)(struct guest *);
};

/* Whether so much can be borrowed, with some to spare for the program. If not, that is the error.
 */
bool guest_check_room(struct guest *guest, uint64_t bytes);
/* Whether no other process takes turns on the GPU. The program must be idle meanwhile. */
bool guest_is_alone(struct guest *guest, uint64_t room, bool *is_alone);
#define GUEST_SLICES_NS                                                                            \
    20e6 /* that it takes: long enough for any busy GPU to turn to the other                       \
          */
bool guest_is_alone_for(struct guest *guest, uint64_t room, double ns, bool *is_alone);

/* Opens `context`, or if that is NULL the one that `address` belongs to, or with neither the
 * thread's. Until the guest is closed it is the calling thread's current one. It works in that
 * thread's own stream. NULL, with the error, if that fails. */
struct guest *guest_open(void *context, uint64_t address);
/* Likewise, but it works in one of the program's streams; NULL is the legacy one. */
struct guest *guest_open_in(void *stream, uint64_t address);
/* Opens a guest that stays open while the other program goes on making CUDA calls. The program's
 * context must be current at each operation; opening and closing do not change the thread's
 * context. The guest works in `stream`, which is one of the program's. */
struct guest *guest_open_current(void *stream);
void guest_use_stream(struct guest *guest, void *stream);

/* How to launch a probe, for those that go into a graph. */
struct probe_launch {
    void *kernel;
    unsigned blocks, threads;
};

struct probe_launch guest_probe_launch(struct guest *guest, const struct probe_job *job);
/* Closes such a guest without waiting for the GPU. Its kernels stay loaded until the context ends.
 */
void guest_abandon(struct guest *guest);
