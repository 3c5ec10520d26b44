#include "figures.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "commands/bandwidth/summary.h"
#include "commands/compare/rules/estimate.h"
#include "experiments/under_traffic/latency.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Such a row of `bandwidth` has no latency. */
static bool is_pass(const struct table *table, size_t row)
{
    return strcmp(table_text(table, row, COL(series)), SERIES_WORKING_SET) == 0;
}

size_t figures_count_disturbed(const struct table *table, const size_t *rows, size_t count)
{
    int status = table_find(table, COL(status));
    int cycles = table_find(table, COL(latency_cycles)), ns = table_find(table, COL(latency_ns));
    size_t disturbed = 0;
    for (size_t i = 0; i < count; i++)
        disturbed += strcmp(table_text_at(table, rows[i], status), "disturbed") == 0 ||
                     !(table_number_at(table, rows[i], cycles) > 0 ||
                       table_number_at(table, rows[i], ns) > 0 || is_pass(table, rows[i]));
    return disturbed;
}

bool figures_row_is_disturbed(const struct table *table, size_t row)
{
    return figures_count_disturbed(table, &row, 1) > 0;
}

struct estimate figures_row_latency(const struct table *table, size_t row, enum quantity unit)
{
    double value =
        table_number(table, row, unit == QUANTITY_CYCLES ? COL(latency_cycles) : COL(latency_ns));
    double half_width = value * fmax(table_number(table, row, COL(ci95_pct)), 0) / 100;
    if (!(value > 0))
        return estimate_unknown(REMARK_NONE);
    return (struct estimate){value, value - half_width, value + half_width,
                             .sm = table_number(table, row, COL(sm))};
}

struct series_key {
    const struct table *table;
    int size, mode, traffic; /* columns */
};

static struct series_key key_of(const struct table *table)
{
    return (struct series_key){table, table_find(table, COL(ws_bytes)),
                               table_find(table, COL(mode)), table_find(table, COL(traffic))};
}

static int text_order(const struct table *table, int column, size_t one, size_t other)
{
    const char *a = table_text_at(table, one, column), *b = table_text_at(table, other, column);
    return a == b ? 0 : strcmp(a, b);
}

static int series_order(const struct series_key *key, size_t one, size_t other)
{
    const struct table *table = key->table;
    double a = table_number_at(table, one, key->size), b = table_number_at(table, other, key->size);
    if ((a > 0 || b > 0) && a != b)
        return fmax(a, 0) > fmax(b, 0) ? 1 : -1;
    int order = text_order(table, key->mode, one, other);
    return order ? order : text_order(table, key->traffic, one, other);
}

static int by_series(const void *left, const void *right, void *key)
{
    size_t one = *(const size_t *)left, other = *(const size_t *)right;
    int order = series_order(key, one, other);
    return order ? order : (one > other) - (one < other);
}

void rows_sort(size_t *rows, size_t count, int (*order)(const void *, const void *, void *),
               void *context)
{
    for (size_t i = 1; i < count; i++)
        if (order(&rows[i - 1], &rows[i], context) > 0) {
            qsort_r(rows, count, sizeof *rows, order, context);
            return;
        }
}

static size_t series_length(const struct table *table, const size_t *rows, size_t count)
{
    struct series_key key = key_of(table);
    size_t length = 1;
    while (length < count && series_order(&key, rows[0], rows[length]) == 0)
        length++;
    return length;
}

static const char *keep_word(struct table *texts, const struct table *table, size_t row,
                             const char *name)
{
    const char *kept = table_keep_text(texts, table_text(table, row, name));
    return kept ? kept : "";
}

static double clock_of(const struct table *table, const size_t *rows, size_t count, double *scratch)
{
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        scratch[known] = 1000 * figures_row_latency(table, rows[i], QUANTITY_CYCLES).value /
                         figures_row_latency(table, rows[i], QUANTITY_NS).value;
        if (is_pass(table, rows[i]))
            scratch[known] = table_number(table, rows[i], COL(clock_mhz));
        known += isfinite(scratch[known]) && !figures_row_is_disturbed(table, rows[i]);
    }
    return known ? stats_median(scratch, known) : 0;
}

/* All curves of a run have as many rows. A run's only curve is held to this release's number. */
static size_t full_length(const struct table *table, const size_t *rows, size_t count)
{
    size_t longest = 0;
    for (size_t first = 0, length; first < count; first += length) {
        length = series_length(table, rows + first, count - first);
        longest = length > longest ? length : longest;
    }
    return longest == count || longest > LOADED_POINTS ? LOADED_POINTS : longest;
}

bool figures_add(struct compared_run *compared, enum experiment experiment,
                 const struct table *table, size_t *rows, size_t count, struct table *texts)
{
    static bool (*const adders[EXPERIMENT_COUNT])(struct compared_run *, const struct series *) = {
        [EXPERIMENT_MAP] = figures_add_map,         [EXPERIMENT_LOAD] = figures_add_load,
        [EXPERIMENT_HOPS] = figures_add_hop,        [EXPERIMENT_ADDRESSES] = figures_add_addresses,
        [EXPERIMENT_HANDOFF] = figures_add_handoff, [EXPERIMENT_BANDWIDTH] = figures_add_bandwidth,
    };
    struct series series = {table, .topic = topic_of(experiment, QUANTITY_CYCLES),
                            .scratch = alloc_array(count, sizeof(double))};
    if (!series.scratch)
        return false;
    struct series_key key = key_of(table);
    rows_sort(rows, count, by_series, &key);
    if (compared->figures_clock_mhz == 0)
        compared->figures_clock_mhz = clock_of(table, rows, count, series.scratch);
    size_t full_count = full_length(table, rows, count);
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += series.count) {
        struct topic before = series.topic;
        series.rows = rows + first;
        series.count = experiment == EXPERIMENT_BANDWIDTH
                           ? count
                           : series_length(table, series.rows, count - first);
        series.is_cut_short = series.count < full_count;
        series.topic.mode = keep_word(texts, table, rows[first], COL(mode));
        series.topic.level = keep_word(texts, table, rows[first], COL(level));
        series.topic.traffic = keep_word(texts, table, rows[first], COL(traffic));
        series.topic.ws_bytes = fmax(table_number(table, rows[first], COL(ws_bytes)), 0);
        series.is_first_size = first == 0 || strcmp(series.topic.level, before.level) != 0 ||
                               (series.is_first_size && series.topic.ws_bytes == before.ws_bytes);
        ok = adders[experiment](compared, &series);
    }
    free(series.scratch);
    return ok;
}
