/* The two sweeps of a report. Their levels are read by report/figures_levels.c, and by the rules
 * of `compare`. */
#include "commands/experiment.h"

#include "base/stats.h"

extern const struct command command_sweep;

static void add_clock(const struct series *run, struct figures *figures, const char *column,
                      const char *meaning)
{
    double *mhz = run->scratch;
    size_t count = 0;
    for (const size_t *row = run->rows; row < run->rows + run->count; row++)
        if (row_trust(run->table, *row) != TRUST_DISTURBED &&
            table_number(run->table, *row, column) > 0)
            mhz[count++] = table_number(run->table, *row, column);
    if (count == 0)
        return;
    double median = stats_median(mhz, count);
    figures_add(figures, (struct figure){QUANTITY_CLOCK,
                                         {median, mhz[0], mhz[count - 1], INTERVAL_RANGE, TRUST_OK},
                                         .key = column,
                                         .meaning = meaning});
}

static void reduce(const struct series *run, struct figures *figures)
{
    add_clock(run, figures, COL(clock_mhz), "The SM's clock during the sweep");
    add_clock(run, figures, COL(memory_clock_mhz), "The memory clock, as the driver states it");
}

const struct experiment experiment_sweep = {
    .name = "sweep",
    .title = "Latency against size",
    .method = "Each load waits for the pointer before it. Each plateau is a level.",
    .command = &command_sweep,
    .compared_kind = "sweep",
    .has_curves = true,
    .reduce = reduce,
    .view = VIEW_PLOT,
};

static const enum memory_kind other_memories[] = {MEMORY_SHARED, MEMORY_CLUSTER, MEMORY_CONSTANT,
                                                  MEMORY_TEXTURE, MEMORY_HOST};

const struct experiment experiment_memories = {
    .name = "memories",
    .title = "Other memories",
    .method =
        "The same chain in the GPU's other memories. A set up to \"fits\" stays on its level; at "
        "\"halfway\" its latency is half-way to the next.",
    .command = &command_sweep,
    .memories = other_memories,
    .memory_count = COUNT_OF(other_memories),
    .compared_kind = "sweep",
    .has_curves = true,
    .view = VIEW_LEVELS,
};
