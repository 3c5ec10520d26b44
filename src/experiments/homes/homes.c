#include "homes.h"

#include "base/alloc.h"
#include "experiments/l2_partitions.h"

#include <math.h>
#include <stdlib.h>

#define FAR_RATIO 1.15 /* the least by which a far atomic is slower than a near one */
#define PRECISION_PCT 1
#define SMALLEST_PAGE_BYTES (64 * KIB)

/* Takes the first SM of each of two partitions. The verdict is HOMES_RULE if there are just two. */
static void choose_sms(struct homes *homes, const struct device *device, const int *partitions)
{
    struct atomic_times *times = &homes->times;
    bool has_unclear = false, has_more = false;
    for (int i = 0; i < device->info.sm_count; i++) {
        has_unclear |= partitions[i] < 0;
        if (partitions[i] < 0 || partitions[i] == homes->partitions[0] ||
            partitions[i] == homes->partitions[1])
            continue;
        has_more |= times->sm_count == 2;
        if (has_more)
            break;
        homes->partitions[times->sm_count] = partitions[i];
        times->sms[times->sm_count++] = device->sms[i];
    }
    homes->verdict = has_more               ? HOMES_MANY_PARTITIONS
                     : times->sm_count == 2 ? HOMES_RULE
                     : has_unclear          ? HOMES_UNCLEAR_PARTITIONS
                                            : HOMES_ONE_PARTITION;
    if (homes->verdict != HOMES_RULE) {
        times->sms[0] = device->sms[0];
        times->sm_count = 1;
    }
}

static const struct stretch *stretch_of(const struct homes *homes, size_t line)
{
    return &homes->times.stretches[line / homes->times.stretch_lines];
}

static double median_cycles(const struct line_times *line, int side)
{
    double cycles[ATOMIC_PASSES];
    for (size_t pass = 0; pass < ATOMIC_PASSES; pass++)
        cycles[pass] = line->cycles[side][pass];
    return stats_median(cycles, ATOMIC_PASSES);
}

static int side_of(const struct homes *homes, size_t line)
{
    if (stretch_of(homes, line)->status == POINT_DISTURBED || homes->verdict > HOMES_ONE_PARTITION)
        return HOME_UNKNOWN;
    if (homes->verdict == HOMES_ONE_PARTITION)
        return 0;
    const struct line_times *times = &homes->times.lines[line];
    double ratio = median_cycles(times, 1) / median_cycles(times, 0);
    return ratio > FAR_RATIO ? 0 : ratio < 1 / FAR_RATIO ? 1 : HOME_UNKNOWN;
}

/* The control. An SM that is merely slower would make every line the other's, so each must itself
 * be faster on its own lines than on the other's. */
static bool tells_homes(const struct homes *homes)
{
    struct stats cycles[2][2] = {0}; /* by SM, and by home */
    size_t measured = 0;
    for (size_t line = 0; line < homes->times.line_count; line++) {
        measured += stretch_of(homes, line)->status != POINT_DISTURBED;
        for (int side = 0; side < 2 && homes->sides[line] != HOME_UNKNOWN; side++)
            stats_add(&cycles[side][homes->sides[line]],
                      median_cycles(&homes->times.lines[line], side));
    }
    bool tells = (double)(cycles[0][0].count + cycles[0][1].count) >= 0.9 * (double)measured;
    for (int side = 0; side < 2; side++)
        tells &= 10 * cycles[side][side].count > measured &&
                 cycles[side][!side].mean > FAR_RATIO * cycles[side][side].mean;
    return tells;
}

static void add_latencies(struct homes *homes, size_t first_line)
{
    const struct atomic_times *times = &homes->times;
    struct stats near = {0}, far = {0};
    for (size_t line = first_line; line < first_line + times->stretch_lines; line++)
        for (size_t side = 0; side < times->sm_count && homes->sides[line] != HOME_UNKNOWN; side++)
            for (size_t pass = 0; pass < ATOMIC_PASSES; pass++)
                stats_add(homes->sides[line] == (int)side ? &near : &far,
                          times->lines[line].cycles[side][pass]);
    if (near.count > 0)
        stats_add(&homes->near, near.mean);
    if (far.count > 0)
        stats_add(&homes->far, far.mean);
}

