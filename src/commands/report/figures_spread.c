/* How latency varies: from load to load, from SM to SM, and with the traffic of other SMs. */
#include "figures.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

/* The lowest bin of this size at which the count of loads reaches `rank`. */
static double bin_at(const struct table *rows, double ws_bytes, double rank)
{
    int size = table_find(rows, COL(ws_bytes)), cycles = table_find(rows, COL(latency_cycles));
    int count = table_find(rows, COL(count));
    double lowest = NAN;
    for (size_t bin = 0; bin < rows->row_count; bin++) {
        double top = table_number_at(rows, bin, cycles), loads = 0;
        if (table_number_at(rows, bin, size) != ws_bytes || top >= lowest)
            continue;
        for (size_t row = 0; row < rows->row_count; row++)
            if (table_number_at(rows, row, size) == ws_bytes &&
                table_number_at(rows, row, cycles) <= top)
                loads += table_number_at(rows, row, count);
        lowest = loads >= rank ? top : lowest;
    }
    return lowest;
}

/* The largest size is the one that `hist` takes for DRAM. */
void figures_of_hist(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    double ws_bytes = 0, loads = 0;
    enum trust trust = TRUST_OK;
    for (size_t row = 0; row < rows->row_count; row++)
        ws_bytes = fmax(ws_bytes, table_number(rows, row, COL(ws_bytes)));
    for (size_t row = 0; row < rows->row_count; row++)
        if (table_number(rows, row, COL(ws_bytes)) == ws_bytes) {
            loads += table_number(rows, row, COL(count));
            trust = trust_worse(trust, row_trust(rows, row));
        }
    if (!(ws_bytes >= 2 * table_number(rows, 0, COL(l2_bytes))))
        return;
    static const int percents[] = {50, 99};
    double half_bin = table_number(rows, 0, COL(bin_cycles)) / 2;
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        /* The count of loads below a percentile is binomial. */
        double share = percents[i] / 100.0, rank = share * loads;
        double margin = 1.96 * sqrt(rank * (1 - share));
        figure_add(headlines, section, phrase_of("dram_p%d_cycles", percents[i]),
                   phrase_of("%d%% of single loads from %s take at most this long", percents[i],
                             units_size(ws_bytes).text),
                   (struct reading){bin_at(rows, ws_bytes, rank),
                                    bin_at(rows, ws_bytes, rank - margin) - half_bin,
                                    bin_at(rows, ws_bytes, rank + margin) + half_bin, INTERVAL_CI95,
                                    trust});
    }
}

static void add_partitions(struct headlines *headlines, const struct page_section *section,
                           enum trust trust)
{
    enum { MOST_PARTITIONS = 16 };
    const struct table *rows = &section->result.rows;
    size_t sms[MOST_PARTITIONS] = {0}, count = 0;
    for (size_t row = 0; row < rows->row_count; row++) {
        double partition = table_number(rows, row, COL(partition));
        if (partition >= 0 && partition < MOST_PARTITIONS)
            count += sms[(size_t)partition]++ == 0;
        else
            trust = trust_worse(trust, TRUST_INCONCLUSIVE);
    }
    figure_add(headlines, section, phrase_of("l2_partition_count"), phrase_of("Partitions of L2"),
               reading_exact((double)count, trust));
    for (size_t i = 0; i < MOST_PARTITIONS && trust == TRUST_OK; i++)
        if (sms[i] > 0)
            figure_add(headlines, section, phrase_of("l2_partition_%zu_sm_count", i),
                       phrase_of("SMs that are attached to partition %zu of L2", i),
                       reading_exact((double)sms[i], trust));
}

void figures_of_map(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    double *cycles = alloc_array(rows->row_count, sizeof *cycles);
    struct reading fastest = reading_of(NAN, TRUST_OK), slowest = fastest;
    size_t count = 0;
    for (size_t row = 0; cycles && row < rows->row_count; row++) {
        struct reading sm = row_reading(rows, row, COL(latency_cycles));
        if (sm.trust == TRUST_DISTURBED || isnan(sm.value))
            continue;
        cycles[count++] = sm.value;
        fastest = sm.value >= fastest.value ? fastest : sm;
        slowest = sm.value <= slowest.value ? slowest : sm;
    }
    /* Any SM that is missing may be the fastest or the slowest. */
    if (count < rows->row_count)
        fastest.trust = slowest.trust = TRUST_DISTURBED;
    enum trust trust =
        is_too_disturbed(rows->row_count - count, rows->row_count) ? TRUST_DISTURBED : TRUST_OK;
    struct reading median = {stats_median(cycles, count), fastest.value, slowest.value,
                             INTERVAL_RANGE, trust};
    free(cycles);
    figure_add(headlines, section, phrase_of("l2_fastest_sm_cycles"),
               phrase_of("Latency of L2 from the fastest SM"), fastest);
    figure_add(headlines, section, phrase_of("l2_median_sm_cycles"),
               phrase_of("Latency of L2 from the median SM"), median);
    figure_add(headlines, section, phrase_of("l2_slowest_sm_cycles"),
               phrase_of("Latency of L2 from the slowest SM"), slowest);
    add_partitions(headlines, section, count < rows->row_count ? TRUST_DISTURBED : TRUST_OK);
}

/* One kind of traffic to one level. A disturbed row may be the one with the most bandwidth. */
static void add_peak(struct headlines *headlines, const struct page_section *section, size_t first)
{
    const struct table *rows = &section->result.rows;
    size_t peak = first;
    enum trust trust = TRUST_OK;
    for (size_t row = 0; row < rows->row_count; row++) {
        if (!rows_agree(rows, row, first, COL(level)) ||
            !rows_agree(rows, row, first, COL(traffic)))
            continue;
        if (row_trust(rows, row) == TRUST_DISTURBED)
            trust = TRUST_DISTURBED;
        if (table_number(rows, row, COL(bandwidth_gb_s)) >
            table_number(rows, peak, COL(bandwidth_gb_s)))
            peak = row;
    }
    const char *level = table_text(rows, first, COL(level));
    const char *traffic = table_text(rows, first, COL(traffic));
    double gb_s = table_number(rows, peak, COL(bandwidth_gb_s));
    if (!(gb_s > 0))
        trust = trust_worse(trust, TRUST_INCONCLUSIVE);
    struct reading latency = row_reading(rows, peak, COL(latency_cycles));
    latency.trust = trust_worse(latency.trust, trust);
    figure_add(
        headlines, section, phrase_of("%s_%s_gb_s", level, traffic),
        phrase_of("Bandwidth of %s while the other SMs %s as fast as they can", level, traffic),
        reading_of(gb_s, trust));
    figure_add(
        headlines, section, phrase_of("%s_%s_latency_cycles", level, traffic),
        phrase_of("Latency of %s while the other SMs %s as fast as they can", level, traffic),
        latency);
}

void figures_of_load(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    for (size_t row = 0; row < rows->row_count; row++)
        if (row == 0 || !rows_agree(rows, row, row - 1, COL(level)) ||
            !rows_agree(rows, row, row - 1, COL(traffic)))
            add_peak(headlines, section, row);
}
