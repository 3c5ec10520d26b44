/* libl2chase: measures the latency of an NVIDIA GPU's caches and memory, shows what is in its L2,
 * and pins data there. See docs/library.md.
 *
 * The library is a guest in your process. It never prints, exits, sets the environment or installs
 * a signal handler, and between calls it holds nothing on the GPU but what you have pinned.
 *
 * Every struct except l2chase_range starts with its own `size`, and later releases add members only
 * at the end. In a struct that you pass, set `size` to its sizeof, and zero the members that you
 * leave out.
 */
#ifndef L2CHASE_H
#define L2CHASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions return. They are the exit statuses of the program. */
enum l2chase_status {
    L2CHASE_OK = 0,
    L2CHASE_FAILED = 1,    /* while running */
    L2CHASE_USAGE = 2,     /* a wrong argument */
    L2CHASE_DEVICE = 3,    /* no such device, or it cannot do what was asked */
    L2CHASE_UNTRUSTED = 5, /* no trustworthy answer, as on a busy GPU */
};

const char *l2chase_version(void); /* as in "1.1.0" */

/* Why this thread's last call failed, and the remedy; "" if it did not. The text is valid until the
 * thread's next call. */
const char *l2chase_last_error(void);

struct l2chase_device;
#define L2CHASE_CPU (-1)

/* Opens the GPU with this CUDA number, or the host's CPU. */
int l2chase_open(int index, struct l2chase_device **device);
void l2chase_close(struct l2chase_device *device); /* accepts NULL */
const char *l2chase_device_name(const struct l2chase_device *device);

/* A member that is zero takes the same default as in the l2chase program. */
struct l2chase_sweep_options {
    size_t size;
    /* from_bytes alone is one size, to_bytes alone the curve up to there, and neither all of it. */
    uint64_t from_bytes, to_bytes;
    const char *mode;     /* such as "cg"; by default "ca" and "cg", or "plain" on a CPU */
    uint64_t steps;       /* sizes per doubling; by default 8 */
    uint64_t seed;        /* of the random chain; by default 1 */
    double precision_pct; /* the 95% interval to sample for; by default 1 */
};

/* Its strings last as long as the library is loaded. What was not measured is NAN. */
struct l2chase_point {
    size_t size;
    uint64_t ws_bytes;
    const char *mode;
    const char *status; /* "ok", "noisy", "drifted" or "disturbed" */
    double latency_cycles, latency_ns, ci95_pct;
};

/* Calls `on_point` on this thread for each size and mode. If it returns other than 0, the sweep
 * ends early, with success. During the sweep the device is this thread's current one: do not change
 * that, and start no work on it. `options` may be NULL. Returns L2CHASE_UNTRUSTED if most points
 * were disturbed. */
int l2chase_sweep(const struct l2chase_device *device, const struct l2chase_sweep_options *options,
                  int (*on_point)(const struct l2chase_point *point, void *user), void *user);

/* Its strings last until the callback returns. What is not known is NAN. */
struct l2chase_level {
    size_t size;
    const char *mode;
    const char *name; /* "L1", "L2", "L2-mixed", "DRAM", ... */
    double latency_cycles, latency_ns;
    double fits_bytes;    /* the largest size that still has this latency */
    double halfway_bytes; /* the size at which latency is half-way to the next level */
};

/* Finds the levels in an array of points, which may be in any order and of several modes, and calls
 * `on_level` for each, fastest first within a mode. Disturbed points are left out. The caches that
 * `device` reports help to name the levels; it may be NULL. */
int l2chase_levels(const struct l2chase_device *device, const struct l2chase_point *points,
                   size_t count, void (*on_level)(const struct l2chase_level *level, void *user),
                   void *user);

/* Memory of one GPU, from cudaMalloc, a pool or a mapping. Ranges of no bytes are passed over. */
struct l2chase_range {
    const void *start;
    uint64_t bytes;
    double share; /* pins only this share, spread evenly over the range; 0 and 1 are all of it */
};
#define L2CHASE_MAX_RANGES 32

struct l2chase_pinning;

/* Keeps the ranges in L2 for all later kernels, in any stream or graph, and never changes their
 * data. `set_aside_bytes` of L2 are reserved for that; 0 leaves the set-aside as it is. Call it
 * while none of your kernels runs. A GPU has one pinning at a time.
 *
 * Returns L2CHASE_UNTRUSTED, with nothing pinned, unless timed loads show that at least half of the
 * lines stay. After any failure `*pinning` is NULL. */
int l2chase_pin(const struct l2chase_range *ranges, size_t count, uint64_t set_aside_bytes,
                struct l2chase_pinning **pinning);

/* The share of the lines that stayed when they were pinned. */
double l2chase_kept_share(const struct l2chase_pinning *pinning);

/* Restores the set-aside and releases the lines. The ranges may have been freed, which releases all
 * persisting lines of the process, but their context must still exist. Accepts NULL. */
int l2chase_unpin(struct l2chase_pinning *pinning);

