/* The figures of `handoff`. The groups are not compared: which SMs can share a cluster differs
 * between healthy cards, and `map` has the partitions. Nor is the median of all pairs, which would
 * flip between the two classes with the sizes of the groups. */
#include "commands/experiment.h"

#include "commands/row_status.h"
#include "device/memory_kinds.h"
#include "summary.h"

struct handoff_map {
    const struct series *series;
    struct handoff_summary cycles, ns;
    bool in_clusters;
};

/* Of all pairs it is the slowest, which may owe its place to noise. Of a class it is the median. */
static struct reading time_of(const struct handoff_summary *summary, enum pair_class class,
                              bool is_slowest)
{
    const struct pair_spread *pairs = &summary->pairs[class];
    enum trust trust = trust_of_status(summary->status);
    if (!is_slowest)
        return (struct reading){pairs->median, pairs->least, pairs->most, INTERVAL_RANGE, trust};
    double low = summary->slowest_at_least > 0 ? summary->slowest_at_least : pairs->most;
    return (struct reading){pairs->most, low, pairs->most, INTERVAL_CI95, trust};
}

static struct check_key check_of(const struct handoff_map *map, const char *statistic,
                                 const char *ending, struct figures *figures)
{
    const struct series *series = map->series;
    return (struct check_key){figures_text(figures, "%s%s hand-off%s",
                                           map->in_clusters ? "cluster " : "", series->mode,
                                           ending),
                              statistic, map->in_clusters ? series->memory : "", series->mode,
                              .is_other_memory = map->in_clusters};
}

static void add_time(const struct handoff_map *map, enum pair_class class, bool is_slowest,
                     struct figure figure, struct figures *figures)
{
    figure.quantity = QUANTITY_CYCLES;
    figure.reading = time_of(&map->cycles, class, is_slowest);
    figure.allowance_pct = LAYOUT_ALLOWANCE_PCT;
    figures_add_latency(figures, figure, time_of(&map->ns, class, is_slowest));
}

static void reduce(const struct series *series, struct figures *figures)
{
    struct handoff_map map = {
        series,
        handoff_summary_of(series->table, series->rows, 0, series->count, COL(latency_cycles)),
        handoff_summary_of(series->table, series->rows, 0, series->count, COL(latency_ns)),
        strcmp(series->memory, memory_infos[MEMORY_CLUSTER].name) == 0};
    const struct pair_spread *pairs =
        map.cycles.pairs[PAIRS_ALL].count ? map.cycles.pairs : map.ns.pairs;
    const char *stem = map.in_clusters ? "cluster_handoff" : "handoff";
    bool has_two_groups = pairs[PAIRS_BETWEEN].count > 0;
    add_time(&map, PAIRS_ALL, true,
             (struct figure){.check = check_of(&map, "slowest", ", slowest", figures)}, figures);

    struct figure within = {
        .key = figures_text(figures, "%s_cycles", stem),
        .meaning = map.in_clusters  ? "One way from SM to SM, through a cluster's shared memory"
                   : has_two_groups ? "One way from SM to SM, within a group"
                                    : "One way from SM to SM, through global memory"};
    if (pairs[PAIRS_WITHIN].count > 0)
        within.check = check_of(&map, "within", "", figures);
    /* Without two groups, the pairs within one are all of them. */
    add_time(&map, has_two_groups ? PAIRS_WITHIN : PAIRS_ALL, false, within, figures);
    if (has_two_groups)
        add_time(&map, PAIRS_BETWEEN, false,
                 (struct figure){.key = figures_text(figures, "%s_between_groups_cycles", stem),
                                 .meaning = "One way from SM to SM, between two groups",
                                 .check = check_of(&map, "between", ", far", figures)},
                 figures);

    double groups = map.cycles.group_count ? (double)map.cycles.group_count : NAN;
    figures_add(figures, (struct figure){QUANTITY_GROUPS,
                                         reading_exact(groups, trust_of_status(map.cycles.status)),
                                         .key = figures_text(figures, "%s_group_count", stem),
                                         .meaning = map.in_clusters
                                                        ? "Groups of SMs that can share a cluster"
                                                        : "Groups of SMs that hand off fast"});
}

static struct phrase headline(const struct figures *figures)
{
    struct reading within = figures_get(figures, "handoff_cycles");
    struct reading between = figures_get(figures, "handoff_between_groups_cycles");
    if (isnan(within.value))
        return (struct phrase){""};
    struct phrase times = reading_number(within);
    if (!isnan(between.value))
        phrase_add(&times, " or ", "%s", reading_number(between).text);
    return phrase_of("A store reaches another SM in %s cycles.", times.text);
}

static struct phrase say(const struct figures *figures)
{
    struct phrase words = headline(figures);
    struct reading groups = figures_get(figures, "handoff_group_count");
    struct reading cluster = figures_get(figures, "cluster_handoff_cycles");
    if (groups.value > 1)
        phrase_add(&words, " ", "It is faster within each of %.0f groups of SMs.", groups.value);
    if (!isnan(cluster.value))
        phrase_add(&words, " ", "Within a cluster it takes %s cycles.",
                   reading_number(cluster).text);
    return words;
}

extern const struct command command_handoff;

const struct experiment experiment_handoff = {
    .name = "handoff",
    .title = "From SM to SM",
    .command = &command_handoff,
    .is_optional = true,
    .compared_kind = "handoff",
    .has_series = true,
    .reduce = reduce,
    .say = say,
    .headline = headline,
};
