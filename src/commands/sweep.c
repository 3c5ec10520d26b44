#include "app/command.h"
#include "app/select_device.h"
#include "app/sweep_rows.h"
#include "base/host.h"
#include "base/units.h"
#include "device/memory_kinds.h"
#include "output/plot/plot.h"

#include <stdlib.h>

static bool measure_size(const struct device_run *run, struct series *series, uint64_t bytes)
{
    double start_ns = host_now_ns();
    if (!placed_chain_resize(&series->placed, bytes))
        return false;
    for (size_t mode = 0; mode < series->mode_count; mode++) {
        struct point_spec spec = series_spec(run, series, mode);
        struct point point;
        if (!point_measure(&series->placed, &spec, &point))
            return false;
        struct table *rows = rows_add(run);
        table_put_bytes(rows, "ws_bytes", (double)placed_chain_span_bytes(&series->placed));
        table_put_text(rows, "mode", mode_infos[spec.mode].name);
        rows_put_point(run, &point);
        series_put_settings(run, series, &spec, &point);
        double end_ns = host_now_ns();
        table_put_real(rows, "elapsed_ms", (end_ns - start_ns) / 1e6, 3);
        start_ns = end_ns;
        if (!rows_end(run))
            return false;
    }
    return true;
}

static bool measure_grid(const struct device_run *run, struct series *series)
{
    for (size_t i = 0; i < series->sizes.count; i++) {
        result_progress(run->result, units_size((double)series->sizes.bytes[i]).text, i,
                        series->sizes.count);
        if (!measure_size(run, series, series->sizes.bytes[i]))
            return false;
    }
    return true;
}

/* The curves of the rows from `first_row` on. They point into `rows`; free both. */
static bool read_back(const struct result *result, size_t first_row, struct table *rows,
                      struct curves *curves)
{
    for (size_t row = first_row; row < result->rows.row_count && table_add_row(rows); row++)
        table_put_row(rows, &result->rows, row);
    return error_none() && curves_from_rows(rows, curves);
}

static bool refine_edges(const struct device_run *run, struct series *series, size_t first_row)
{
    struct table rows = {0};
    struct curves curves = {0};
    bool ok = read_back(run->result, first_row, &rows, &curves);
    series->sizes.count = 0;
    for (size_t i = 0; ok && i < curves.count; i++)
        ok = size_list_add_edges(&series->sizes, &curves.curve[i].curve, &curves.curve[i].levels,
                                 series->stride_bytes);
    curves_free(&curves);
    table_free(&rows);
    return ok && measure_grid(run, series);
}

static bool summarise(const struct device_run *run, const struct series *series, size_t first_row)
{
    struct table rows = {0};
    struct curves curves = {0};
    bool ok = read_back(run->result, first_row, &rows, &curves);
    bool has_curve = ok && curves.count > 0 && curves.curve[0].curve.count >= 8;
    ok = ok && (!has_curve || text_chart_add(run->result, &curves, 0)) &&
         levels_summary_add(run->result, &rows, &curves);
    const char *hop = memory_infos[series->memory.kind].hop;
    if (ok && hop)
        result_say(run->result, "A hop in %s memory %s.", memory_name(series->memory).text, hop);
    curves_free(&curves);
    table_free(&rows);
    return ok;
}

static bool sweep_device(const struct device_run *run)
{
    struct series_list list;
    bool ok = series_open(run, (struct series_defaults){0}, &list);
    if (ok)
        rows_introduce(run);
    for (struct series *series = list.series; ok && series < list.series + list.count; series++) {
        size_t first_row = run->result->rows.row_count;
        if (list.count > 1)
            result_heading(run->result, "%s memory", memory_name(series->memory).text);
        ok = measure_grid(run, series);
        /* Twice, since the first added sizes may bring out a narrow level. */
        for (int pass = 0; ok && pass < 2 && !cli_given(run->args, &option_ws); pass++)
            ok = refine_edges(run, series, first_row);
        ok = ok && summarise(run, series, first_row);
    }
    series_close(&list);
    return ok;
}

static bool run_sweep(const struct cli_args *args, struct result *result)
{
    result->prefers_summary = !cli_given(args, &option_ws);
    result->shown = targets_are_cpu(args) ? "ws_bytes,mode,latency_ns,ci95_pct,status"
                    : cli_given(args, &option_memory)
                        ? "ws_bytes,memory,mode,latency_cycles,latency_ns,ci95_pct,status"
                        : "ws_bytes,mode,latency_cycles,latency_ns,ci95_pct,status";
    return series_check(args) && targets_measure(args, result, sweep_device);
}

static const struct cli_option *const options[] = {
    SERIES_OPTIONS, &option_memory, &option_precision, &option_exact, DEVICE_OPTIONS, NULL};

const struct command command_sweep = {
    .name = "sweep",
    .summary = "measure latency against working-set size (the default)",
    .details = "One thread chases a random cycle of pointers of each size. Without --ws the sizes "
               "run from 1K to well past the last cache, with more at each level's edge. Without "
               "--mode it sets ca against cg. It ends with each level's latency and capacity.",
    .examples = "l2chase --ws 4M --mode cg\n"
                "l2chase --ws 4K:256M --mode ca,cg -o h100.csv --plot h100.svg\n"
                "l2chase --ws 8M --mode cg --evict 256M --persist\n"
                "l2chase --memory shared,constant,host",
    .options = options,
    .run = run_sweep,
};
