/* A curve under load is compared by its most bandwidth, and by its latency when idle and when busy.
 * Its knee and its latency at saturation are not: on one H100 the knee of writes to DRAM moves by
 * 17% between runs, and between healthy cards the latency at saturation differs by 13%. */
#include "figures.h"

#include "commands/compare/rules/estimate.h"

#include <math.h>
#include <string.h>

/* Copies within L2 depend on where the buffers lie: one H100 gave 6281 and 6695 GB/s. */
static const double l2_copy_allowance_pct = 5;
/* Healthy H100s differ by up to 5% in their latency when busy. */
static const double busy_allowance_pct = 10;

static double bandwidth_at(const struct series *curve, size_t index)
{
    return table_number(curve->table, curve->rows[index], COL(bandwidth_gb_s));
}

static bool is_usable(const struct series *curve, size_t index)
{
    return !figures_row_is_disturbed(curve->table, curve->rows[index]) &&
           !isnan(bandwidth_at(curve, index));
}

static struct estimate exactly(double value)
{
    return value > 0 ? (struct estimate){value, value, value, .remark = REMARK_NONE}
                     : estimate_unknown(REMARK_NOT_MEASURED);
}

/* NAN unless the row of saturation is sound. The other paces are shares of that row's bandwidth, so
 * if it is disturbed they were not measured either. */
static double peak_gb_s(const struct series *curve)
{
    double of_usable = 0, of_all = 0;
    for (size_t i = 0; i < curve->count; i++) {
        of_all = fmax(of_all, bandwidth_at(curve, i));
        of_usable = fmax(of_usable, is_usable(curve, i) ? bandwidth_at(curve, i) : 0);
    }
    return curve->is_cut_short || of_usable < of_all || of_usable == 0 ? NAN : of_usable;
}

/* Interpolates between the usable rows on either side of this bandwidth. */
static struct estimate latency_at(const struct series *curve, double gb_s, enum quantity unit)
{
    size_t below = curve->count, above = curve->count;
    for (size_t i = 0; i < curve->count; i++) {
        double own = is_usable(curve, i) ? bandwidth_at(curve, i) : NAN;
        if (own <= gb_s && (below == curve->count || own > bandwidth_at(curve, below)))
            below = i;
        if (own >= gb_s && (above == curve->count || own < bandwidth_at(curve, above)))
            above = i;
    }
    if (below == curve->count || above == curve->count)
        return estimate_unknown(REMARK_NONE);
    struct estimate low = figures_row_latency(curve->table, curve->rows[below], unit);
    struct estimate high = figures_row_latency(curve->table, curve->rows[above], unit);
    double gap = bandwidth_at(curve, above) - bandwidth_at(curve, below);
    double share = gap > 0 ? (gb_s - bandwidth_at(curve, below)) / gap : 0;
    /* Disturbed rows leave a gap in which the latency may be anything between its ends. */
    bool is_wide = gap > 0.2 * gb_s;
    return (struct estimate){low.value + share * (high.value - low.value),
                             is_wide ? low.low : low.low + share * (high.low - low.low),
                             is_wide ? high.high : low.high + share * (high.high - low.high),
                             .remark = REMARK_NONE};
}

static bool add(struct compared_run *compared, struct topic topic, enum statistic statistic,
                enum quantity quantity, struct estimate estimate, double allowance_pct)
{
    topic.statistic = statistic;
    topic.quantity = quantity;
    return compared_add_figure(compared, (struct figure){topic, estimate, allowance_pct});
}

bool figures_add_load(struct compared_run *compared, const struct series *series)
{
    /* Within a level the chain's size hardly matters, so runs with different sizes still meet. */
    struct topic topic = series->topic;
    topic.ws_bytes = series->is_first_size ? 0 : topic.ws_bytes;
    struct topic without_traffic = topic;
    without_traffic.traffic = "";
    double peak = peak_gb_s(series);
    double copy = table_number(series->table, series->rows[0], COL(copy_gb_s));
    bool is_l2_copy = strcmp(topic.level, "L2") == 0 && strcmp(topic.traffic, "copy") == 0;
    bool ok = !(copy > 0) || add(compared, topic_of(EXPERIMENT_LOAD, 0), STATISTIC_RUNTIME_COPY,
                                 QUANTITY_BANDWIDTH,
                                 isnan(peak) ? estimate_unknown(REMARK_NONE) : exactly(copy), 0);
    for (enum quantity unit = 0; ok && quantity_is_latency(unit); unit++)
        ok = add(compared, without_traffic, STATISTIC_IDLE, unit, latency_at(series, 0, unit), 0);
    ok = ok && add(compared, topic, STATISTIC_PEAK, QUANTITY_BANDWIDTH, exactly(peak),
                   is_l2_copy ? l2_copy_allowance_pct : 0);
    for (enum quantity unit = 0; ok && quantity_is_latency(unit); unit++)
        ok = add(compared, topic, STATISTIC_BUSY, unit,
                 latency_at(series, BUSY_PCT / 100.0 * peak, unit), busy_allowance_pct);
    return ok;
}
