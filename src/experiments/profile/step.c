#include "step.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum { MOST_SAMPLES = 512, LEAST_REPEATS = 4, LEAST_LAUNCHES = 8 };
#define ODD_SHARE 0.05 /* of launches that may differ from those one step earlier */
/* A longer cycle would slow the search, if a shorter step will do. */
#define LONGEST_EXACT_NS 20e6
#define MAGNITUDE 0x7F /* a token's lowest bits: the power of two of its grid's blocks */

uint64_t step_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
    return (bits ^ bits >> 29) * 0x9E3779B97F4A7C15;
}

uint64_t step_hash_text(const char *text)
{
    uint64_t hash = 1;
    for (size_t at = 0, bytes = strlen(text); at < bytes; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + at, min_u64(sizeof word, bytes - at));
        hash = step_mix(hash + word) | 1;
    }
    return hash;
}

uint64_t step_token(const void *kernel, const unsigned grid[3])
{
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    return (step_mix((uintptr_t)kernel) & STEP_KERNEL_ONLY & ~STEP_NO_KERNEL) |
           (step_mix(step_mix(step_mix(grid[0]) + grid[1]) + grid[2]) >> 32 &
            ~(uint64_t)MAGNITUDE) |
           (uint64_t)(63 - __builtin_clzll(blocks | 1));
}

void step_history_add(struct step_history *history, uint64_t token, double now_ns)
{
    if (history->count == 0)
        history->first_ns = now_ns;
    history->ring[history->count % STEP_HISTORY].token = token;
    history->ring[history->count++ % STEP_HISTORY].ns = now_ns;
}

/* The latest `count` launches, read from the newest back. */
struct recent_launches {
    const struct step_history *history;
    uint64_t count, mask;
    bool allows_odd;
};

static uint64_t whole_token_at(const struct step_history *history, uint64_t age)
{
    return history->ring[(history->count - 1 - age) % STEP_HISTORY].token;
}

static uint64_t token_at(const struct recent_launches *recent, uint64_t age)
{
    return whole_token_at(recent->history, age) & recent->mask;
}

static double ns_at(const struct step_history *history, uint64_t age)
{
    return history->ring[(history->count - 1 - age) % STEP_HISTORY].ns;
}

/* The shortest exact period; 0 if there is none. A launch waits for this, so it takes linear time:
 * the period is what the longest border leaves, as in the string search of Knuth, Morris and Pratt.
 */
static uint64_t find_cycle(const struct recent_launches *recent)
{
    static uint32_t borders[STEP_HISTORY];
    uint32_t border = 0;
    for (uint64_t age = 1; age < recent->count; age++) {
        uint64_t token = token_at(recent, age);
        while (border > 0 && token != token_at(recent, border))
            border = borders[border - 1];
        borders[age] = border += token == token_at(recent, border);
    }
    uint64_t cycle = recent->count - border;
    return cycle * LEAST_REPEATS <= recent->count ? cycle : 0;
}

/* The shortest period at which few launches differ, judged on a sample; 0 if there is none. */
static uint64_t find_rough_period(const struct recent_launches *recent)
{
    for (uint64_t period = 1; period * LEAST_REPEATS <= recent->count; period++) {
        uint64_t pairs = recent->count - period, samples = min_u64(pairs, MOST_SAMPLES), odd = 0;
        uint64_t allowed = (uint64_t)(ODD_SHARE * (double)samples);
        for (uint64_t i = 0; i < samples && odd <= allowed; i++) {
            uint64_t age = pairs == samples ? i : (step_mix(i) >> 32) * pairs >> 32;
            odd += token_at(recent, age) != token_at(recent, age + period);
        }
        if (odd <= allowed)
            return period;
    }
    return 0;
}

static size_t bit_of(const struct step *step, uint64_t before, uint64_t token)
{
    uint64_t order = step->is_exact ? step_mix(before & step->token_mask) : 0;
    return step_mix(order + (token & (step->token_mask | MAGNITUDE))) >> 32 & (STEP_SET_BITS - 1);
}

/* Where grids change from step to step, any up to twice as large is the same work. */
static void learn(struct step *step, uint64_t before, uint64_t token)
{
    uint64_t magnitude = token & MAGNITUDE;
    bool varies = step->token_mask == STEP_KERNEL_ONLY;
    for (uint64_t other = varies ? 0 : magnitude; other <= magnitude + varies; other++) {
        size_t bit = bit_of(step, before, token - magnitude + other);
        step->known[bit / 64] |= (uint64_t)1 << bit % 64;
    }
}

static bool find_in(const struct recent_launches *recent, double span_ns, struct step *step)
{
    uint64_t cycle = find_cycle(recent);
    bool is_short = cycle && span_ns * (double)cycle / (double)recent->count <= LONGEST_EXACT_NS;
    if (!cycle && !recent->allows_odd)
        return false;
    uint64_t launches = is_short ? cycle : find_rough_period(recent);
    if (!launches)
        return false;
    memset(step, 0, sizeof *step);
    step->launches = launches;
    step->cycle_launches = cycle ? cycle : recent->count / LEAST_REPEATS;
    step->token_mask = cycle ? recent->mask : STEP_KERNEL_ONLY;
    step->is_exact = cycle != 0;
    step->last_token = whole_token_at(recent->history, 0);
    bool has_kernel = false;
    for (uint64_t age = 0; age < (cycle ? recent->count - 1 : step->cycle_launches); age++) {
        uint64_t token = whole_token_at(recent->history, age);
        learn(step, whole_token_at(recent->history, age + 1), token);
        has_kernel |= age < launches && !(token & STEP_NO_KERNEL);
    }
    return has_kernel;
}

bool step_find(const struct step_history *history, double least_ns, bool allows_odd,
               struct step *step)
{
    uint64_t kept = min_u64(history->count, STEP_HISTORY), count = 0;
    if (kept < LEAST_LAUNCHES)
        return false;
    double now_ns = ns_at(history, 0), span_ns = least_ns;
    while (count < kept && span_ns <= now_ns - history->first_ns) {
        while (count < kept && now_ns - ns_at(history, count) <= span_ns)
            count++;
        double covered_ns = now_ns - ns_at(history, count - 1);
        if (count >= LEAST_LAUNCHES &&
            (find_in(&(struct recent_launches){history, count, UINT64_MAX, allows_odd}, covered_ns,
                     step) ||
             find_in(&(struct recent_launches){history, count, STEP_KERNEL_ONLY, allows_odd},
                     covered_ns, step)))
            return true;
        span_ns *= 4;
    }
    return false;
}

void step_interrupt(struct step *step, double now_ns)
{
    step->run = 0;
    step->strange_ns = now_ns;
}

bool step_note_launch(struct step *step, uint64_t token, double now_ns)
{
    size_t bit = bit_of(step, step->last_token, token);
    step->last_token = token;
    step->run++;
    if (!(step->known[bit / 64] >> bit % 64 & 1))
        step_interrupt(step, now_ns);
    return step->run > 0;
}

bool step_is_back(const struct step *step, double now_ns, double least_ns)
{
    return step->run > 2 * step->launches && now_ns - step->strange_ns >= least_ns;
}
