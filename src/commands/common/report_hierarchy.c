/* The top of a report: what was measured, and every level of every memory in one table. */
#include "report_steps.h"

static void put_levels(struct table *table, const struct read_curve *read)
{
    for (size_t i = 0; i < read->levels.count && table_add_row(table); i++) {
        const struct level *level = &read->levels.level[i];
        table_put_text(table, "memory", read->curve.memory);
        table_put_text(table, "level", level->name);
        table_put_real(table, "latency_cycles", level->latency_cycles, 1);
        table_put_real(table, "latency_ns", level->latency_ns, 1);
        table_put_bytes(table, "fits_bytes", level->fits_bytes);
        table_put_bytes(table, "halfway_bytes", level->halfway_bytes);
        table_put_bytes(table, "reported_bytes", level->reported_bytes);
    }
}

static bool put_sweep(struct table *table, const struct table *rows)
{
    struct curves curves = {0};
    bool found = curves_from_rows(rows, &curves);
    for (size_t setup = 0; found && setup < curves.setup_count; setup++)
        put_levels(table, figure_richest_curve(&curves, setup));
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
    const char *device = table_text(rows, 0, "device");
    snprintf(page->title, sizeof page->title, "Memory latency of %s", device);
    result_say(top, "Measured on %s (%s, host %s) at %s with l2chase %s.", device,
               table_text(rows, 0, "uuid"), table_text(rows, 0, "host"),
               table_text(rows, 0, "time"), table_text(rows, 0, "version"));
    struct table *table = result_finding(
        top, "levels",
        "memory,level,latency_cycles,latency_ns,fits_bytes,halfway_bytes,reported_bytes");
    for (size_t i = 1; table && i < page->count; i++)
        if (page->section[i].has_rows && !put_sweep(table, &page->section[i].result.rows))
            return false;
    result_say(top, "Latency is the time of one dependent load. A set up to \"fits\" stays on its "
                    "level; at \"halfway\" its latency is half-way to the next. \"Reported\" is "
                    "the capacity that the driver or the system states.");
    return fault_status() == EXIT_DONE;
}
