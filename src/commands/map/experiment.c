/* The figures of `map`. Cards of one model number their SMs differently, so a map is compared as a
 * distribution: its quantiles, and the sizes of its partitions from the largest down. */
#include "spread.h"

#include "base/stats.h"

static const struct map_quantile {
    double share;
    const char *statistic, *name, *key;
} quantiles[] = {{0, "fastest", "fastest SM", "l2_fastest_sm_cycles"},
                 {0.1, "p10", "10th percentile of SMs", NULL},
                 {0.5, "median", "median SM", NULL},
                 {0.9, "p90", "90th percentile of SMs", NULL},
                 {1, "slowest", "slowest SM", "l2_slowest_sm_cycles"}};

static double latency_at(const struct series *map, size_t index, enum quantity unit)
{
    struct reading latency = row_latency(map->table, map->rows[index], unit);
    return latency.trust == TRUST_DISTURBED ? NAN : latency.value;
}

static double partition_at(const struct series *map, size_t index)
{
    return table_number(map->table, map->rows[index], COL(partition));
}

size_t map_spread(const struct series *map, enum quantity unit, int partition)
{
    size_t known = 0;
    for (size_t i = 0; i < map->count; i++) {
        map->scratch[known] = latency_at(map, i, unit);
        if (!isnan(map->scratch[known]) &&
            (partition == EVERY_PARTITION || partition_at(map, i) == partition))
            known++;
    }
    stats_sort(map->scratch, known);
    return known;
}

/* More than its rows, if the file was cut short. */
static double sm_count_of(const struct series *map)
{
    return fmax((double)map->count, table_number(map->table, map->rows[0], COL(sm_count)));
}

/* The scratch holds `known` latencies. Any SM that is missing may be the fastest or the slowest, so
 * the slowest of the others is then a lower bound, and no other quantile is known. */
static struct figure quantile_of(const struct series *map, enum quantity unit, size_t known,
                                 const struct map_quantile *quantile)
{
    struct figure figure = {unit, reading_of(NAN, TRUST_OK),
                            .check = {quantile->name, quantile->statistic, .mode = map->mode,
                                      .ws_bytes = map->ws_bytes, .names_sm = quantile->key != NULL},
                            .if_disturbed = quantile->share == 1 && known > 0
                                                ? DISTURBED_IS_LOWER_BOUND
                                                : DISTURBED_IS_IGNORED};
    if (known > 0) {
        double latency = map->scratch[(size_t)round(quantile->share * (double)(known - 1))];
        size_t index = 0;
        while (latency_at(map, index, unit) != latency)
            index++;
        figure.reading = row_latency(map->table, map->rows[index], unit);
        figure.sm = table_number(map->table, map->rows[index], COL(sm));
    }
    if ((double)known < sm_count_of(map))
        figure.reading.trust = TRUST_DISTURBED;
    return figure;
}

/* Unlike the quantiles, it outlasts a few disturbed SMs, and has the whole spread as its interval.
 */
static struct figure median_of(const struct series *map, size_t known)
{
    const double *sorted = map->scratch;
    struct reading cycles = {stats_quantile(sorted, known, 0.5), stats_quantile(sorted, known, 0),
                             stats_quantile(sorted, known, 1), INTERVAL_RANGE,
                             10 * (double)known < 9 * sm_count_of(map) ? TRUST_DISTURBED
                                                                       : TRUST_OK};
    return (struct figure){QUANTITY_CYCLES, cycles, .key = "l2_median_sm_cycles",
                           .meaning = "Latency of L2 from the median SM"};
}

