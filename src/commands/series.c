/* Splits the rows of a run into series, and has their experiment reduce each. */
#include "experiment.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

struct series_key {
    const struct table *table;
    int size, memory, mode, traffic; /* columns */
};

static struct series_key key_of(const struct table *table)
{
    return (struct series_key){table, table_find(table, COL(ws_bytes)),
                               table_find(table, COL(memory)), table_find(table, COL(mode)),
                               table_find(table, COL(traffic))};
}

static int text_order(const struct table *table, int column, size_t one, size_t other)
{
    const char *a = table_text_at(table, one, column), *b = table_text_at(table, other, column);
    return a == b ? 0 : strcmp(a, b);
}

static int key_order(const struct series_key *key, size_t one, size_t other)
{
    const struct table *table = key->table;
    double a = table_number_at(table, one, key->size), b = table_number_at(table, other, key->size);
    if ((a > 0 || b > 0) && a != b)
        return fmax(a, 0) > fmax(b, 0) ? 1 : -1;
    int order = text_order(table, key->memory, one, other);
    order = order ? order : text_order(table, key->mode, one, other);
    return order ? order : text_order(table, key->traffic, one, other);
}

static int by_series(const void *left, const void *right, void *key)
{
    size_t one = *(const size_t *)left, other = *(const size_t *)right;
    int order = key_order(key, one, other);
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

static struct series series_from(const struct table *table, const size_t *rows,
                                 const struct series *before)
{
    struct series series = {table,
                            rows,
                            0,
                            table_text(table, *rows, COL(memory)),
                            table_text(table, *rows, COL(mode)),
                            table_text(table, *rows, COL(level)),
                            table_text(table, *rows, COL(traffic)),
                            .ws_bytes = fmax(table_number(table, *rows, COL(ws_bytes)), 0)};
    series.is_first_size = !before || strcmp(series.level, before->level) != 0 ||
                           (before->is_first_size && series.ws_bytes == before->ws_bytes);
    return series;
}

/* Returns how many series `all` then holds. It is NULL on failure. */
static size_t split(const struct table *table, size_t *rows, size_t count, bool has_series,
                    struct series **all)
{
    struct series_key key = key_of(table);
    if (has_series)
        rows_sort(rows, count, by_series, &key);
    size_t found = 1;
    for (size_t i = 1; has_series && i < count; i++)
        found += key_order(&key, rows[i - 1], rows[i]) != 0;
    struct series *series = *all = alloc_array(found, sizeof *series);
    if (!series)
        return 0;
    *series = series_from(table, rows, NULL);
    for (size_t i = 0; i < count; i++) {
        if (found > 1 && key_order(&key, *series->rows, rows[i]) != 0) {
            series[1] = series_from(table, rows + i, series);
            series++;
        }
        series->count++;
    }
    return found;
}

static void find_longest_others(struct series *all, size_t count)
{
    size_t longest = 0, second = 0;
    for (size_t i = 0; i < count; i++) {
        second = max_u64(second, min_u64(longest, all[i].count));
        longest = max_u64(longest, all[i].count);
    }
    for (size_t i = 0; i < count; i++)
        all[i].longest_other = all[i].count == longest ? second : longest;
}

static int by_first_row(const void *left, const void *right)
{
    size_t one = *((const struct series *)left)->rows,
           other = *((const struct series *)right)->rows;
    return (one > other) - (one < other);
}

bool experiment_reduce(const struct experiment *experiment, const struct table *table, size_t *rows,
                       size_t count, enum series_order order, struct figures *figures)
{
    if (!experiment->reduce || count == 0)
        return true;
    struct series *all;
    size_t found = split(table, rows, count, experiment->has_series, &all);
    if (!all)
        return false;
    double *scratch = alloc_array(count, sizeof *scratch);
    find_longest_others(all, found);
    if (order == SERIES_AS_RECORDED)
        qsort(all, found, sizeof *all, by_first_row);
    for (size_t i = 0; scratch && i < found; i++) {
        all[i].scratch = scratch;
        experiment->reduce(&all[i], figures);
    }
    free(scratch);
    free(all);
    return error_status() == STATUS_OK;
}