static struct home_pages pages_of(const struct homes *homes)
{
    return (struct home_pages){homes->sides, ATOMIC_PAGES, homes->times.page_lines,
                               SMALLEST_PAGE_BYTES / homes->times.line_bytes};
}

static void conclude(struct homes *homes)
{
    const struct atomic_times *times = &homes->times;
    bool is_disturbed = false;
    for (size_t line = 0; line < times->line_count; line++) {
        homes->sides[line] = side_of(homes, line);
        is_disturbed |= stretch_of(homes, line)->status == POINT_DISTURBED;
    }
    if (homes->verdict == HOMES_RULE && !tells_homes(homes)) {
        homes->verdict = HOMES_ALIKE;
        for (size_t line = 0; line < times->line_count; line++)
            homes->sides[line] = HOME_UNKNOWN;
    }
    homes->verdict = is_disturbed ? HOMES_DISTURBED : homes->verdict;
    if (homes->verdict > HOMES_ONE_PARTITION)
        return;
    for (size_t line = 0; line < times->line_count; line += times->stretch_lines)
        add_latencies(homes, line);
    if (homes->verdict == HOMES_ONE_PARTITION)
        return;
    const struct home_pages pages = pages_of(homes);
    homes->rule = home_rule_find(&pages);
    homes->verdict = homes->rule.fits ? HOMES_RULE : HOMES_NO_RULE;
}

bool homes_find(struct homes *homes, struct measure_context *context)
{
    *homes = (struct homes){.partitions = {-1, -1}};
    int partitions[DEVICE_MAX_SMS];
    if (!partition_find(context, partitions))
        return false;
    choose_sms(homes, context->device, partitions);
    if (!atomic_times_measure(&homes->times, context) ||
        !(homes->sides = alloc_array(homes->times.line_count, sizeof *homes->sides)))
        return false;
    homes->floor_pct = point_floor_pct(context);
    conclude(homes);
    return true;
}

void homes_free(struct homes *homes)
{
    atomic_times_free(&homes->times);
    free(homes->sides);
}

double homes_ci95_pct(const struct homes *homes, const struct stats *cycles)
{
    return stats_combine(stats_ci95_pct(cycles), homes->floor_pct);
}

/* Every line of the run was timed, so only the passes' means are samples. */
static struct point point_of(const struct homes *homes, const struct home_run *run, size_t side)
{
    const struct stretch *stretch = stretch_of(homes, run->first_line);
    if (stretch->status == POINT_DISTURBED || side >= homes->times.sm_count)
        return (struct point){NAN, NAN, NAN, stretch->status, .clock_mhz = NAN};
    struct stats passes = {0};
    for (size_t pass = 0; pass < ATOMIC_PASSES; pass++) {
        double sum = 0;
        for (size_t line = run->first_line; line < run->first_line + run->lines; line++)
            sum += homes->times.lines[line].cycles[side][pass];
        stats_add(&passes, sum / (double)run->lines);
    }
    double ci95_pct = homes_ci95_pct(homes, &passes);
    bool is_noisy = stretch->status == POINT_OK && ci95_pct > PRECISION_PCT;
    return (struct point){passes.mean, 1e3 * passes.mean / stretch->clock_mhz, ci95_pct,
                          is_noisy ? POINT_NOISY : stretch->status,
                          .clock_mhz = stretch->clock_mhz};
}

struct home_run homes_run_from(const struct homes *homes, size_t first_line)
{
    const struct home_pages pages = pages_of(homes);
    struct home_run run = {first_line, .side = homes->sides[first_line]};
    size_t line = first_line;
    do
        run.predicted_lines +=
            homes->rule.fits && home_rule_predict(&pages, &homes->rule, line) == run.side;
    while (++line % homes->times.stretch_lines != 0 && homes->sides[line] == run.side);
    run.lines = line - first_line;
    for (size_t side = 0; side < 2; side++)
        run.points[side] = point_of(homes, &run, side);
    return run;
}
