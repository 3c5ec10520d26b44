#include "app/command.h"
#include "app/select_device.h"
#include "app/sweep_rows.h"
#include "base/units.h"
#include "experiments/under_traffic/latency.h"

#include <math.h>

static const char *traffic_choice(size_t index)
{
    static const char *const names[] = {
        [TRAFFIC_READ] = "read", [TRAFFIC_WRITE] = "write", [TRAFFIC_COPY] = "copy"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const struct cli_option option_traffic = {"traffic",
                                                 0,
                                                 CLI_CHOICES,
                                                 "KINDS",
                                                 "what the other SMs do",
                                                 "read,write,copy",
                                                 .choice = traffic_choice};

#define KNEE_COLUMNS "level,traffic,idle_cycles,knee_gb_s,knee_cycles,peak_gb_s,peak_cycles"

struct load {
    const struct device_run *run;
    struct series *series;
    struct point_spec spec;
    enum traffic_kind kind;
    struct loaded_curve curve;
    double copy_gb_s;
    struct table *knees;
};

static void put_key(const struct load *load, struct table *table)
{
    const struct placed_chain *placed = &load->series->placed;
    table_add_row(table);
    table_put_text(table, "traffic", traffic_choice(load->kind));
    table_put_text(table, "level", loaded_is_in_l2(placed) ? "L2" : "DRAM");
    table_put_bytes(table, "ws_bytes", (double)placed_chain_span_bytes(placed));
}

static bool add_rows(const struct load *load)
{
    struct table *rows = &load->run->result->rows;
    for (size_t i = 0; i < LOADED_POINTS; i++) {
        const struct point *point = &load->curve.points[i];
        put_key(load, rows);
        table_put_real(rows, "bandwidth_gb_s", point->traffic_gb_s, 1);
        rows_put_point(load->run, point);
        table_put_count(rows, "knee", i == load->curve.knee);
        table_put_real(rows, "copy_gb_s", load->copy_gb_s, 1);
        table_put_bytes(rows, "traffic_bytes", (double)loaded_region(&load->series->placed).bytes);
        table_put_text(rows, "mode", mode_infos[load->spec.mode].name);
        series_put_settings(load->run, load->series, &load->spec, point);
        if (!rows_end(load->run))
            return false;
    }
    return true;
}

static void put_stage(struct table *table, const char *gb_s, const char *cycles,
                      const struct point *point)
{
    bool known = point && point->status != POINT_DISTURBED;
    if (gb_s)
        table_put_count(table, gb_s, known ? point->traffic_gb_s : NAN);
    table_put_count(table, cycles, known ? point->latency_cycles : NAN);
}

static void add_knee(const struct load *load)
{
    const struct point *points = load->curve.points;
    put_key(load, load->knees);
    put_stage(load->knees, NULL, "idle_cycles", &points[0]);
    put_stage(load->knees, "knee_gb_s", "knee_cycles",
              load->curve.knee < LOADED_POINTS ? &points[load->curve.knee] : NULL);
    put_stage(load->knees, "peak_gb_s", "peak_cycles", &points[LOADED_POINTS - 1]);
    rows_end_finding(load->run, load->knees);
}

static bool measure_series(struct load *load)
{
    struct result *result = load->run->result;
    struct series *series = load->series;
    int kinds[CLI_MAX_CHOICES];
    size_t kind_count = cli_choices(load->run->args, &option_traffic, kinds);
    rows_introduce(load->run);
    load->knees = result_finding(result, "knees",
                                 cli_given(load->run->args, &option_ws) ? "ws_bytes," KNEE_COLUMNS
                                                                        : KNEE_COLUMNS);
    load->copy_gb_s = loaded_copy_gb_s(load->run->context);
    for (size_t i = 0; i < series->sizes.count * kind_count; i++) {
        load->kind = (enum traffic_kind)kinds[i % kind_count];
        result_progress(result, traffic_choice(load->kind), i, series->sizes.count * kind_count);
        if (!placed_chain_resize(&series->placed, series->sizes.bytes[i / kind_count]))
            return false;
        load->spec = series_spec(load->run, series, 0);
        if (!loaded_measure(&series->placed, load->spec, load->kind, &load->curve) ||
            !add_rows(load))
            return false;
        add_knee(load);
    }
    result_say(result,
               "Beyond the knee, 1%% more bandwidth costs more than 1%% in latency. "
               "Bandwidth counts bytes read and written; the runtime's device-to-device copy "
               "moved %.0f GB/s.",
               load->copy_gb_s);
    return true;
}

static bool one_size_in_each(struct series *series, const struct device_info *info)
{
    uint64_t l2_bytes = info->cache_bytes[1];
    uint64_t sizes[] = {pow2_floor(l2_bytes / 8), 2 * pow2_floor(4 * l2_bytes)};
    return series_add_sizes(series, sizes, COUNT_OF(sizes));
}

/* In between, the traffic would move the chain from one level to the other as it rises. */
static bool check_sizes(const struct measure_context *context, const struct size_list *sizes)
{
    uint64_t l2_bytes = context_l2_bytes(context);
    for (size_t i = 0; i < sizes->count; i++)
        if (sizes->bytes[i] > loaded_l2_limit_bytes(context) && sizes->bytes[i] < 2 * l2_bytes)
            return failure(STATUS_DEVICE,
                           "a chain of %s is neither in L2 nor in DRAM under load; ask "
                           "for at most %s or at least %s",
                           units_size((double)sizes->bytes[i]).text,
                           units_size((double)loaded_l2_limit_bytes(context)).text,
                           units_size(2 * (double)l2_bytes).text);
    return true;
}

static bool load_device(const struct device_run *run)
{
    static const enum mode mode = MODE_cg;
    struct series_list list;
    bool ok = series_open(run, (struct series_defaults){&mode, one_size_in_each}, &list) &&
              check_sizes(run->context, &list.series->sizes) &&
              measure_series(&(struct load){run, .series = list.series});
    series_close(&list);
    return ok;
}

static bool run_load(const struct cli_args *args, struct result *result)
{
    result->prefers_summary = true;
    result->shown = "ws_bytes,level,traffic,bandwidth_gb_s,latency_cycles,ci95_pct,status,knee";
    return targets_need_gpu(args, result) && series_check(args) &&
           targets_measure(args, result, load_device);
}

static const struct cli_option *const options[] = {&option_traffic, &option_ws, &option_precision,
                                                   DEVICE_OPTIONS, NULL};

const struct command command_load = {
    .name = "load",
    .summary = "measure latency against bandwidth while the other SMs work",
    .details = "One SM chases while the others read, write or copy at a pace that rises from idle "
               "to saturation. A chain that fits L2 gets traffic that stays in L2, and a large one "
               "traffic to DRAM; without --ws it measures one of each.",
    .examples = "l2chase load --plot load.svg\nl2chase load --ws 256M --traffic read",
    .options = options,
    .run = run_load,
};
