/* The tables and sentences that end `bandwidth`. */
#include "bandwidth.h"

#include <math.h>

static void add_passes(const struct device_run *run, const struct flow_summary *summary)
{
    static const char *const columns[FLOW_TRAFFICS] = {COL(read_gb_s), COL(write_gb_s),
                                                       COL(copy_gb_s)};
    struct table *table = NULL;
    for (enum flow_level level = 0; level < FLOW_LEVELS; level++) {
        const struct level_figures *figures = &summary->levels[level];
        if (isnan(figures->ws_bytes))
            continue;
        table = table ? table
                      : result_finding(run->result, "passes",
                                       "level,ws_bytes,read_gb_s,write_gb_s,copy_gb_s");
        if (!table || !table_add_row(table))
            return;
        table_put_text(table, COL(level), flow_level_name(level));
        table_put(table, COL(ws_bytes), figures->ws_bytes);
        for (size_t i = 0; i < FLOW_TRAFFICS; i++)
            table_put_real(table, columns[i], figures->passes_gb_s[i].value, 0);
        rows_end_finding(run, table);
    }
    if (table)
        result_say(run->result, "All SMs pass over one set again and again. A copy counts the "
                                "bytes that it reads and those that it writes.");
}

static void add_pipelines(const struct device_run *run, const struct flow_summary *summary)
{
    struct table *table = result_finding(
        run->result, "pipelines", "level,mode,in_flight_bytes,peak_gb_s,rated_pct,one_sm_gb_s");
    for (enum flow_level level = 0; table && level < FLOW_LEVELS; level++)
        for (size_t i = 0; i < FLOW_MODES; i++) {
            const struct chain_figures *mode = &summary->levels[level].modes[i];
            if (!mode->peak_gb_s.has_rows || !table_add_row(table))
                continue;
            table_put_text(table, COL(level), flow_level_name(level));
            table_put_text(table, COL(mode), flow_mode_name(i));
            table_put(table, COL(in_flight_bytes), mode->enough_bytes.value);
            table_put(table, COL(peak_gb_s), mode->peak_gb_s.value);
            table_put(table, COL(rated_pct),
                      level == FLOW_DRAM ? 100 * mode->peak_gb_s.value / summary->rated_gb_s : NAN);
            table_put(table, COL(one_sm_gb_s), mode->one_sm_gb_s.value);
            rows_end_finding(run, table);
        }
}

static void say_limits(const struct device_run *run, const struct flow_summary *summary)
{
    const struct device_info *info = &run->context->device->info;
    double peak_gb_s = summary->levels[FLOW_DRAM].peak_gb_s.value;
    struct phrase alone = {""};
    for (enum flow_level level = FLOW_L2; level < FLOW_LEVELS; level++)
        if (!isnan(summary->levels[level].one_sm_gb_s.value))
            phrase_add(&alone, " and ", "%.0f GB/s from %s",
                       summary->levels[level].one_sm_gb_s.value, flow_level_name(level));
    if (*alone.text)
        result_say(run->result, "One SM alone gets up to %s.", alone.text);
    if (!isnan(peak_gb_s + summary->rated_gb_s))
        result_say(run->result,
                   "DRAM's peak is %.0f%% of the %.0f GB/s that a bus of %d bits allows at %.0f "
                   "MHz.",
                   100 * peak_gb_s / summary->rated_gb_s, summary->rated_gb_s,
                   info->memory_bus_bits, info->memory_clock_mhz);
    else if (!isnan(peak_gb_s))
        result_say(run->result, "The driver states no memory clock and bus that would allow DRAM's "
                                "peak, so it is not given as a share of them.");
}

void bandwidth_conclude(const struct device_run *run, size_t row_count)
{
    struct flow_summary summary = flow_summary_of(&run->result->rows, NULL, row_count);
    add_passes(run, &summary);
    if (!summary.levels[FLOW_DRAM].peak_gb_s.has_rows)
        return;
    add_pipelines(run, &summary);
    for (enum flow_level level = FLOW_DRAM; level >= FLOW_L2; level--) {
        struct phrase advice = flow_summary_advice(&summary, level);
        if (*advice.text)
            result_say(run->result, "%s", advice.text);
        else
            result_say(run->result,
                       "The bytes to keep in flight from %s are inconclusive, as rows are "
                       "disturbed.",
                       flow_level_name(level));
    }
    say_limits(run, &summary);
}
