/* The figures of `hist`: the percentiles of single loads from DRAM. */
#include "commands/experiment.h"

#include "base/units.h"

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
static void reduce(const struct series *run, struct figures *figures)
{
    const struct table *rows = run->table;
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
        struct reading cycles = {
            bin_at(rows, ws_bytes, rank), bin_at(rows, ws_bytes, rank - margin) - half_bin,
            bin_at(rows, ws_bytes, rank + margin) + half_bin, INTERVAL_CI95, trust};
        figures_add(figures, (struct figure){
                                 QUANTITY_CYCLES, cycles,
                                 .key = figures_text(figures, "dram_p%d_cycles", percents[i]),
                                 .meaning = figures_text(
                                     figures, "%d%% of single loads from %s take at most this long",
                                     percents[i], units_size(ws_bytes).text)});
    }
}

extern const struct command command_hist;

const struct experiment experiment_hist = {
    .name = "hist",
    .title = "Single loads",
    .method = "Loads timed one by one, which shows the hits and misses behind each mean.",
    .command = &command_hist,
    .reduce = reduce,
};
