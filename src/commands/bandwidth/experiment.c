/* The figures of `bandwidth`. The bytes to keep in flight are not compared, since a hair's breadth
 * moves them by a whole step. */
#include "commands/experiment.h"

#include "base/units.h"
#include "commands/row_status.h"
#include "commands/traffic_option.h"
#include "summary.h"

static void add(struct figures *figures, struct flow_figure flow, struct figure figure)
{
    figure.reading =
        (struct reading){flow.value, flow.low, flow.high,
                         figure.quantity == QUANTITY_BYTES ? INTERVAL_RESOLUTION : INTERVAL_CI95,
                         trust_of_status(flow.status)};
    figure.allowance_pct = LAYOUT_ALLOWANCE_PCT;
    if (flow.has_rows)
        figures_add(figures, figure);
}

/* Each mode is compared by itself, since two runs need not have the same modes. */
static void add_modes(struct figures *figures, const char *level, const struct level_figures *found)
{
    for (size_t i = 0; i < FLOW_MODES; i++) {
        const char *mode = flow_mode_name(i);
        add(figures, found->modes[i].peak_gb_s,
            (struct figure){QUANTITY_BANDWIDTH,
                            .check = {figures_text(figures, "%s %s chains", level, mode), "peak",
                                      .mode = mode, .level = level}});
        add(figures, found->modes[i].one_sm_gb_s,
            (struct figure){QUANTITY_BANDWIDTH,
                            .check = {figures_text(figures, "%s %s chains on one SM", level, mode),
                                      "one-sm", .mode = mode, .level = level}});
    }
}

/* The smaller a set in L2 is, the more of it L1 holds. So there only equal sets are compared. */
static void add_passes(struct figures *figures, enum flow_level place,
                       const struct level_figures *found)
{
    const char *level = flow_level_name(place);
    for (size_t i = 0; i < FLOW_TRAFFICS; i++) {
        const char *traffic = option_traffic.choice(i);
        add(figures, found->passes_gb_s[i],
            (struct figure){
                QUANTITY_BANDWIDTH, .key = figures_text(figures, "%s_%s_pass_gb_s", level, traffic),
                .meaning =
                    figures_text(figures, "Bandwidth of %s while all SMs %s %s again and again",
                                 level, traffic, units_size(found->ws_bytes).text),
                .check = {figures_text(figures, "%s %s passes", level, traffic), "pass",
                          .level = level, .traffic = traffic,
                          .ws_bytes = place == FLOW_L2 ? found->ws_bytes : 0}});
    }
}

static void add_chains(struct figures *figures, const char *level,
                       const struct level_figures *found)
{
    add(figures, found->peak_gb_s,
        (struct figure){QUANTITY_BANDWIDTH, .key = figures_text(figures, "%s_peak_gb_s", level),
                        .meaning = figures_text(
                            figures, "The most that chains on all SMs read from %s", level)});
    add(figures, found->one_sm_gb_s,
        (struct figure){
            QUANTITY_BANDWIDTH, .key = figures_text(figures, "%s_one_sm_gb_s", level),
            .meaning = figures_text(figures, "The most that one SM alone reads from %s", level)});
    const char *enough = figures_text(
        figures, "What to keep in flight per SM for %d%% of the peak from %s", ENOUGH_PCT, level);
    add(figures, found->enough_bytes,
        (struct figure){QUANTITY_BYTES, .key = figures_text(figures, "%s_in_flight_bytes", level),
                        .meaning = enough});
    for (size_t i = 0; i < FLOW_MODES; i++)
        add(figures, found->modes[i].enough_bytes,
            (struct figure){
                QUANTITY_BYTES,
                .key = figures_text(figures, "%s_%s_in_flight_bytes", level, flow_mode_name(i)),
                .meaning = figures_text(figures, "%s, with %s", enough, flow_mode_words(i))});
}

static void reduce(const struct series *run, struct figures *figures)
{
    struct flow_summary summary = flow_summary_of(run->table, run->rows, run->count);
    for (enum flow_level level = 0; level < FLOW_LEVELS; level++) {
        add_modes(figures, flow_level_name(level), &summary.levels[level]);
        add_passes(figures, level, &summary.levels[level]);
        add_chains(figures, flow_level_name(level), &summary.levels[level]);
    }
    figures_add(figures,
                (struct figure){
                    QUANTITY_BANDWIDTH, reading_exact(summary.rated_gb_s, TRUST_OK),
                    .key = "dram_rated_gb_s",
                    .meaning = "What the memory's clock and bus allow, as the driver states them"});
    const struct figure *peak = figures_find(figures, "dram_peak_gb_s");
    if (peak)
        figures_add(figures,
                    (struct figure){
                        QUANTITY_PERCENT, reading_scaled(peak->reading, 100 / summary.rated_gb_s),
                        .key = "dram_peak_pct",
                        .meaning = "DRAM's peak as a share of what its clock and bus allow"});
}

static void add_advice(struct phrase *words, const struct figures *figures, const char *level)
{
    struct reading bytes = figures_get(figures, "%s_in_flight_bytes", level);
    struct reading peak = figures_get(figures, "%s_peak_gb_s", level);
    if (!isnan(bytes.value + peak.value))
        phrase_add(words, " ", "%s, %s GB/s.",
                   flow_keep_words(reading_size(bytes).text, level).text,
                   reading_number(peak).text);
}

static struct phrase headline(const struct figures *figures)
{
    struct phrase words = {""};
    add_advice(&words, figures, "DRAM");
    return words;
}

static struct phrase say(const struct figures *figures)
{
    struct phrase words = headline(figures), alone = {""};
    struct reading share = figures_get(figures, "dram_peak_pct");
    if (!isnan(share.value))
        phrase_add(&words, " ", "That peak is %.0f%% of what the memory's clock and bus allow.",
                   share.value);
    add_advice(&words, figures, "L2");
    for (enum flow_level level = FLOW_L2; level < FLOW_LEVELS; level++) {
        struct reading gb_s = figures_get(figures, "%s_one_sm_gb_s", flow_level_name(level));
        if (!isnan(gb_s.value))
            phrase_add(&alone, " and ", "%s GB/s from %s", reading_number(gb_s).text,
                       flow_level_name(level));
    }
    if (*alone.text)
        phrase_add(&words, " ", "One SM alone gets %s.", alone.text);
    return words;
}

extern const struct command command_bandwidth;

const struct experiment experiment_bandwidth = {
    .name = "bandwidth",
    .title = "Bytes in flight",
    .command = &command_bandwidth,
    .is_optional = true,
    .compared_kind = "bandwidth",
    .has_rows_without_time = true,
    .reduce = reduce,
    .say = say,
    .headline = headline,
};
