#include "homes_summary.h"

#include "row_status.h"

#include <math.h>

/* The mean over the lines. Its interval is that of the runs of lines, which scatter with the slices
 * of L2 that they lie in. */
static struct home_latency latency_of(const struct table *table, const size_t *rows, size_t count,
                                      const char *name)
{
    struct stats runs = {0};
    double sum = 0, lines = 0;
    int latency = table_find(table, name), length = table_find(table, COL(lines));
    int verdict = table_find(table, COL(verdict));
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        double cycles = table_number_at(table, row, latency);
        double own = table_number_at(table, row, length);
        if (!(cycles * own > 0) || !strcmp(table_text_at(table, row, verdict), "inconclusive"))
            continue;
        stats_add(&runs, cycles);
        sum += cycles * own;
        lines += own;
    }
    return (struct home_latency){lines > 0 ? sum / lines : NAN, stats_ci95(&runs)};
}

struct homes_summary homes_summary_of(const struct table *table, const size_t *rows, size_t count)
{
    struct homes_summary summary = {latency_of(table, rows, count, COL(near_cycles)),
                                    latency_of(table, rows, count, COL(far_cycles)), false};
    for (size_t i = 0; i < count; i++)
        summary.is_disturbed |= row_status(table, rows ? rows[i] : i) == POINT_DISTURBED;
    return summary;
}
