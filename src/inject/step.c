#include "step.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum { MOST_SAMPLES = 512, LEAST_REPEATS = 4, LEAST_LAUNCHES = 8, STRANGE_LAUNCHES = 32 };
#define ODD_SHARE 0.05 /* of launches that may differ from those one step earlier */
#define LONGEST_EXACT_NS                                                                           \
    20e6 /* a longer cycle would slow the search, if a shorter step will do                        \
          */
#define BACK_NS 50e6
#define KERNEL_ONLY 0xFFFFFFFF00000000

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
    return (bits ^ bits >> 29) * 0x9E3779B97F4A7C15;
}

uint64_t step_token(const void *kernel, const unsigned grid[3])
{
    return (mix((uintptr_t)kernel) & KERNEL_ONLY) |
           mix(mix(mix(grid[0]) + grid[1]) + grid[2]) >> 32;
}

void step_history_add(struct step_history *history, uint64_t token, double now_ns)
{
    if (history->count == 0)
        history->first_ns = now_ns;
    history->ring[history->count % STEP_HISTORY].token = token;
    history->ring[history->count++ % STEP_HISTORY].ns = now_ns;
}

/* The latest `count` launches, read from the newest back. */
struct stretch {
    const struct step_history *history;
    uint64_t count, mask;
    bool allows_odd;
};

static uint64_t token_at(const struct stretch *stretch, uint64_t age)
{
    const struct step_history *history = stretch->history;
    return history->ring[(history->count - 1 - age) % STEP_HISTORY].token & stretch->mask;
}

static double ns_at(const struct step_history *history, uint64_t age)
{
    return history->ring[(history->count - 1 - age) % STEP_HISTORY].ns;
}

/* The shortest exact period; 0 if there is none. A launch waits for this, so it takes linear time:
 * the period is what the longest border leaves, as in the string search of Knuth, Morris and Pratt.
 */
static uint64_t find_cycle(const struct stretch *stretch)
{
    static uint32_t borders[STEP_HISTORY];
    uint32_t border = 0;
    for (uint64_t age = 1; age < stretch->count; age++) {
        uint64_t token = token_at(stretch, age);
        while (border > 0 && token != token_at(stretch, border))
            border = borders[border - 1];
        borders[age] = border += token == token_at(stretch, border);
    }
    uint64_t cycle = stretch->count - border;
    return cycle * LEAST_REPEATS <= stretch->count ? cycle : 0;
}

/* The shortest period at which few launches differ, judged on a sample; 0 if there is none. */
static uint64_t find_rough_period(const struct stretch *stretch)
{
    for (uint64_t period = 1; period * LEAST_REPEATS <= stretch->count; period++) {
        uint64_t pairs = stretch->count - period, samples = min_u64(pairs, MOST_SAMPLES), odd = 0;
        uint64_t allowed = (uint64_t)(ODD_SHARE * (double)samples);
        for (uint64_t i = 0; i < samples && odd <= allowed; i++) {
            uint64_t age = pairs == samples ? i : (mix(i) >> 32) * pairs >> 32;
            odd += token_at(stretch, age) != token_at(stretch, age + period);
        }
        if (odd <= allowed)
            return period;
    }
    return 0;
}

static size_t bit_of(uint64_t token)
{
    return mix(token) >> 32 & (STEP_SET_BITS - 1);
}

static bool find_in(const struct stretch *stretch, double span_ns, struct step *step)
{
    uint64_t cycle = find_cycle(stretch);
    bool is_short = cycle && span_ns * (double)cycle / (double)stretch->count <= LONGEST_EXACT_NS;
    if (!cycle && !stretch->allows_odd)
        return false;
    uint64_t launches = is_short ? cycle : find_rough_period(stretch);
    if (!launches)
        return false;
    memset(step, 0, sizeof *step);
    step->launches = launches;
    step->cycle_launches = cycle ? cycle : stretch->count / LEAST_REPEATS;
    step->token_mask = stretch->mask;
    for (uint64_t age = 0; age < step->cycle_launches; age++) {
        size_t bit = bit_of(token_at(stretch, age));
        step->known[bit / 64] |= (uint64_t)1 << bit % 64;
    }
    return true;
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
            (find_in(&(struct stretch){history, count, UINT64_MAX, allows_odd}, covered_ns, step) ||
             find_in(&(struct stretch){history, count, KERNEL_ONLY, allows_odd}, covered_ns, step)))
            return true;
        span_ns *= 4;
    }
    return false;
}

void step_note_launch(struct step *step, uint64_t token, double now_ns)
{
    size_t bit = bit_of(token & step->token_mask);
    bool is_known = step->known[bit / 64] >> bit % 64 & 1;
    step->strange_ns = is_known ? step->strange_ns : now_ns;
    step->strangeness =
        fmin(fmax(step->strangeness + (is_known ? -0.125 : 1), 0), STRANGE_LAUNCHES);
}

bool step_has_ended(const struct step *step)
{
    return step->strangeness >= STRANGE_LAUNCHES;
}

bool step_is_back(const struct step *step, double now_ns)
{
    return step->strangeness == 0 && now_ns - step->strange_ns > BACK_NS;
}
