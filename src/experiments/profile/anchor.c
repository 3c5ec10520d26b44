#include "anchor.h"

#include "base/macros.h"
#include "base/units.h"
#include "picture.h"
#include "step.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_STEPS = 4,
    LEAST_UNEQUAL_STEPS = 12,
    LEAST_LAUNCHES = 8,
    STRETCH_KERNELS = 64,
    SHORT_STEP_KERNELS = 4
};
enum { MOST_MISSED_STEPS = 200, LEAST_STEPLESS_LAUNCHES = 1024 }; /* fewer may be a slow set-up */
enum {
    LONGEST_TURN_KERNELS = 32
}; /* in a longer stretch, other addresses are an allocator's doing */
#define LEAST_COVERED 0.75
#define LEAST_REUSED 0.9
#define LEAST_RETURNING 0.04
#define STEADY_NS 0.4e9 /* with no new kernel */
/* A rare launch may be what ends a step of many equal layers, so it gets this long to come again.
 */
#define PATIENT_NS 3e9
#define LONGEST_GAP_NS 0.1e9  /* a program that waits, as for a request, shows nothing meanwhile */
#define MOST_START_UP_NS 20e9 /* some programs never stop making kernels */

static struct logged_kernel *find_kernel(struct anchor_log *log, uint32_t kernel)
{
    uint32_t at = kernel;
    while (log->kernels[at % ANCHOR_LOG_KERNELS].order &&
           log->kernels[at % ANCHOR_LOG_KERNELS].first.kernel != kernel)
        at++;
    return &log->kernels[at % ANCHOR_LOG_KERNELS];
}

static size_t bin_of(uint64_t gap)
{
    return (size_t)ceil(4 * log2((double)gap));
}

static void begin_steady(struct anchor_log *log)
{
    log->steady_from = log->count;
    log->steady_ns = log->active_ns;
    log->returns = (struct address_returns){0};
}

void anchor_log_note_address(struct anchor_log *log, uint32_t kernel, uint64_t address)
{
    uint64_t hash = step_mix(step_mix(address) + kernel);
    struct logged_address *last = &log->addresses[(hash >> 48) % ANCHOR_LOG_ADDRESSES];
    const struct logged_address own = {(uint32_t)(hash >> 16), log->place};
    log->returns.addresses++;
    if (last->name == own.name && last->place != own.place)
        log->returns.gaps[bin_of(own.place - last->place)]++;
    *last = own;
}

static bool is_new_code(struct anchor_log *log, uint64_t code)
{
    uint64_t at = step_mix(code) >> 32;
    while (log->codes[at %= ANCHOR_LOG_KERNELS] && log->codes[at] != code)
        at++;
    if (log->codes[at] == code || log->code_count == ANCHOR_LOG_KERNELS / 2)
        return false;
    log->codes[at] = code;
    log->code_count++;
    return true;
}

void anchor_log_add(struct anchor_log *log, struct launch_mark mark, uint64_t code,
                    uint32_t kernels, double now_ns)
{
    struct logged_kernel *kernel = find_kernel(log, mark.kernel);
    log->active_ns += log->count == 0 ? 0 : fmin(now_ns - log->last_ns, LONGEST_GAP_NS);
    log->last_ns = now_ns;
    log->place += kernels;
    log->ring[log->count++ % ANCHOR_LOG_LAUNCHES] = (struct logged_launch){mark, kernels};
    bool is_new_name = !kernel->order && log->kernel_count < ANCHOR_LOG_KERNELS / 2;
    if (is_new_name)
        *kernel = (struct logged_kernel){mark, (uint32_t)++log->kernel_count};
    if ((is_new_code(log, code) || is_new_name) && log->active_ns < MOST_START_UP_NS)
        begin_steady(log);
}

static uint64_t name_of(struct launch_mark mark, enum anchor_kind kind)
{
    const uint32_t details[ANCHOR_KINDS] = {
        [BY_DATA] = mark.grid ^ mark.data, [BY_GRID] = mark.grid, [BY_PREVIOUS] = mark.previous};
    return (uint64_t)mark.kernel << 32 | details[kind];
}

static bool are_alike(uint64_t usual, uint64_t kernels)
{
    return 4 * kernels >= 3 * usual && 4 * kernels <= 5 * usual;
}

