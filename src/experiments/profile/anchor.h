/* Finds a launch that comes once in each step of a program. Unlike a period, it survives steps that
 * differ a little, as with a growing text or another batch size. Pure. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ANCHOR_LOG_LAUNCHES = 1 << 16, ANCHOR_LOG_TOKENS = 1 << 15 };

/* A zeroed one is empty. */
struct anchor_log {
    uint64_t count, token_count;
    uint64_t steady_from;                 /* the launch after the latest kernel that was new */
    double last_ns, active_ns, steady_ns; /* the last two leave long pauses out */
    struct {
        uint64_t token;
        uint32_t kernels; /* over 1 for a graph */
    } ring[ANCHOR_LOG_LAUNCHES];
    struct anchor_token {
        uint64_t token, first;
        uint64_t count, last, gap, covered; /* as of the latest search, counted in kernels */
        int64_t votes;
        uint32_t kernels;
    } tokens[ANCHOR_LOG_TOKENS];
};

/* `token` is that of step.h. */
void anchor_log_add(struct anchor_log *log, uint64_t token, uint32_t kernels, double now_ns);

struct anchor {
    uint64_t token;   /* 0 if there is none, and a step is merely so many kernels */
    uint64_t kernels; /* in a usual step */
    bool is_graph;
};

/* False while it is too early to tell: the program may be starting up, or its step may be long. */
bool anchor_find(struct anchor_log *log, struct anchor *anchor);
bool anchor_matches(const struct anchor *anchor, uint64_t token);
/* Whether so many kernels are a usual step. */
bool anchor_is_usual(const struct anchor *anchor, uint64_t kernels);
