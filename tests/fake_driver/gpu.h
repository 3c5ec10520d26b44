/* A stand-in for NVIDIA's driver and CUPTI, on a model GPU with a clock of its own. It tests logic;
 * its times are not measurements. It aborts at what would crash or hang a real program.
 *
 * FAKE_GPU may be busy, mps, old, full, profiled, forgetful, or 2023 for a driver of that year. */
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#define FAKE_MIB ((uint64_t)1 << 20)
#define FAKE_L2_BYTES (48 * FAKE_MIB)
#define FAKE_SET_ASIDE_STEP (FAKE_L2_BYTES / 16)

/* A program's kernel. Its one argument is a struct fake_work. */
struct fake_kernel {
    const char *name;
    enum { FAKE_READS, FAKE_WRITES, FAKE_COMPUTES, FAKE_NEVER_ENDS, FAKE_GUEST } does;
    bool hides_address; /* the argument holds its complement */
};

struct fake_work {
    uint64_t address, bytes;
};

struct fake_block {
    uint64_t address, bytes;
    int device;
    bool is_for_peer; /* mapped only for another GPU */
};

struct fake_mark {
    uint64_t address, bytes;
    uint32_t run_limit;
};

struct fake_gpu {
    double now_ns, busy_until_ns;
    double slowness, queue_ns; /* a factor on kernels' times, and how far the host may run ahead */
    CUstream endless_stream;
    int device;
    uint64_t set_aside_bytes;
    struct fake_mark marks[64];
    size_t mark_count;
    int releases; /* of marks, since another context ran; a few of them slow every graph */
    struct fake_block blocks[256];
    size_t block_count;
    int guest_objects;               /* modules and streams */
    bool is_subscribed, is_attached; /* CUPTI slows launches for as long as it is attached */
    CUstream capturing_stream;
};

extern struct fake_gpu fake_gpu;

bool fake_gpu_is(const char *trait);
_Noreturn void fake_fail(const char *what);
#define fake_require(holds, what) ((holds) ? (void)0 : fake_fail(what))
const struct fake_block *fake_block_at(uint64_t address);
double fake_marked_bytes(void);
void fake_run(const struct fake_kernel *kernel, const void *argument, CUstream stream);
void *fake_room(uint64_t address); /* the few bytes of memory that hold values */
void fake_wait_for_all(void);      /* as the calls do that wait for the whole GPU */
void fake_refuse_capture(void);

/* Reports a call to CUPTI's subscriber, before it if `result` is NULL. */
void fake_trace(const char *name, const void *arguments, const CUresult *result,
                const char *kernel);
