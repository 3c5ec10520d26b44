#include "anchor.h"

#include "base/units.h"
#include "picture.h"
#include "step.h"

#include <math.h>
#include <stddef.h>

enum { LEAST_STEPS = 4, LEAST_LAUNCHES = 8, STRETCH_KERNELS = 256 };
#define LEAST_COVERED 0.75
#define STEADY_NS 0.4e9 /* with no new kernel */
/* A rare launch may be what ends a step of many equal layers, so it gets this long to come again.
 */
#define PATIENT_NS 3e9
#define LONGEST_GAP_NS 0.1e9  /* a program that waits, as for a request, shows nothing meanwhile */
#define MOST_START_UP_NS 20e9 /* some programs never stop making kernels */

/* Each launch is noted under two names, since a grid may change from step to step. */
static uint64_t name_of(uint64_t token, int with_grid)
{
    return with_grid ? token : token | ~STEP_KERNEL_ONLY;
}

/* NULL once the table is too full. */
static struct anchor_token *find(struct anchor_log *log, uint64_t token)
{
    uint64_t at = step_mix(token) >> 32;
    while (log->tokens[at % ANCHOR_LOG_TOKENS].token &&
           log->tokens[at % ANCHOR_LOG_TOKENS].token != token)
        at++;
    struct anchor_token *found = &log->tokens[at % ANCHOR_LOG_TOKENS];
    if (!found->token && log->token_count < ANCHOR_LOG_TOKENS / 2) {
        *found = (struct anchor_token){token, .first = log->count};
        log->token_count++;
    }
    return found->token ? found : NULL;
}

void anchor_log_add(struct anchor_log *log, uint64_t token, uint32_t kernels, double now_ns)
{
    const struct anchor_token *kernel = find(log, name_of(token, false));
    find(log, token);
    log->active_ns += log->count == 0 ? 0 : fmin(now_ns - log->last_ns, LONGEST_GAP_NS);
    log->last_ns = now_ns;
    if (kernel && kernel->first == log->count && log->active_ns < MOST_START_UP_NS) {
        log->steady_from = log->count + 1;
        log->steady_ns = log->active_ns;
    }
    log->ring[log->count % ANCHOR_LOG_LAUNCHES].token = token;
    log->ring[log->count++ % ANCHOR_LOG_LAUNCHES].kernels = kernels;
}

static bool are_alike(uint64_t usual, uint64_t kernels)
{
    return 4 * kernels >= 3 * usual && 4 * kernels <= 5 * usual;
}

/* Boyer and Moore's vote finds the gap that covers most of the run, if one does. */
static void vote(struct anchor_token *token, uint64_t gap)
{
    token->votes += are_alike(token->gap, gap) ? (int64_t)gap : -(int64_t)gap;
    if (token->votes < 0) {
        token->votes = -token->votes;
        token->gap = gap;
    }
}

static void cover(struct anchor_token *token, uint64_t gap)
{
    token->covered += are_alike(token->gap, gap) ? gap : 0;
}

/* Returns the number of kernels. */
static uint64_t walk_gaps(struct anchor_log *log, uint64_t from,
                          void (*note)(struct anchor_token *, uint64_t gap))
{
    uint64_t place = 0;
    for (size_t i = 0; i < ANCHOR_LOG_TOKENS; i++)
        log->tokens[i].count = log->tokens[i].covered = 0, log->tokens[i].votes = 0;
    for (uint64_t at = from; at < log->count; at++) {
        uint32_t kernels = log->ring[at % ANCHOR_LOG_LAUNCHES].kernels;
        for (int with_grid = 0; with_grid < 2; with_grid++) {
            struct anchor_token *token =
                find(log, name_of(log->ring[at % ANCHOR_LOG_LAUNCHES].token, with_grid));
            if (token && token->count++ > 0)
                note(token, place - token->last);
            if (token)
                token->last = place, token->kernels = kernels;
        }
        place += kernels;
    }
    return place;
}

static bool is_one_graph(const struct anchor_token *token)
{
    return token->kernels > 1 && are_alike(token->gap, token->kernels);
}

/* A graph that makes up the run is the step, whatever comes between requests. Otherwise the longest
 * wins, as the shorter ones are layers. Of equals, the one that ran first is the likeliest start.
 */
static bool is_better(const struct anchor_token *a, const struct anchor_token *b)
{
    if (is_one_graph(a) != is_one_graph(b))
        return is_one_graph(a);
    if (!are_alike(b->gap, a->gap))
        return a->gap > b->gap;
    uint64_t slack = 2 * max_u64(a->gap, b->gap);
    if (a->covered > b->covered + slack || b->covered > a->covered + slack)
        return a->covered > b->covered;
    return a->first < b->first || (a->first == b->first && a->token > b->token);
}

bool anchor_find(struct anchor_log *log, struct anchor *anchor)
{
    uint64_t from = log->count - min_u64(log->count - log->steady_from, ANCHOR_LOG_LAUNCHES);
    if (log->active_ns < log->steady_ns + STEADY_NS || log->count - from < LEAST_LAUNCHES)
        return false;
    walk_gaps(log, from, vote);
    uint64_t kernels = walk_gaps(log, from, cover);
    const struct anchor_token *best = NULL;
    bool has_rare = false;
    for (const struct anchor_token *at = log->tokens; at < log->tokens + ANCHOR_LOG_TOKENS; at++) {
        has_rare |=
            at->token == name_of(at->token, false) && at->count > 0 && at->count <= LEAST_STEPS;
        if (at->count > LEAST_STEPS && at->gap <= PICTURE_MOST_LAUNCHES &&
            at->covered > (LEAST_STEPS - 1) * at->gap &&
            (double)(at->covered + at->gap) >= LEAST_COVERED * (double)kernels &&
            (!best || is_better(at, best)))
            best = at;
    }
    *anchor = best ? (struct anchor){best->token, best->gap, is_one_graph(best)}
                   : (struct anchor){0, min_u64(kernels / LEAST_STEPS, STRETCH_KERNELS), false};
    return (best && (!has_rare || anchor->is_graph)) ||
           log->active_ns >= log->steady_ns + PATIENT_NS;
}

bool anchor_matches(const struct anchor *anchor, uint64_t token)
{
    return anchor->token == token || anchor->token == name_of(token, false);
}

bool anchor_is_usual(const struct anchor *anchor, uint64_t kernels)
{
    return !anchor->token || are_alike(anchor->kernels, kernels);
}