/* One look at the steady launches. */
struct anchor_search {
    struct anchor_log *log;
    uint64_t from, kernels;
    size_t slots;
    /* Of the later half's kernels, how many were launched on the same data after each gap. */
    uint64_t reused[ANCHOR_GAP_BINS], later_kernels;
    uint64_t most_gap;     /* of a step, by the data's period; unlimited without one */
    uint64_t longest_step; /* the same, or else by the addresses that do return */
    bool has_rare;
};

/* Boyer and Moore's vote finds the gap that covers most of the run, if one does. */
static void vote(struct anchor_candidate *candidate, uint64_t gap)
{
    candidate->votes += are_alike(candidate->gap, gap) ? (int64_t)gap : -(int64_t)gap;
    if (candidate->votes < 0) {
        candidate->votes = -candidate->votes;
        candidate->gap = gap;
    }
}

/* The first walk makes the candidates and votes, and the second adds up what each gap covers. */
static void walk_gaps(struct anchor_search *search, enum anchor_kind kind, bool is_second)
{
    struct anchor_log *log = search->log;
    uint64_t place = 0;
    for (uint64_t at = search->from; at < log->count; at++) {
        const struct logged_launch *launch = &log->ring[at % ANCHOR_LOG_LAUNCHES];
        uint64_t name = name_of(launch->mark, kind), slot = step_mix(name) >> 32;
        while (log->candidates[slot %= search->slots].count && log->candidates[slot].name != name)
            slot++;
        struct anchor_candidate *candidate = &log->candidates[slot];
        bool has_gap = candidate->count > 0 && candidate->last < place;
        uint64_t gap = place - candidate->last;
        if (has_gap && is_second && are_alike(candidate->gap, gap))
            candidate->covered += gap, candidate->last_usual = place,
                                       candidate->equal_gaps += gap == candidate->gap;
        else if (has_gap && !is_second)
            vote(candidate, gap);
        if (kind == BY_DATA && is_second && 2 * place >= search->kernels) {
            search->later_kernels += launch->kernels;
            if (has_gap)
                search->reused[bin_of(gap)] += launch->kernels;
        }
        candidate->name = name, candidate->last = place, candidate->launch = *launch;
        candidate->count += !is_second;
        place += launch->kernels;
    }
    search->kernels = place;
}

/* After how many kernels nearly all launches have got the same addresses again; 0 if they do not.
 */
static uint64_t data_period(const struct anchor_search *search)
{
    uint64_t reused = 0;
    for (size_t i = 0; i < COUNT_OF(search->reused); i++)
        if ((double)(reused += search->reused[i]) >= LEAST_REUSED * (double)search->later_kernels)
            return (uint64_t)exp2((double)i / 4);
    return 0;
}

/* As a text grows, its buffers keep moving, but the weights come round with each token. A longer
 * stretch, which some kernel may mark, brings hardly any more addresses back. 0 if none return, or
 * only as soon as the scratch buffers of an inner loop do. */
static uint64_t longest_return(const struct address_returns *returns)
{
    for (size_t i = bin_of(PICTURE_MOST_LAUNCHES); i > bin_of(LONGEST_TURN_KERNELS); i--)
        if ((double)(returns->gaps[i] + returns->gaps[i - 1]) >
                LEAST_RETURNING * (double)returns->addresses &&
            returns->gaps[i] >= returns->gaps[i - 1])
            return (uint64_t)exp2((double)i / 4);
    return 0;
}

static void limit_gaps(struct anchor_search *search)
{
    /* Allocators let buffers take turns, so the addresses may repeat only after two steps. */
    uint64_t period = data_period(search);
    bool fits_step = period > 0 && period <= PICTURE_MOST_LAUNCHES; /* a whole request may not */
    uint64_t longest = fits_step ? period : longest_return(&search->log->returns);
    search->most_gap = period ? 3 * period / 2 : UINT64_MAX;
    search->longest_step = longest ? 3 * longest / 2 : UINT64_MAX;
}

static bool is_one_graph(const struct anchor_candidate *candidate)
{
    return candidate->launch.kernels > 1 && are_alike(candidate->gap, candidate->launch.kernels);
}

static uint32_t lateness_of(const struct anchor_search *search,
                            const struct anchor_candidate *candidate)
{
    struct launch_mark mark = candidate->launch.mark;
    const struct logged_kernel *kernel = find_kernel(search->log, mark.kernel);
    return 2 * kernel->order + (name_of(kernel->first, BY_DATA) != name_of(mark, BY_DATA));
}

/* A graph that makes up the run is the step, whatever comes between requests. Otherwise the longest
 * wins that is no epoch. Of equals, the one that ran first is the likeliest start. */
