/* The small kernels that a guest puts between another program's, and what they share with the host.
 * They never write the program's memory. */
#pragma once

#include <stdint.h>

enum { STRIP_MOST_LINES = 32, STRIP_LINE_BYTES = 128, STRIP_CYCLES_PER_DELAY = 2 };

/* One line from each of `count` equal stretches of memory that follow each other. */
struct strip {
    uint64_t address; /* of a line */
    uint32_t stride_lines;
    uint16_t count, seed;
    /* The results. A delay is how much longer a line's first load took than later ones. */
    uint32_t sum; /* of the words that were read */
    uint32_t is_done, has_changed, unused;
    uint8_t delays[STRIP_MOST_LINES];
};

/* Chosen at random within its stretch, so that the lines are out of step with any matrix's rows. */
#define STRIP_MIX(strip, i) (((uint32_t)(strip).seed * 64U + (i) + 1U) * 0x9E3779B9U)
#define STRIP_LINE(strip, i)                                                                       \
    ((strip).address +                                                                             \
     STRIP_LINE_BYTES *                                                                            \
         ((uint64_t)(i) * (strip).stride_lines +                                                   \
          ((uint64_t)((STRIP_MIX(strip, i) ^ STRIP_MIX(strip, i) >> 15) * 0x85EBCA6BU) *           \
               (strip).stride_lines >>                                                             \
           32)))

/* The GPU's clock before and after some work. `close_ns` is written last. */
struct probe_stamp {
    uint64_t open_ns; /* 0 if the gate gave up waiting for the host */
    uint64_t close_ns;
};

enum { PROBE_CANCEL_LINES = 1024 };

/* What the host tells kernels that are queued already. */
struct probe_signals {
    uint32_t released, unused[31]; /* the gates up to this ticket may open */
    /* Memory may be gone, so no more of it is read. Reads of one host address take turns, at a
     * microsecond each, so each block has a line of its own. */
    struct {
        uint32_t is_set, unused[31];
    } cancels[PROBE_CANCEL_LINES];
};

enum probe_op {
    PROBE_OPEN,    /* waits at its gate, if it has a ticket, and reads the clock */
    PROBE_CLOSE,   /* reads the clock */
    PROBE_EMPTY,   /* does nothing */
    PROBE_LOAD,    /* reads its ranges, with all SMs */
    PROBE_FILL,    /* writes them; they must be the guest's own */
    PROBE_TIME,    /* times the strips' lines */
    PROBE_COMPARE, /* tells whether their words have changed since */
    /* Makes the lines persist, while it loads only their last sector. A first sector that the
     * program then touches stays in L2 with its line, however much traffic follows. */
    PROBE_MARK,
    PROBE_TIME_AND_UNMARK,
    PROBE_DISCARD, /* drops its one range, which must be the guest's own, from L2; needs sm_80 */
    PROBE_OPS
};

enum { PROBE_MOST_RANGES = 16 };

struct probe_job {
    enum probe_op op;
    uint32_t count; /* of strips or ranges */
    uint32_t ticket, patience_ns;
    struct probe_signals *signals; /* NULL where only the guest's own memory is touched */
    struct strip *strips;
    struct probe_stamp *stamp;
    uint64_t *slot; /* on the GPU, since a write to the host would delay the work that is timed */
    struct {
        uint64_t address, bytes;
    } ranges[PROBE_MOST_RANGES];
};

enum { PROBE_STRIP_THREADS = STRIP_MOST_LINES, PROBE_RANGE_THREADS = 512 };
