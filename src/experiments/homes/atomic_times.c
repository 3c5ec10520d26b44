#include "atomic_times.h"

#include "base/alloc.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>

enum {
    PAGE_STEP = 5,             /* so that the pages' addresses differ in several bits */
    MOST_STRETCH_LINES = 4096, /* about a millisecond, which fits in a turn on a shared GPU */
    RUN_IN_HOPS = 8,           /* timed twice, since the first find their code cold */
};

struct timer {
    struct atomic_times *times;
    struct measure_context *context;
    struct chain chain; /* of one stretch */
    struct buffer *buffer;
    uint64_t first_page_bytes; /* from the buffer's start */
    float trace[RUN_IN_HOPS + MOST_STRETCH_LINES];
    struct interval timed; /* of the present attempt */
    double slowest_mhz, fastest_mhz;
};

uint64_t atomic_times_offset_bytes(const struct atomic_times *times, size_t line)
{
    return line / times->page_lines * PAGE_STEP * ATOMIC_PAGE_BYTES +
           line % times->page_lines * times->line_bytes;
}

static struct chase_step place(const struct timer *timer, uint64_t offset)
{
    const struct chain *chain = &timer->chain;
    device_place(timer->context->device,
                 &(struct place_step){chain, timer->buffer, {offset}, .copies = 1});
    return (struct chase_step){chain,       timer->buffer,      offset,
                               ATOMIC_MODE, timer->context->sm, .wide_hops = chain->nodes};
}

/* Finds the first page boundary in the buffer. Offsets that are counted from there have the same
 * low bits as addresses. */
static bool find_first_page(struct timer *timer)
{
    struct chase_step step = place(timer, 0);
    struct chase_timing timing;
    bool ok = device_chase(timer->context->device, &step, &timing);
    timer->first_page_bytes = -timing.origin % ATOMIC_PAGE_BYTES;
    return ok;
}

/* The wide lap of the same launch has brought the lines into L2, and their page into the TLB. */
static void time_pass(struct timer *timer, struct chase_step step, struct line_times *lines,
                      size_t side, size_t pass)
{
    struct chase_timing timing;
    step.sm = timer->times->sms[side];
    step.trace_hops = RUN_IN_HOPS + step.chain->nodes;
    step.trace_cycles = timer->trace;
    if (!guard_chase(timer->context, &step, &timing))
        return;
    for (size_t hop = RUN_IN_HOPS; hop < step.trace_hops; hop++)
        lines[chain_node(step.chain, hop)].cycles[side][pass] = timer->trace[hop];
    timer->timed.cycles += timing.timed.cycles;
    timer->timed.ns += timing.timed.ns;
    timer->slowest_mhz = fmin(timer->slowest_mhz, 1e3 * timing.timed.cycles / timing.timed.ns);
    timer->fastest_mhz = fmax(timer->fastest_mhz, 1e3 * timing.timed.cycles / timing.timed.ns);
}

/* Returns whether it was undisturbed. The SMs alternate, so that drift affects both alike. */
static bool try_stretch(struct timer *timer, struct chase_step step, struct line_times *lines)
{
    struct measure_context *context = timer->context;
    size_t sm_count = timer->times->sm_count;
    timer->timed = (struct interval){0};
    timer->slowest_mhz = timer->fastest_mhz = NAN;
    guard_begin(context);
    context_flush(context);
    for (size_t i = 0; i < ATOMIC_PASSES * sm_count && !context->device->disturbed; i++)
        time_pass(timer, step, lines, i % sm_count, i / sm_count);
    return guard_end(context) && error_none();
}

static struct stretch time_stretch(struct timer *timer, size_t first_line)
{
    struct measure_context *context = timer->context;
    struct chase_step step =
        place(timer, timer->first_page_bytes + atomic_times_offset_bytes(timer->times, first_line));
    bool is_clean = false;
    for (int attempt = 0; attempt < MEASURE_ATTEMPTS && !is_clean && error_none(); attempt++)
        is_clean = try_stretch(timer, step, timer->times->lines + first_line);
    context_count(context, !is_clean);
    if (!is_clean)
        return (struct stretch){POINT_DISTURBED, NAN};
    double mhz = 1e3 * timer->timed.cycles / timer->timed.ns;
    stats_add(&context->clocks_mhz, mhz);
    return (struct stretch){
        point_has_drifted(timer->slowest_mhz, timer->fastest_mhz) ? POINT_DRIFTED : POINT_OK, mhz};
}

bool atomic_times_measure(struct atomic_times *times, struct measure_context *context)
{
    times->line_bytes = context->device->info.line_bytes;
    times->page_lines = ATOMIC_PAGE_BYTES / times->line_bytes;
    times->line_count = ATOMIC_PAGES * times->page_lines;
    times->stretch_lines =
        min_u64(pow2_floor(context_l2_bytes(context) / 8 / times->line_bytes), MOST_STRETCH_LINES);
    times->lines = alloc_array(times->line_count, sizeof *times->lines);
    times->stretches =
        alloc_array(times->line_count / times->stretch_lines, sizeof *times->stretches);
    struct timer timer = {times, context,
                          .chain = {times->line_bytes, PATTERN_RANDOM, .seed = context->seed}};
    timer.buffer = device_alloc(context->device, (struct memory){0},
                                ((ATOMIC_PAGES - 1) * PAGE_STEP + 2) * ATOMIC_PAGE_BYTES);
    if (error_none() && chain_resize(&timer.chain, times->stretch_lines) && find_first_page(&timer))
        for (size_t line = 0; line < times->line_count && error_none();
             line += times->stretch_lines)
            times->stretches[line / times->stretch_lines] = time_stretch(&timer, line);
    chain_free(&timer.chain);
    return error_none();
}

void atomic_times_free(struct atomic_times *times)
{
    free(times->lines);
    free(times->stretches);
}
