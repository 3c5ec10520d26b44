/* Queues probes in another program's stream: flushes, clock readings and timed loads. Their results
 * arrive in host memory once the GPU has come to them. A call does nothing after a failure. */
#pragma once

#include "analysis/strips.h"
#include "device/guest.h"

/* Where jobs go in place of the guest's stream, as into a graph. */
struct probe_sink {
    void (*put)(void *user, const struct probe_job *job);
    void *user;
};

struct prober {
    struct guest *guest;
    struct probe_sink sink;
    uint64_t borrowed, borrowed_bytes;
    struct guest_range
        controls;             /* 2 MiB of the borrowed memory, free for the caller's own checks */
    struct guest_range flush; /* the rest, of up to four times L2 */
    struct probe_signals *signals;
    char *arena;
    size_t arena_bytes, used_bytes;
    uint32_t tickets, stamps;
    /* These are set by prober_calibrate. */
    struct delay_classifier classifier;
    bool keeps_marks;   /* PROBE_MARK works here */
    double overhead_ns; /* of a stamp around work in a stream */
    double empty_ns;    /* the time of a kernel that does nothing, without that overhead */
    double dram_bytes_per_ns;
};

/* These three wait for the guest's stream. The first and the last may wait for the whole GPU. */
bool prober_open(struct prober *prober, struct guest *guest, size_t arena_bytes);
/* Fails with STATUS_UNTRUSTED if another process uses the GPU, or if controls show that hits cannot
 * be told from misses. It changes what is in L2, and empties the arena. */
bool prober_calibrate(struct prober *prober);
void prober_close(struct prober *prober); /* accepts one that failed to open */
bool prober_wait(struct prober *prober);  /* for the guest's stream */
bool prober_open_small(struct prober *prober, struct guest *guest); /* one that cannot flush */
bool prober_check_alone(struct prober *prober, double ns); /* watches for other processes */

/* Zeroed room for strips and stamps; NULL, with no error, if the arena is full. */
void *prober_take(struct prober *prober, size_t count, size_t size);
void prober_empty_arena(struct prober *prober); /* once nothing queued refers to it */

void prober_flush(struct prober *prober); /* leaves L2 cold and clean */
void prober_soil(struct prober *prober);  /* leaves it cold, and full of lines to write back */
void prober_load(struct prober *prober, const struct guest_range *ranges, size_t count);
void prober_discard(struct prober *prober, struct guest_range own);
void prober_run_strips(struct prober *prober, enum probe_op op, struct strip *strips, size_t count);
void prober_run_empty(struct prober *prober);

/* Around work that is to be timed. With `patience_ns` above 0, a gate holds the stream for at most
 * that long, until prober_end_stamp has queued the end: the host's slowness then adds nothing. */
void prober_begin_stamp(struct prober *prober, double patience_ns);
void prober_end_stamp(struct prober *prober, struct probe_stamp *stamp);
void prober_open_gates(struct prober *prober); /* without a stamp */
/* Queued probes that have not begun will then read none of the program's memory. */
void prober_cancel(struct prober *prober, bool is_cancelled);
bool prober_is_stamped(const struct probe_stamp *stamp);
/* With the overhead still in it; NAN if it has not arrived, or if its gate gave up. */
double prober_stamp_ns(const struct probe_stamp *stamp);
