/* The figures that size a kernel's pipeline: hops, homes of lines, bytes in flight and hand-offs.
 */
#include "figures.h"

#include "base/units.h"
#include "commands/bandwidth/summary.h"
#include "commands/handoff/summary.h"
#include "commands/homes_summary.h"
#include "commands/traffic_option.h"
#include "device/memory_kinds.h"

#include <string.h>

static enum trust trust_of(enum point_status status)
{
    return status == POINT_DISTURBED ? TRUST_DISTURBED
           : status == POINT_OK      ? TRUST_OK
                                     : TRUST_NOISY;
}

void figures_of_hops(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *mode = table_text(rows, row, COL(mode));
        const char *level =
            table_number(rows, row, COL(ws_bytes)) < table_number(rows, row, COL(l2_bytes))
                ? "L2"
                : "DRAM";
        figure_add(headlines, section, phrase_of("%s_%s_hop_cycles", level, mode),
                   phrase_of("A dependent hop in mode %s from %s", mode, level),
                   row_reading(rows, row, COL(latency_cycles)));
    }
}

void figures_of_addresses(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    struct homes_summary homes = homes_summary_of(rows, NULL, rows->row_count);
    enum trust trust = homes.is_disturbed ? TRUST_DISTURBED : TRUST_OK;
    figure_add(headlines, section, phrase_of("home_near_cycles"),
               phrase_of("An atomic on a line whose home is the SM's own partition of L2"),
               reading_within(homes.near.cycles, homes.near.ci95_cycles, trust));
    if (strcmp(table_text(rows, 0, COL(verdict)), "one partition") == 0)
        return;
    figure_add(headlines, section, phrase_of("home_far_cycles"),
               phrase_of("An atomic on a line whose home is the other partition"),
               reading_within(homes.far.cycles, homes.far.ci95_cycles, trust));
    figure_add(headlines, section, phrase_of("home_grain_bytes"),
               phrase_of("The aligned blocks whose lines share their home"),
               reading_exact(table_number(rows, 0, COL(grain_bytes)), trust));
    figure_add(headlines, section, phrase_of("home_predicted_pct"),
               phrase_of("Unseen lines whose home the best parity of address bits predicts"),
               reading_exact(table_number(rows, 0, COL(predicted_pct)), trust));
    const char *mask = table_text(rows, 0, COL(address_mask));
    headlines->home_mask = *mask && !homes.is_disturbed ? mask : NULL;
}

static void add_flow(struct headlines *headlines, const struct page_section *section,
                     struct phrase key, struct phrase meaning, struct flow_figure figure)
{
    enum interval_kind interval = strstr(key.text, "_bytes") ? INTERVAL_RESOLUTION : INTERVAL_CI95;
    if (figure.has_rows)
        figure_add(headlines, section, key, meaning,
                   (struct reading){figure.value, figure.low, figure.high, interval,
                                    trust_of(figure.status)});
}

static void add_level(struct headlines *headlines, const struct page_section *section,
                      const char *level, const struct level_figures *figures)
{
    for (size_t i = 0; i < FLOW_TRAFFICS; i++)
        add_flow(headlines, section, phrase_of("%s_%s_pass_gb_s", level, option_traffic.choice(i)),
                 phrase_of("Bandwidth of %s while all SMs %s %s again and again", level,
                           option_traffic.choice(i), units_size(figures->ws_bytes).text),
                 figures->passes_gb_s[i]);
    add_flow(headlines, section, phrase_of("%s_peak_gb_s", level),
             phrase_of("The most that chains on all SMs read from %s", level), figures->peak_gb_s);
    add_flow(headlines, section, phrase_of("%s_one_sm_gb_s", level),
             phrase_of("The most that one SM alone reads from %s", level), figures->one_sm_gb_s);
    add_flow(
        headlines, section, phrase_of("%s_in_flight_bytes", level),
        phrase_of("What to keep in flight per SM for %d%% of the peak from %s", ENOUGH_PCT, level),
        figures->enough_bytes);
    for (size_t i = 0; i < FLOW_MODES; i++)
        add_flow(headlines, section, phrase_of("%s_%s_in_flight_bytes", level, flow_mode_name(i)),
                 phrase_of("What to keep in flight per SM for %d%% of the peak from %s, with %s",
                           ENOUGH_PCT, level, flow_mode_words(i)),
                 figures->modes[i].enough_bytes);
}

void figures_of_bandwidth(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    struct flow_summary summary = flow_summary_of(rows, NULL, rows->row_count);
    for (enum flow_level level = 0; level < FLOW_LEVELS; level++)
        add_level(headlines, section, flow_level_name(level), &summary.levels[level]);
    struct flow_figure peak = summary.levels[FLOW_DRAM].peak_gb_s;
    double scale = 100 / summary.rated_gb_s;
    figure_add(headlines, section, phrase_of("dram_rated_gb_s"),
               phrase_of("What the memory's clock and bus allow, as the driver states them"),
               reading_exact(summary.rated_gb_s, TRUST_OK));
    add_flow(headlines, section, phrase_of("dram_peak_pct"),
             phrase_of("DRAM's peak as a share of what its clock and bus allow"),
             (struct flow_figure){scale * peak.value, scale * peak.low, scale * peak.high,
                                  peak.status, peak.has_rows});
}

static void add_handoffs(struct headlines *headlines, const struct page_section *section,
                         const struct handoff_summary *summary, bool in_clusters)
{
    const char *name = in_clusters ? "cluster_handoff" : "handoff";
    enum trust trust = trust_of(summary->status);
    /* Without two groups, the pairs within one are all of them. */
    const struct pair_spread *between = &summary->pairs[PAIRS_BETWEEN];
    const struct pair_spread *within = &summary->pairs[between->count ? PAIRS_WITHIN : PAIRS_ALL];
    figure_add(
        headlines, section, phrase_of("%s_cycles", name),
        phrase_of("One way from SM to SM, %s", in_clusters ? "through a cluster's shared memory"
                                               : between->count ? "within a group"
                                                                : "through global memory"),
        (struct reading){within->median, within->least, within->most, INTERVAL_RANGE, trust});
    if (between->count)
        figure_add(headlines, section, phrase_of("%s_between_groups_cycles", name),
                   phrase_of("One way from SM to SM, between two groups"),
                   (struct reading){between->median, between->least, between->most, INTERVAL_RANGE,
                                    trust});
    figure_add(
        headlines, section, phrase_of("%s_group_count", name),
        phrase_of("Groups of SMs that %s", in_clusters ? "can share a cluster" : "hand off fast"),
        reading_exact(summary->group_count ? (double)summary->group_count : NAN, trust));
}

void figures_of_handoff(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    for (size_t first = 0, end = 0; first < rows->row_count; first = end) {
        while (end < rows->row_count && handoff_rows_agree(rows, first, end))
            end++;
        struct handoff_summary summary =
            handoff_summary_of(rows, NULL, first, end - first, COL(latency_cycles));
        add_handoffs(
            headlines, section, &summary,
            !strcmp(table_text(rows, first, COL(memory)), memory_infos[MEMORY_CLUSTER].name));
    }
}
