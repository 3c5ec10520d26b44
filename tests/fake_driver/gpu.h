/* A stand-in for NVIDIA's driver, on a model GPU with a clock of its own. It tests logic; its times
 * are not measurements. It aborts at what would crash or hang a real program.
 *
 * FAKE_GPU may be busy, mps, old, full, small, forgetful or blurred. Only if it is cached do
 * kernels gain from what they find in L2, apart from pins. If it is also thrashing, a kernel that
 * touches more than L2 holds finds nothing there. If it is sluggish, a hook takes 20 microseconds
 * that its own clock cannot see, as for the caches it disturbs; if pondering, 20 that it can. */
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#define ANSWER(place, value) return *(place) = (value), CUDA_SUCCESS

#define FAKE_BYTES_PER_NS 2000.0
#define FAKE_MIB ((uint64_t)1 << 20)
#define FAKE_L2_BYTES (48 * FAKE_MIB)
#define FAKE_SET_ASIDE_STEP (FAKE_L2_BYTES / 16)
/* Work in this stream takes fake_gpu.side_ns, beside all other work. The other streams are one
 * queue. */
#define FAKE_SIDE_STREAM ((CUstream)32)

/* A program's kernel. Its one argument is a struct fake_work. */
struct fake_kernel {
    const char *name;
    enum { FAKE_READS, FAKE_WRITES, FAKE_COMPUTES, FAKE_GUEST } does;
    bool hides_address; /* the argument holds its complement */
    bool is_beside;     /* in a graph, it runs next to the kernel before it */
    bool takes_two;     /* `bytes` is a second address. It reads 1 MiB and 25 MiB from the two */
};

struct fake_work {
    uint64_t address, bytes;
};

struct fake_block {
    uint64_t address, bytes;
    int device;
    bool is_for_peer; /* mapped only for another GPU */
    bool is_going;    /* the driver still knows it, but a kernel would come too late */
};

struct fake_mark {
    uint64_t address, bytes;
    uint32_t run_limit;
};

struct fake_gpu {
    double now_ns, busy_until_ns;
    double slowness, queue_ns; /* a factor on kernels' times, and how far the host may run ahead */
    double side_ns, side_until_ns;
    int gate; /* the queue stands still until the host has launched this many more kernels */
    double gated_ns, gate_opened_ns; /* the work behind it, and when that last came to an end */
    CUstream kernel_stream;          /* of the latest kernel */
    int queries;                     /* since that */
    int device, resets;
    uint64_t set_aside_bytes;
    struct fake_mark marks[64];
    size_t mark_count;
    bool has_slow_graphs; /* since one stream has followed another at once */
    struct fake_block blocks[256];
    size_t block_count;
    int guest_objects; /* modules and events */
    bool is_watched; /* the context has been asked for, as the injected library does at a launch */
    struct fake_work streamed; /* by the next kernel */
    struct fake_work loaded;   /* for it, by a probe */
    int graphs, marked_strips;
    bool is_in_graph; /* the next kernel costs the host nothing */
    bool is_soiled;   /* L2 is full of written lines */
    bool has_asked_for_memory;
    bool is_profiled;
    int profiled_kernels;
    CUstream capturing_stream;
    int waits;                   /* of the host for the GPU */
    void (*while_freeing)(void); /* another thread's work */
    void (*report)(const char *name, bool is_exit, const uintptr_t *words); /* to CUPTI */
};

extern struct fake_gpu fake_gpu;
extern _Thread_local CUstreamCaptureMode fake_capture_mode;

#define REPORT(is_exit, ...)                                                                       \
    (fake_gpu.report ? fake_gpu.report(__func__, is_exit, (const uintptr_t[4]){__VA_ARGS__})       \
                     : (void)0)

bool fake_gpu_is(const char *trait);
_Noreturn void fake_fail(const char *what);
#define fake_require(holds, what) ((holds) ? (void)0 : fake_fail(what))
/* Zeroed memory that ends with the context, as the driver's host memory and copies of graphs do. */
void *fake_own(size_t bytes);
void fake_disown(void *memory);
void fake_disown_all(void);
const struct fake_block *fake_block_at(uint64_t address);
double fake_marked_bytes(void);
void fake_set_side_ns(double ns);
int fake_take_slow_graphs(void); /* tells whether they are, and ends that */
void fake_run(const struct fake_kernel *kernel, const void *argument, CUstream stream);
void *fake_room(uint64_t address);   /* the few bytes of memory that hold values */
void fake_wait_for_all(void);        /* as the calls do that wait for the whole GPU */
void fake_refuse_capture(void);      /* as those do that break one, unless the mode is relaxed */
double fake_end_of(CUstream stream); /* when its work will be done; INFINITY behind the gate */
CUresult fake_query(double end_ns);
void fake_require_memory(uint64_t address, uint64_t bytes);

struct fake_work fake_streamed_by(const CUlaunchAttributeValue *value);
void fake_begin_graph(void);
void fake_capture(const struct fake_kernel *kernel, const void *argument, unsigned blocks);

double fake_touch(struct fake_work work, bool writes);    /* returns the bytes that were in L2 */
double fake_probe(const void *argument, double start_ns); /* returns how long it takes */
void fake_deliver_stamps(void);                           /* those that were behind the gate */

/* CUPTI's, and a way to begin a capture that l2chase has never heard of. */
int cuptiActivityEnable(int kind);
int cuptiActivityDisable(int kind);
CUresult cuStreamBeginNewKindOfCapture(CUstream stream);