struct l2chase_plan {
    size_t size;
    const char *verdict; /* "pin", "leave" or "inconclusive" */
    char reason[512];
    /* To pass to l2chase_pin. ranges[i] is the part to pin of the i-th range given to l2chase_tune.
     * All are empty unless the verdict is "pin". */
    struct l2chase_range ranges[L2CHASE_MAX_RANGES];
    uint64_t set_aside_bytes;
    double step_us; /* with nothing pinned */
    /* The best candidate's change of the step's time, and the half-width of its 95% interval in
     * percentage points. */
    double change_pct, ci95_pct;
    double recipe_change_pct; /* with the Programming Guide's set-aside and share */
};

/* Searches which of the ranges to pin, and how, so that `step` is fastest. It leaves nothing
 * pinned.
 *
 * `step` runs one step of your program, and need not wait for the GPU. It is called thousands of
 * times over some seconds, on this thread, with the ranges' context current. A value other than 0
 * ends the search with L2CHASE_FAILED. This function waits for the whole context, so no thread may
 * capture a graph in it meanwhile. Returns L2CHASE_UNTRUSTED if another process uses the GPU. */
int l2chase_tune(int (*step)(void *user), void *user, const struct l2chase_range *ranges,
                 size_t count, struct l2chase_plan *plan);

/* One launch and one of its buffers. The members are the columns of `l2chase profile`. What is not
 * known is NAN. */
struct l2chase_row {
    size_t size;
    uint64_t launch;             /* its place in the step, from 1 */
    const char *kernel, *symbol; /* a short name, and the mangled one */
    const char *work;            /* "kernel", "graph" or "transfer" */
    double per_step;             /* how often it runs; 1 unless the steps vary */
    /* As it runs in the step, from a cold and clean L2, and with `loaded_bytes` of its buffers
     * loaded beforehand. */
    double time_us, cold_us, warm_us, time_ci95_us, cold_ci95_us, warm_ci95_us;
    uint64_t loaded_bytes;
    uint64_t buffer;  /* from 1; 0 for a launch that has none */
    const char *name; /* the very pointer that you gave; NULL if the buffer has no name */
    uint64_t address, buffer_bytes;
    uint64_t used_address, used_bytes; /* the stretch of the buffer that this launch uses */
    double resident_pct, resident_ci95_pct, touched_pct; /* of that stretch's lines */
    int written, size_guessed;
};

struct l2chase_step_profile {
    size_t size;
    const char *summary; /* one screen of lines */
    const char *action;  /* its advice in a word, as in the command's JSON */
    double step_us, idle_pct;
    double saving_pct; /* an estimate of the most that any use of L2 could save */
    const struct l2chase_row *const *rows;
    size_t row_count;
};

/* Measures each kernel of `step`, and what is in L2 as it starts. Your memory is only read.
 *
 * `step` is as for l2chase_tune, and is called up to some hundred times. `ranges` are buffers that
 * you know of, any number of them or none, and `names` is NULL or has a name for each. Other
 * buffers are found too. A graph counts as one launch.
 *
 * It needs CUPTI, which no other profiler may be using, and a GPU with nothing pinned. After any
 * failure `*profile` is NULL. */
int l2chase_profile(int (*step)(void *user), void *user, const struct l2chase_range *ranges,
                    const char *const *names, size_t count, struct l2chase_step_profile **profile);
void l2chase_free_profile(struct l2chase_step_profile *profile); /* accepts NULL */

/* The next three work in `stream`, a cudaStream_t of the thread's current GPU; NULL is the legacy
 * default stream. They wait for the whole context, so no thread may capture a graph meanwhile. */

/* Leaves L2 cold and clean. Pinned lines stay. */
int l2chase_flush(void *stream);

struct l2chase_residency {
    size_t size;
    double share, ci95; /* of the lines, from 0 to 1, and the half-width of its 95% interval */
    int has_flushed;    /* L2 had to be flushed afterwards, as before compute capability 8.0 */
};

/* Finds how much of a buffer is in L2, by timing a sample of its lines. That brings the sample into
 * L2: one line in 16 and at most 2,048, but at least 32. Controls then pass 1 MiB through L2.
 * Returns L2CHASE_UNTRUSTED if they fail, or if another process uses the GPU. */
int l2chase_resident(const void *start, uint64_t bytes, void *stream,
                     struct l2chase_residency *residency);

/* Medians, and the half-widths of their 95% intervals. */
struct l2chase_times {
    size_t size;
    double warm_us;  /* straight after a run of its own */
    double cold_us;  /* after a flush by reading */
    double dirty_us; /* after a flush by writing, which leaves it lines to write back */
    double warm_ci95_us, cold_ci95_us, dirty_ci95_us;
};

/* The GPU's time for the work that `function` queues in `stream`, without the host's time to launch
 * it. It is called up to about 130 times, and a value other than 0 ends that with L2CHASE_FAILED.
 *
 * Returns L2CHASE_USAGE if it waits for the GPU or queues nothing in the stream, and
 * L2CHASE_UNTRUSTED if timed loads do not confirm a state or another process uses the GPU. */
int l2chase_bench(int (*function)(void *user), void *user, void *stream,
                  struct l2chase_times *times);

#ifdef __cplusplus
}
#endif

#endif
