/* Cards of one model number their SMs differently, so a map is compared as a distribution: its
 * quantiles, and the sizes of its partitions from the largest down. */
#include "figures.h"

#include "base/macros.h"
#include "base/stats.h"
#include "commands/compare/rules/estimate.h"

#include <math.h>

static const struct {
    enum statistic statistic;
    double share;
} quantiles[] = {{STATISTIC_FASTEST, 0},
                 {STATISTIC_P10, 0.1},
                 {STATISTIC_MEDIAN, 0.5},
                 {STATISTIC_P90, 0.9},
                 {STATISTIC_SLOWEST, 1}};

static double sm_count_of(const struct series *map)
{
    return fmax((double)map->count, table_number(map->table, map->rows[0], COL(sm_count)));
}

static double latency_at(const struct series *map, size_t index, enum quantity unit)
{
    return figures_row_is_disturbed(map->table, map->rows[index])
               ? NAN
               : figures_row_latency(map->table, map->rows[index], unit).value;
}

static struct estimate sm_with_latency(const struct series *map, enum quantity unit, double latency)
{
    size_t index = 0;
    while (latency_at(map, index, unit) != latency)
        index++;
    return figures_row_latency(map->table, map->rows[index], unit);
}

/* With an SM missing, the slowest of the others is a lower bound, and no other quantile is known.
 */
static void find_quantiles(const struct series *map, enum quantity unit, struct estimate *found)
{
    size_t known = 0;
    for (size_t i = 0; i < map->count; i++) {
        map->scratch[known] = latency_at(map, i, unit);
        known += isnan(map->scratch[known]) ? 0 : 1;
    }
    stats_sort(map->scratch, known);
    bool is_whole = (double)known == sm_count_of(map);
    for (size_t i = 0; i < COUNT_OF(quantiles); i++) {
        found[i] = estimate_unknown(REMARK_NONE);
        if (known == 0 || (!is_whole && quantiles[i].statistic != STATISTIC_SLOWEST))
            continue;
        size_t place = (size_t)round(quantiles[i].share * (double)(known - 1));
        found[i] = sm_with_latency(map, unit, map->scratch[place]);
        found[i].remark = is_whole ? REMARK_NONE : REMARK_INCOMPLETE;
    }
}

static bool add_quantiles(struct compared_run *compared, const struct series *map)
{
    struct estimate found[PROFILE_UNITS][COUNT_OF(quantiles)];
    find_quantiles(map, QUANTITY_CYCLES, found[QUANTITY_CYCLES]);
    find_quantiles(map, QUANTITY_NS, found[QUANTITY_NS]);
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        for (enum quantity unit = 0; quantity_is_latency(unit); unit++) {
            struct figure figure = {map->topic, found[unit][i], 0};
            figure.topic.quantity = unit;
            figure.topic.statistic = quantiles[i].statistic;
            if (!compared_add_figure(compared, figure))
                return false;
        }
    return true;
}

/* Leaves the number of SMs of each partition in the scratch, ascending, and returns how many. */
static size_t count_partitions(const struct series *map, size_t *placed_sms)
{
    double *numbers = map->scratch;
    size_t placed = 0, partitions = 0;
    for (size_t i = 0; i < map->count; i++) {
        numbers[placed] = table_number(map->table, map->rows[i], COL(partition));
        placed += isnan(numbers[placed]) ? 0 : 1;
    }
    stats_sort(numbers, placed);
    for (size_t first = 0, end = 0; first < placed; first = end) {
        while (end < placed && numbers[end] == numbers[first])
            end++;
        numbers[partitions++] = (double)(end - first);
    }
    stats_sort(numbers, partitions);
    *placed_sms = placed;
    return partitions;
}

/* An SM whose partition is not known may belong to any of them, or to another. */
static bool add_partitions(struct compared_run *compared, const struct series *map)
{
    size_t placed;
    size_t count = count_partitions(map, &placed);
    double unplaced = sm_count_of(map) - (double)placed;
    struct figure figure = {
        topic_of(EXPERIMENT_MAP, QUANTITY_PARTITIONS),
        {(double)count, (double)count, (double)count + fmin(unplaced, 1), .remark = REMARK_NONE},
        0};
    if (count == 0)
        figure.estimate = estimate_unknown(REMARK_NOT_MEASURED);
    bool ok = compared_add_figure(compared, figure);
    figure.topic.quantity = QUANTITY_SMS;
    figure.topic.statistic = STATISTIC_PARTITION;
    while (ok && count > 0) {
        double sms = map->scratch[--count];
        figure.topic.rank++;
        figure.estimate = (struct estimate){sms, sms, sms + unplaced, .remark = REMARK_NONE};
        ok = compared_add_figure(compared, figure);
    }
    return ok;
}

bool figures_add_map(struct compared_run *compared, const struct series *series)
{
    return add_quantiles(compared, series) && add_partitions(compared, series);
}
