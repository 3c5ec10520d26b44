#include "experiments/sweep.h"

#include "app/command.h"
#include "app/sweep_rows.h"
#include "device/memory_kinds.h"
#include "output/levels_summary/levels_summary.h"

struct listening {
    const struct device_run *run;
    const struct sweep_plan *plan;
};

static bool add_row(void *user, const struct point_spec *spec, const struct point *point,
                    double elapsed_ms)
{
    const struct listening *to = user;
    struct table *rows = rows_add(to->run);
    table_put(rows, COL(ws_bytes), (double)placed_chain_span_bytes(&to->plan->placed));
    table_put_text(rows, COL(mode), mode_infos[spec->mode].name);
    rows_put_point(to->run, point);
    sweep_rows_put_settings(to->run, to->plan, spec, point);
    table_put(rows, COL(elapsed_ms), elapsed_ms);
    return sweep_rows_end(to->run, to->plan);
}

static void show_progress(void *user, uint64_t bytes, size_t done, size_t total)
{
    const struct listening *to = user;
    result_progress(to->run->result, units_size((double)bytes).text, done, total);
}

/* Reads the levels from the finished rows, so that `levels` says the same of the recording. */
static bool summarise(struct result *result, size_t first_row)
{
    struct curves curves;
    bool ok = curves_from_rows_after(&result->rows, first_row, &curves);
    bool has_curve = ok && curves.count > 0 && curves.curve[0].curve.count >= 8;
    ok = ok && (!has_curve || text_chart_add(result, &curves, 0)) &&
         levels_summary_add(result, &result->rows, &curves);
    if (ok && has_curve && curves_richest(&curves, 0)->levels.count == 0)
        result_say(result, "No level: %s.", levels_summary_why_none(curves.curve).text);
    curves_free(&curves);
    return ok;
}

static bool measure_plans(const struct device_run *run, struct sweep_plan *plans)
{
    struct result *result = run->result;
    size_t count = run->settings->sweep_count;
    result->summary_place = plans->has_default_sizes ? SUMMARY_FOR_ROWS : SUMMARY_AFTER_ROWS;
    if (!(run->context->device->info.abilities & CAN_COUNT_CYCLES))
        result->shown = "ws_bytes,mode,latency_ns,ci95_pct,status";
    else if (count > 1 || plans->config.memory.kind != MEMORY_DEVICE)
        result->shown = "ws_bytes,memory,mode,latency_cycles,latency_ns,ci95_pct,status";
    rows_introduce(run);
    for (struct sweep_plan *plan = plans; plan < plans + count; plan++) {
        size_t first_row = result->rows.row_count;
        if (count > 1)
            result_heading(result, "%s memory", memory_name(plan->config.memory).text);
        if (!sweep_run(plan, &(struct sweep_listener){add_row, show_progress,
                                                      &(struct listening){run, plan}}) ||
            !summarise(result, first_row))
            return false;
        sweep_rows_say_hops(run, plan);
    }
    return true;
}

static bool measure(const struct device_run *run)
{
    return sweep_rows_measure(run, (struct sweep_defaults){0}, measure_plans);
}

static const struct cli_option *const options[] = {SWEEP_OPTIONS, &option_memory, &option_precision,
                                                   &option_exact, DEVICE_OPTIONS, NULL};

const struct command command_sweep = {
    .name = "sweep",
    .summary = "measure latency against working-set size (the default)",
    .details =
        "It times a chase of a random cycle of pointers of each size. Without --ws the sizes "
        "run from 1K to well past the last cache, with more at each level's edge. Without "
        "--mode it sets ca against cg. It ends with each level's latency and capacity.",
    .examples = "l2chase --ws 4M --mode cg\n"
                "l2chase --ws 4K:256M --mode ca,cg -o h100.csv --plot h100.svg\n"
                "l2chase --ws 8M --mode cg --evict 256M --persist\n"
                "l2chase --mode cg,cp-async-cg,bulk\n"
                "l2chase --mode bulk --copy 16K\n"
                "l2chase --memory shared,constant,host",
    .options = options,
    .shown = "ws_bytes,mode,latency_cycles,latency_ns,ci95_pct,status",
    .plot = {"sweep.gp", RUNS_BY_SETUP, .marks_levels = true},
    .measure = measure,
};
