#include "figures.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "commands/compare/rules/estimate.h"

#include <stdlib.h>
#include <string.h>

struct timing_columns {
    int status, cycles, ns, clock;
};

static struct timing_columns columns_of(const struct table *table)
{
    return (struct timing_columns){
        table_find(table, COL(status)), table_find(table, COL(latency_cycles)),
        table_find(table, COL(latency_ns)), table_find(table, COL(clock_mhz))};
}

static bool has_time(const struct table *table, size_t row, struct timing_columns columns)
{
    return table_number_at(table, row, columns.cycles) > 0 ||
           table_number_at(table, row, columns.ns) > 0;
}

static bool is_disturbed(const struct run_rows *run, size_t row, struct timing_columns columns)
{
    return strcmp(table_text_at(run->table, row, columns.status), "disturbed") == 0 ||
           !(has_time(run->table, row, columns) ||
             experiments[run->experiment]->has_rows_without_time);
}

size_t run_count_disturbed(const struct run_rows *run)
{
    struct timing_columns columns = columns_of(run->table);
    size_t disturbed = 0;
    for (size_t i = 0; i < run->count; i++)
        disturbed += is_disturbed(run, run->rows[i], columns);
    return disturbed;
}

/* The median of cycles over nanoseconds; 0 if the rows do not tell. */
static double clock_mhz_of(const struct run_rows *run)
{
    const struct table *table = run->table;
    struct timing_columns columns = columns_of(table);
    double *mhz = alloc_array(run->count, sizeof *mhz);
    size_t known = 0;
    for (const size_t *row = run->rows; mhz && row < run->rows + run->count; row++) {
        double ratio = 1000 * table_number_at(table, *row, columns.cycles) /
                       table_number_at(table, *row, columns.ns);
        mhz[known] = ratio > 0 ? ratio : table_number_at(table, *row, columns.clock);
        known += isfinite(mhz[known]) && mhz[known] > 0 && !is_disturbed(run, *row, columns);
    }
    double median = known ? stats_median(mhz, known) : 0;
    free(mhz);
    return median;
}

/* A range says how the rows spread, and not how well their median is known. */
static struct estimate estimate_of(const struct figure *figure)
{
    struct reading reading = figure->reading;
    bool is_missing = reading.trust == TRUST_DISTURBED;
    if (is_missing && figure->if_disturbed != DISTURBED_IS_LOWER_BOUND)
        return estimate_unknown(figure->if_disturbed == DISTURBED_IS_MISSING ? REMARK_NOT_MEASURED
                                                                             : REMARK_NONE);
    if (isnan(reading.value))
        return estimate_unknown(REMARK_NONE);
    bool has_bounds = reading.interval != INTERVAL_RANGE;
    return (struct estimate){
        reading.value, has_bounds ? fmin(reading.low, reading.value) : reading.value,
        has_bounds ? fmax(reading.high, reading.value) : reading.value,
        .remark = is_missing ? REMARK_INCOMPLETE : REMARK_NONE, .sm = figure->sm};
}

static struct check_key lasting_key(struct check_key key, struct recordings *owner)
{
    const char **words[] = {&key.name, &key.statistic, &key.memory,
                            &key.mode, &key.level,     &key.traffic};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        *words[i] = *words[i] ? recordings_keep(owner, *words[i]) : "";
    return key;
}

bool run_add_figures(const struct run_rows *run, struct compared_run *compared,
                     struct recordings *owner)
{
    if (compared->figures_clock_mhz == 0)
        compared->figures_clock_mhz = clock_mhz_of(run);
    struct figures figures = {.experiment = run->experiment};
    bool ok = experiment_reduce(experiments[run->experiment], run->table, run->rows, run->count,
                                SERIES_SORTED, &figures);
    for (size_t i = 0; ok && i < figures.count; i++) {
        const struct figure *figure = &figures.list[i];
        ok = !figure->check.name ||
             compared_add_figure(
                 compared, (struct compared_figure){lasting_key(figure->check, owner),
                                                    estimate_of(figure), figure->allowance_pct});
    }
    figures_free(&figures);
    return ok;
}
