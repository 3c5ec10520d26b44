/* libl2chase: measures the latency of an NVIDIA GPU's caches and memory. See docs/library.md.
 *
 * The library is a guest in your process. It never prints, exits, sets the environment or installs
 * a signal handler, and between calls it holds nothing on the GPU.
 *
 * Every struct starts with its own `size`, and later releases add members only at the end. Set
 * `size` to sizeof the struct in those that you fill in, and zero the members that you leave out.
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

const char *l2chase_version(void); /* "1.0.0" */

/* Why this thread's last call failed, and the remedy; "" if it did not. Valid until its next. */
const char *l2chase_last_error(void);

struct l2chase_device;
#define L2CHASE_CPU (-1)

/* Opens the GPU with this CUDA number, or the host's CPU. */
int l2chase_open(int index, struct l2chase_device **device);
void l2chase_close(struct l2chase_device *device); /* accepts NULL */
const char *l2chase_device_name(const struct l2chase_device *device);

/* A zero takes the default, which is the program's. */
struct l2chase_sweep_options {
    size_t size;
    uint64_t from_bytes, to_bytes; /* from_bytes alone is one size; neither is the whole curve */
    const char *mode;              /* such as "cg"; by default "ca" and "cg", or "plain" on a CPU */
    uint64_t steps;                /* sizes per doubling; 8 */
    uint64_t seed;                 /* 1 */
    double precision_pct;          /* the 95% interval to sample for; 1 */
};

/* Its strings last as long as the library is loaded. What was not measured is NAN. */
struct l2chase_point {
    size_t size;
    uint64_t ws_bytes;
    const char *mode;
    const char *status; /* "ok", "noisy", "drifted" or "disturbed" */
    double latency_cycles, latency_ns, ci95_pct;
};

/* Calls `on_point` on this thread for each size and mode; a value other than 0 ends the sweep
 * early, with success. Meanwhile the device is this thread's current one: leave that so, and start
 * no work on it. `options` may be NULL. Returns L2CHASE_UNTRUSTED if most points were disturbed. */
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

#ifdef __cplusplus
}
#endif

#endif