static bool is_better(const struct anchor_search *search, const struct anchor_candidate *a,
                      const struct anchor_candidate *b)
{
    if (!b->count || is_one_graph(a) != is_one_graph(b))
        return !b->count || is_one_graph(a);
    if (!are_alike(b->gap, a->gap))
        return (a->gap > b->gap) == (max_u64(a->gap, b->gap) <= search->longest_step);
    uint64_t slack = 2 * max_u64(a->gap, b->gap);
    if (a->covered > b->covered + slack || b->covered > a->covered + slack)
        return a->covered > b->covered;
    return lateness_of(search, a) < lateness_of(search, b);
}

/* It has no count if there is none. */
static struct anchor_candidate best_of_kind(struct anchor_search *search, enum anchor_kind kind)
{
    struct anchor_candidate *candidates = search->log->candidates, best = {0};
    memset(candidates, 0, search->slots * sizeof *candidates);
    walk_gaps(search, kind, false);
    walk_gaps(search, kind, true);
    if (kind == BY_DATA)
        limit_gaps(search);
    for (const struct anchor_candidate *at = candidates; at < candidates + search->slots; at++) {
        uint64_t least_gap =
            max_u64(at->count > 1 ? at->gap : search->kernels / 2, search->kernels - at->last);
        search->has_rare |= kind == BY_KERNEL && at->count > 0 && at->count <= LEAST_STEPS &&
                            least_gap <= PICTURE_MOST_LAUNCHES;
        /* Among thousands of kernels, a few gaps that are only alike come by chance. */
        if ((at->equal_gaps >= LEAST_STEPS || at->covered > LEAST_UNEQUAL_STEPS * at->gap) &&
            at->gap <= PICTURE_MOST_LAUNCHES && at->covered > (LEAST_STEPS - 1) * at->gap &&
            (double)(at->covered + at->gap) >= LEAST_COVERED * (double)search->kernels &&
            is_better(search, at, &best))
            best = *at;
    }
    return best;
}

bool anchor_find(struct anchor_log *log, struct anchor *anchor)
{
    uint64_t count = min_u64(log->count - log->steady_from, ANCHOR_LOG_LAUNCHES);
    if (log->active_ns < log->steady_ns + STEADY_NS || count < LEAST_LAUNCHES)
        return false;
    struct anchor_search search = {log, log->count - count, .slots = 2 * count};
    struct anchor_candidate by_data = best_of_kind(&search, BY_DATA), best = {0};
    enum anchor_kind best_kind = ANCHOR_NONE;
    for (enum anchor_kind kind = BY_KERNEL; kind < ANCHOR_KINDS; kind++) {
        struct anchor_candidate found = best_of_kind(&search, kind);
        if (found.count && is_better(&search, &found, &best))
            best = found, best_kind = kind;
    }
    /* A few kernels work on several buffers in turn, and on more than two that merely alternate. */
    uint64_t turns = best.gap <= SHORT_STEP_KERNELS ? 2 : 3;
    if (by_data.count && best.gap <= LONGEST_TURN_KERNELS && by_data.gap >= turns * best.gap &&
        by_data.gap <= search.most_gap && !is_one_graph(&best))
        best = by_data, best_kind = BY_DATA;
    *anchor = (struct anchor){best_kind, best.launch.mark,
                              best.count ? best.gap
                                         : min_u64(search.kernels / LEAST_STEPS, STRETCH_KERNELS)};
    if (!best.count)
        return count >= LEAST_STEPLESS_LAUNCHES && log->active_ns >= log->steady_ns + PATIENT_NS;
    uint64_t missed_steps = (search.kernels - best.last_usual) / best.gap;
    if (missed_steps > MOST_MISSED_STEPS) /* another phase has begun, with no new kernel */
        begin_steady(log);
    return missed_steps <= 1 &&
           (!search.has_rare || is_one_graph(&best) || 4 * best.gap >= search.most_gap ||
            log->active_ns >= log->steady_ns + PATIENT_NS);
}

void anchor_give_up(struct anchor *anchor)
{
    *anchor = (struct anchor){ANCHOR_NONE, .kernels = STRETCH_KERNELS};
}

bool anchor_matches(const struct anchor *anchor, struct launch_mark mark)
{
    return anchor->kind != ANCHOR_NONE &&
           name_of(anchor->mark, anchor->kind) == name_of(mark, anchor->kind);
}

bool anchor_is_usual(const struct anchor *anchor, uint64_t kernels)
{
    return anchor->kind == ANCHOR_NONE || are_alike(anchor->kernels, kernels);
}
