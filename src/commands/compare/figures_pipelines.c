/* The figures of the other hops, of the homes of lines, of `bandwidth` and of `handoff`. The bytes
 * to keep in flight are not compared, since a hair's breadth moves them by a whole step. Nor are
 * the groups: which SMs can share a cluster differs between healthy cards, and `map` has the
 * partitions. */
#include "figures.h"

#include "commands/bandwidth/summary.h"
#include "commands/compare/rules/estimate.h"
#include "commands/handoff/summary.h"
#include "commands/homes_summary.h"
#include "commands/traffic_option.h"
#include "device/memory_kinds.h"

#include <math.h>
#include <string.h>

/* These depend on which SMs and which slices of L2 a card has, and a fault that matters shows in
 * the sweep or in `load` too. */
static const double allowance_pct = 5;

static bool add(struct compared_run *compared, struct topic topic, enum statistic statistic,
                enum quantity quantity, struct estimate estimate)
{
    topic.statistic = statistic;
    topic.quantity = quantity;
    return compared_add_figure(compared, (struct figure){topic, estimate, allowance_pct});
}

bool figures_add_hop(struct compared_run *compared, const struct series *series)
{
    const struct table *table = series->table;
    size_t row = series->rows[0];
    struct topic topic = series->topic;
    topic.level = topic.ws_bytes < table_number(table, row, COL(l2_bytes)) ? "L2" : "DRAM";
    topic.ws_bytes = 0;
    bool ok = true;
    for (enum quantity unit = 0; ok && quantity_is_latency(unit); unit++)
        ok = add(compared, topic, STATISTIC_HOP, unit,
                 figures_row_is_disturbed(table, row) ? estimate_unknown(REMARK_NOT_MEASURED)
                                                      : figures_row_latency(table, row, unit));
    return ok;
}

static bool add_home(struct compared_run *compared, const struct series *series,
                     enum statistic statistic, struct home_latency latency)
{
    double ns_per_cycle = 1e3 / table_number(series->table, series->rows[0], COL(clock_mhz));
    bool ok = true;
    for (enum quantity unit = 0; ok && quantity_is_latency(unit); unit++) {
        double scale = unit == QUANTITY_NS ? ns_per_cycle : 1;
        double time = scale * latency.cycles, margin = scale * fmax(latency.ci95_cycles, 0);
        ok = isnan(time) ||
             add(compared, series->topic, statistic, unit,
                 (struct estimate){time, time - margin, time + margin, .remark = REMARK_NONE});
    }
    return ok;
}

bool figures_add_addresses(struct compared_run *compared, const struct series *series)
{
    struct homes_summary homes = homes_summary_of(series->table, series->rows, series->count);
    return add_home(compared, series, STATISTIC_NEAR, homes.near) &&
           add_home(compared, series, STATISTIC_FAR, homes.far);
}

static bool add_flow(struct compared_run *compared, struct topic topic, enum statistic statistic,
                     struct flow_figure figure)
{
    double margin = fmax(figure.high - figure.value, 0);
    struct estimate known = {figure.value, figure.value - margin, figure.value + margin,
                             .remark = REMARK_NONE};
    return !figure.has_rows ||
           add(compared, topic, statistic, QUANTITY_BANDWIDTH,
               isnan(figure.value) ? estimate_unknown(REMARK_NOT_MEASURED) : known);
}

/* Each mode has figures of its own, since two runs need not have the same modes. */
static bool add_chains(struct compared_run *compared, struct topic topic,
                       const struct level_figures *figures)
{
    bool ok = true;
    for (size_t i = 0; ok && i < FLOW_MODES; i++) {
        topic.mode = flow_mode_name(i);
        ok = add_flow(compared, topic, STATISTIC_PEAK, figures->modes[i].peak_gb_s) &&
             add_flow(compared, topic, STATISTIC_ONE_SM, figures->modes[i].one_sm_gb_s);
    }
    return ok;
}

bool figures_add_bandwidth(struct compared_run *compared, const struct series *series)
{
    struct flow_summary summary = flow_summary_of(series->table, series->rows, series->count);
    bool ok = true;
    for (enum flow_level level = 0; ok && level < FLOW_LEVELS; level++) {
        const struct level_figures *figures = &summary.levels[level];
        struct topic topic = topic_of(EXPERIMENT_BANDWIDTH, QUANTITY_BANDWIDTH);
        topic.level = flow_level_name(level);
        ok = add_chains(compared, topic, figures);
        /* The smaller a set in L2 is, the more of it L1 holds. */
        topic.ws_bytes = level == FLOW_L2 ? figures->ws_bytes : 0;
        for (size_t i = 0; ok && i < FLOW_TRAFFICS; i++) {
            topic.traffic = option_traffic.choice(i);
            ok = add_flow(compared, topic, STATISTIC_PASS, figures->passes_gb_s[i]);
        }
    }
    return ok;
}

/* For all pairs it is the slowest, which may owe its place to noise. */
static struct estimate of_pairs(const struct handoff_summary *summary, enum pair_class class)
{
    double time = class == PAIRS_ALL ? summary->pairs[class].most : summary->pairs[class].median;
    double low =
        class == PAIRS_ALL && summary->slowest_at_least > 0 ? summary->slowest_at_least : time;
    return isnan(time) ? estimate_unknown(REMARK_NOT_MEASURED)
                       : (struct estimate){time, low, time, .remark = REMARK_NONE, .sm = NAN};
}

/* The median of all pairs would flip between the two classes with the sizes of the groups. */
bool figures_add_handoff(struct compared_run *compared, const struct series *series)
{
    static const char *const units[] = {
        [QUANTITY_CYCLES] = COL(latency_cycles), [QUANTITY_NS] = COL(latency_ns)};
    static const enum statistic statistics[PAIR_CLASSES] = {STATISTIC_SLOWEST, STATISTIC_WITHIN,
                                                            STATISTIC_BETWEEN};
    struct handoff_summary summaries[COUNT_OF(units)];
    struct topic topic = series->topic;
    const char *cluster = memory_infos[MEMORY_CLUSTER].name;
    topic.is_other_memory =
        !strcmp(table_text(series->table, series->rows[0], COL(memory)), cluster);
    topic.memory = topic.is_other_memory ? cluster : "";
    for (enum quantity unit = 0; quantity_is_latency(unit); unit++)
        summaries[unit] =
            handoff_summary_of(series->table, series->rows, 0, series->count, units[unit]);
    bool ok = true;
    for (enum pair_class class = 0; class < PAIR_CLASSES; class ++)
        for (enum quantity unit = 0; ok && quantity_is_latency(unit); unit++)
            ok = summaries[unit].pairs[class].count == 0 ||
                 add(compared, topic, statistics[class], unit, of_pairs(&summaries[unit], class));
    return ok;
}
