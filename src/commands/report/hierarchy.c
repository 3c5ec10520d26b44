/* The top of a report: what was measured, and every level of every memory in one table. */
#include "output/levels_summary/levels_summary.h"
#include "report.h"

static void put_levels(struct table *table, const struct read_curve *read)
{
    for (size_t i = 0; i < read->levels.count && table_add_row(table); i++) {
        table_put_text(table, COL(memory), read->curve.memory);
        levels_summary_put_level(table, &read->levels.level[i], 1);
    }
}

static bool put_sweep(struct table *table, const struct table *rows)
{
    struct curves curves = {0};
    bool found = curves_from_rows(rows, &curves);
    for (size_t setup = 0; found && setup < curves.setup_count; setup++)
        put_levels(table, curves_richest(&curves, setup));
    curves_free(&curves);
    return found;
}

bool report_add_hierarchy(struct page *page)
{
    const struct table *rows = &page->section[1].result.rows;
    struct result *top = &page->section[0].result;
    result_free(top);
    if (rows->row_count == 0)
        return true;
    const char *device = table_text(rows, 0, COL(device));
    snprintf(page->title, sizeof page->title, "Memory latency of %s", device);
    result_say(top, "Measured on %s (%s, host %s) at %s with l2chase %s.", device,
               table_text(rows, 0, COL(uuid)), table_text(rows, 0, COL(host)),
               table_text(rows, 0, COL(time)), table_text(rows, 0, COL(version)));
    struct table *table = result_finding(
        top, "levels",
        "memory,level,latency_cycles,latency_ns,fits_bytes,halfway_bytes,reported_bytes");
    for (size_t i = 1; table && i < page->count; i++)
        if (page->section[i].has_rows && !put_sweep(table, &page->section[i].result.rows))
            return false;
    result_say(top, "Latency is the time of one dependent load. A set up to \"fits\" stays on its "
                    "level; at \"halfway\" its latency is half-way to the next. \"Reported\" is "
                    "the capacity that the driver or the system states.");
    return error_status() == STATUS_OK;
}
