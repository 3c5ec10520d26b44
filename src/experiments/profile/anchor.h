/* Finds a launch that comes once in each step of a program. Unlike a period, it survives steps that
 * differ a little, as with a growing text or another batch size. Pure.
 *
 * Layers, steps and epochs all repeat their kernels. The step is told from the others by its data:
 * it is the shortest stretch after which the kernels get the same addresses again. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A launch, by numbers that are the same in every run of the program. */
struct launch_mark {
    uint32_t kernel, grid;
    uint32_t data;     /* its addresses, in any order, so that two buffers may change places */
    uint32_t previous; /* the eight kernels before it */
};

/* What must be equal besides the kernel. */
enum anchor_kind { ANCHOR_NONE, BY_DATA, BY_KERNEL, BY_GRID, BY_PREVIOUS, ANCHOR_KINDS };

struct anchor {
    enum anchor_kind kind; /* with none, a step is merely so many kernels */
    struct launch_mark mark;
    uint64_t kernels; /* in a usual step */
};

enum { ANCHOR_LOG_LAUNCHES = 1 << 15, ANCHOR_LOG_KERNELS = 1 << 15 };
enum { ANCHOR_LOG_ADDRESSES = 1 << 16, ANCHOR_GAP_BINS = 4 * 32 + 1 }; /* bin i ends at 2^(i/4) */

/* A zeroed one is empty. */
struct anchor_log {
    uint64_t count, kernel_count, code_count;
    uint64_t steady_from;                 /* the launch after the latest kernel that was new */
    double last_ns, active_ns, steady_ns; /* the last two leave long pauses out */
    /* After how many kernels a kernel has got one of its addresses again, while they were steady.
     */
    struct address_returns {
        uint64_t addresses, gaps[ANCHOR_GAP_BINS];
    } returns;
    uint32_t place; /* in kernels */
    struct logged_address {
        uint32_t name, place;
    } addresses[ANCHOR_LOG_ADDRESSES];
    struct logged_launch {
        struct launch_mark mark;
        uint32_t kernels; /* over 1 for a graph */
    } ring[ANCHOR_LOG_LAUNCHES];
    struct logged_kernel {
        struct launch_mark first;
        uint32_t order; /* of their first launches, from 1 */
    } kernels[ANCHOR_LOG_KERNELS];
    uint64_t codes[ANCHOR_LOG_KERNELS];
    struct anchor_candidate {
        uint64_t name, count, last, last_usual, gap, covered, equal_gaps; /* counted in kernels */
        int64_t votes;
        struct logged_launch launch;
    } candidates[2 * ANCHOR_LOG_LAUNCHES];
};

/* For each address in the arguments of the launch that is added next. */
void anchor_log_note_address(struct anchor_log *log, uint32_t kernel, uint64_t address);
/* `code` is the kernel's handle, or 0 for a graph. A program that compiles one kernel again and
 * again, for each shape or to pick the fastest, is still starting up. */
void anchor_log_add(struct anchor_log *log, struct launch_mark mark, uint64_t code,
                    uint32_t kernels, double now_ns);
/* False while it is too early to tell: the program may be starting up, or its step may be long. */
bool anchor_find(struct anchor_log *log, struct anchor *anchor);
void anchor_give_up(struct anchor *anchor); /* for one of no kind */
/* The mark's `data` matters only to an anchor BY_DATA of the same kernel. */
bool anchor_matches(const struct anchor *anchor, struct launch_mark mark);
/* Whether so many kernels are a usual step. */
bool anchor_is_usual(const struct anchor *anchor, uint64_t kernels);
