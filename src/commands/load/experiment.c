/* A curve under load is compared by its most bandwidth, and by its latency when idle and when busy.
 * Its knee and its latency at saturation are not: on one H100 the knee of writes to DRAM moves by
 * 17% between runs, and between healthy cards the latency at saturation differs by 13%. */
#include "commands/experiment.h"

#include "experiments/under_traffic/latency.h"

#include <string.h>

enum { BUSY_PCT = 80 }; /* of the most bandwidth */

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
    return row_latency(curve->table, curve->rows[index], QUANTITY_CYCLES).trust !=
               TRUST_DISTURBED &&
           !isnan(bandwidth_at(curve, index));
}

/* All curves of a run have as many rows. A run's only curve is held to this release's number. */
static bool is_cut_short(const struct series *curve)
{
    return curve->count < LOADED_POINTS &&
           (curve->longest_other == 0 || curve->count < curve->longest_other);
}

/* Interpolates between the usable rows on either side of this bandwidth. */
static struct reading latency_at(const struct series *curve, double gb_s, enum quantity unit)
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
        return reading_of(NAN, TRUST_INCONCLUSIVE);
    struct reading low = row_latency(curve->table, curve->rows[below], unit);
    struct reading high = row_latency(curve->table, curve->rows[above], unit);
    double gap = bandwidth_at(curve, above) - bandwidth_at(curve, below);
    double share = gap > 0 ? (gb_s - bandwidth_at(curve, below)) / gap : 0;
    /* Disturbed rows leave a gap in which the latency may be anything between its ends. */
    bool is_wide = gap > 0.2 * gb_s;
    return (struct reading){low.value + share * (high.value - low.value),
                            is_wide ? low.low : low.low + share * (high.low - low.low),
                            is_wide ? high.high : low.high + share * (high.high - low.high),
                            INTERVAL_CI95, TRUST_OK};
}

/* For the summary, any disturbed row may be the one with the most bandwidth. */
static void add_saturation(const struct series *curve, size_t peak, struct figures *figures)
{
    enum trust trust = bandwidth_at(curve, peak) > 0 ? TRUST_OK : TRUST_INCONCLUSIVE;
    for (size_t i = 0; i < curve->count; i++)
        if (row_trust(curve->table, curve->rows[i]) == TRUST_DISTURBED)
            trust = TRUST_DISTURBED;
    struct reading latency = row_latency(curve->table, curve->rows[peak], QUANTITY_CYCLES);
    latency.trust = trust_worse(latency.trust, trust);
    const char *when = figures_text(figures, "%s while the other SMs %s as fast as they can",
                                    curve->level, curve->traffic);
    figures_add(
        figures,
        (struct figure){QUANTITY_BANDWIDTH, reading_of(bandwidth_at(curve, peak), trust),
                        .key = figures_text(figures, "%s_%s_gb_s", curve->level, curve->traffic),
                        .meaning = figures_text(figures, "Bandwidth of %s", when)});
    figures_add(figures, (struct figure){QUANTITY_CYCLES, latency,
                                         .key = figures_text(figures, "%s_%s_latency_cycles",
                                                             curve->level, curve->traffic),
                                         .meaning = figures_text(figures, "Latency of %s", when)});
}

/* Within a level the chain's size hardly matters, so runs with different sizes still meet. */
static struct check_key check_of(const struct series *curve, const char *name,
                                 const char *statistic, const char *traffic)
{
    return (struct check_key){name,
                              statistic,
                              .mode = curve->mode,
                              .level = curve->level,
                              .traffic = traffic,
                              .ws_bytes = curve->is_first_size ? 0 : curve->ws_bytes};
}

/* `gb_s` is the most bandwidth, or NAN. */
static void add_checks(const struct series *curve, double gb_s, struct figures *figures)
{
    const char *level = curve->level, *traffic = curve->traffic;
    enum trust trust = isnan(gb_s) ? TRUST_DISTURBED : TRUST_OK;
    double copy_gb_s = table_number(curve->table, curve->rows[0], COL(copy_gb_s));
    if (copy_gb_s > 0)
        figures_add(figures,
                    (struct figure){QUANTITY_BANDWIDTH, reading_of(copy_gb_s, trust),
                                    .check = {"device-to-device copy", .statistic = "runtime-copy"},
                                    .if_disturbed = DISTURBED_IS_IGNORED});
    struct check_key idle = check_of(curve, figures_text(figures, "%s idle", level), "idle", "");
    for (enum quantity unit = 0; quantity_is_latency(unit); unit++)
        figures_add(figures, (struct figure){unit, latency_at(curve, 0, unit), .check = idle});
    bool is_l2_copy = strcmp(level, "L2") == 0 && strcmp(traffic, "copy") == 0;
    figures_add(figures,
                (struct figure){QUANTITY_BANDWIDTH, reading_of(gb_s, trust),
                                .check = check_of(
                                    curve, figures_text(figures, "%s %s bandwidth", level, traffic),
                                    "peak", traffic),
                                .allowance_pct = is_l2_copy ? l2_copy_allowance_pct : 0});
    struct check_key busy =
        check_of(curve, figures_text(figures, "%s at %d%% %s load", level, BUSY_PCT, traffic),
                 "busy", traffic);
    for (enum quantity unit = 0; quantity_is_latency(unit); unit++)
        figures_add(figures, (struct figure){unit, latency_at(curve, BUSY_PCT / 100.0 * gb_s, unit),
                                             .check = busy, .allowance_pct = busy_allowance_pct});
}

/* The other paces are shares of the bandwidth at saturation. So if that row is disturbed, they were
 * not measured either. */
static void reduce(const struct series *curve, struct figures *figures)
{
    size_t peak = 0;
    for (size_t i = 1; i < curve->count; i++)
        if (bandwidth_at(curve, i) > fmax(bandwidth_at(curve, peak), 0))
            peak = i;
    bool is_sound = is_usable(curve, peak) && bandwidth_at(curve, peak) > 0 && !is_cut_short(curve);
    add_saturation(curve, peak, figures);
    add_checks(curve, is_sound ? bandwidth_at(curve, peak) : NAN, figures);
}

extern const struct command command_load;

const struct experiment experiment_load = {
    .name = "load",
    .title = "Under load",
    .method = "One SM measures while the others read, write or copy ever faster.",
    .command = &command_load,
    .compared_kind = "load",
    .has_series = true,
    .is_from_one_sm = true,
    .reduce = reduce,
    .view = VIEW_PLOT,
};
