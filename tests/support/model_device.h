/* A GPU whose answers are known: a simulated L1 and L2 behind the device interface.
 *
 * Both caches are fully associative and evict the least recently used line, so a cycle that fits
 * always hits and one that does not always misses. A step that a real GPU would refuse or get
 * wrong, such as a chase where its chain does not lie, fails the test. */
#pragma once

#include "measure/context.h"
#include "model_cache.h"

/* Steps `first` to `first + count - 1` find the caches empty, take three times as long, and say
 * that they were disturbed. With a period, that repeats. */
struct model_disturbance {
    uint64_t first, count, period;
};

struct model_spec {
    /* Fixed once the model is open. */
    uint64_t line_bytes, sector_bytes;
    uint64_t l1_bytes, l2_bytes, memory_bytes;
    uint64_t max_set_aside_bytes; /* whole sixteenths of L2 */
    uint64_t max_window_bytes;
    int sm_count;
    const char *no_persistence;

    /* A test may change the rest between steps. */
    double l1_cycles, l2_cycles, dram_cycles;
    double l1_miss_cycles; /* added to a load that looks in L1 in vain */
    double slice_cycles;   /* a line's address adds or takes up to this much past L1 */
    /* Half the lines lie behind each of two partitions, for the even SMs and for the odd. The
     * other partition pays this on its first load of such a line. */
    double far_cycles;
    /* A line's home is the parity of these address bits, turned over at random in each aligned
     * block of this size; 0 is a line. Atomics go to the home, so they pay every time. */
    uint64_t home_mask, home_block_bytes;
    bool has_local_atomics;  /* they are served as loads are */
    double copy_line_cycles; /* a bulk copy takes its slowest line's time, and this for each line */
    double l2_gb_s, dram_gb_s; /* of stream steps; traffic saturates at the latter */
    double clock_mhz;
    double clock_drift;              /* the share by which each chase step changes the clock */
    double load_noise, launch_noise; /* uniform, up to this share of a load's time either way */
    uint64_t seed;
    struct model_disturbance disturbance;
    /* During these steps, traffic that takes no turns keeps a quarter of L2 to itself and evicts
     * canaries. If it is heavy, it also makes every load past L1 half again as slow. */
    struct model_disturbance outside;
    bool is_outside_heavy;
    bool hides_outside_from_canaries; /* as a burst during the warm-up does */
    /* For each sixteenth of L2 that is set aside beyond the first three, writes take this share
     * longer. */
    double write_penalty;
    uint64_t bump_from_bytes, bump_to_bytes; /* a chain that spans this much is a tenth slower */
    uint64_t translation_bytes; /* a chain that spans more pays 20 cycles a load; 0 for no limit */

    uint64_t ratio_steps; /* (floor(steps * ratio) + 1) / steps of a window get hitProp */
    uint64_t run_bytes;   /* chosen by address, in runs of this size */
    bool ignores_streaming;
    bool never_releases; /* a Normal window leaves persisting lines as they are */
    bool keeps_l1;       /* from one chase step to the next */
};

struct model_device {
    struct device device;
    struct model_spec spec;
    uint64_t steps; /* launches so far */
    double longest_chase_ns;
    struct model_cache l1, l2;

    struct model_buffer *buffers;
    uint64_t used_bytes;
    uint32_t *chain_marks; /* for each line, which chain was written there */
    uint64_t draws;
    bool has_outside; /* during this step */
    double pace;      /* of this step's time against the undisturbed */
};

/* 16 KiB of L1 at 30 cycles, L2 at 200 of which 10/16 can be set aside, DRAM at 500; no noise. */
struct model_spec model_spec(uint64_t l2_bytes);
/* Free it with device_close(&model->device). */
struct model_device *model_device_open(struct model_spec spec);
int model_home(const struct model_spec *spec, uint64_t address);
/* Clears the error, and opens a model with a context on it. */
struct model_device *model_context_open(struct measure_context *context, struct model_spec spec);