/* Returns whether every SM was measured. */
static bool add_quantiles(const struct series *map, struct figures *figures)
{
    struct figure found[QUANTITY_NS + 1][COUNT_OF(quantiles)];
    size_t known = 0;
    for (enum quantity unit = QUANTITY_NS + 1; unit-- > 0;) {
        known = map_spread(map, unit, EVERY_PARTITION);
        for (size_t i = 0; i < COUNT_OF(quantiles); i++)
            found[unit][i] = quantile_of(map, unit, known, &quantiles[i]);
    }
    for (size_t i = 0; i < COUNT_OF(quantiles); i++) {
        struct figure cycles = found[QUANTITY_CYCLES][i];
        cycles.key = quantiles[i].key;
        cycles.meaning = figures_text(figures, "Latency of L2 from the %s", quantiles[i].name);
        figures_add(figures, cycles);
        figures_add(figures, found[QUANTITY_NS][i]);
        if (quantiles[i].share == 0.5)
            figures_add(figures, median_of(map, known));
    }
    return (double)known == sm_count_of(map);
}

enum { MOST_PARTITIONS = 16 };

struct partition_sizes {
    double sms[MOST_PARTITIONS];
    size_t count;
    double unplaced_sms; /* each may belong to any partition, or to another */
};

static struct partition_sizes partition_sizes_of(const struct series *map)
{
    struct partition_sizes sizes = {.unplaced_sms = sm_count_of(map)};
    for (size_t i = 0; i < map->count; i++) {
        double partition = partition_at(map, i);
        if (!(partition >= 0 && partition < MOST_PARTITIONS))
            continue;
        sizes.count += sizes.sms[(size_t)partition]++ == 0;
        sizes.unplaced_sms--;
    }
    return sizes;
}

static void add_by_number(const struct partition_sizes *sizes, bool is_whole,
                          struct figures *figures)
{
    enum trust trust = !is_whole                 ? TRUST_DISTURBED
                       : sizes->unplaced_sms > 0 ? TRUST_INCONCLUSIVE
                                                 : TRUST_OK;
    figures_add(figures,
                (struct figure){QUANTITY_PARTITIONS, reading_exact((double)sizes->count, trust),
                                .key = "l2_partition_count", .meaning = "Partitions of L2"});
    for (size_t i = 0; i < MOST_PARTITIONS && trust == TRUST_OK; i++)
        if (sizes->sms[i] > 0)
            figures_add(
                figures,
                (struct figure){QUANTITY_SMS, reading_exact(sizes->sms[i], trust),
                                .key = figures_text(figures, "l2_partition_%zu_sm_count", i),
                                .meaning = figures_text(
                                    figures, "SMs that are attached to partition %zu of L2", i)});
}

static void add_by_rank(struct partition_sizes sizes, struct figures *figures)
{
    double count = (double)sizes.count;
    figures_add(figures,
                (struct figure){QUANTITY_PARTITIONS,
                                reading_between(count, count, count + fmin(sizes.unplaced_sms, 1),
                                                count > 0 ? TRUST_OK : TRUST_DISTURBED),
                                .check = {.name = "partitions of L2"}});
    stats_sort(sizes.sms, MOST_PARTITIONS);
    for (size_t rank = 1; rank <= sizes.count; rank++) {
        double sms = sizes.sms[MOST_PARTITIONS - rank];
        struct phrase place = phrase_of("%zu%s ", rank, rank == 2 ? "nd" : rank == 3 ? "rd" : "th");
        figures_add(
            figures,
            (struct figure){
                QUANTITY_SMS, reading_between(sms, sms, sms + sizes.unplaced_sms, TRUST_OK),
                .check = {figures_text(figures, "SMs in the %slargest partition",
                                       rank > 1 ? place.text : ""),
                          figures_text(figures, "partition-%zu", rank), .is_ranked = true}});
    }
}

static void reduce(const struct series *map, struct figures *figures)
{
    bool is_whole = add_quantiles(map, figures);
    struct partition_sizes sizes = partition_sizes_of(map);
    add_by_number(&sizes, is_whole, figures);
    add_by_rank(sizes, figures);
}

extern const struct command command_map;

const struct experiment experiment_map = {
    .name = "map",
    .title = "From each SM",
    .method = "The same chain in L2, followed from each SM in turn.",
    .command = &command_map,
    .compared_kind = "map",
    .has_series = true,
    .reduce = reduce,
};
