#include "app/select_device.h"
#include "app/sweep_rows.h"
#include "base/units.h"
#include "commands/traffic_option.h"
#include "experiments/under_traffic/latency.h"

#include <math.h>

#define KNEE_COLUMNS "level,traffic,idle_cycles,knee_gb_s,knee_cycles,peak_gb_s,peak_cycles"

struct traffic_kinds {
    int list[CLI_MAX_CHOICES];
    size_t count;
};

struct load {
    const struct device_run *run;
    struct sweep_plan *plan;
    struct point_spec spec;
    enum traffic_kind kind;
    struct loaded_curve curve;
    double copy_gb_s;
    struct table *knees;
};

static void put_key(const struct load *load, struct table *table)
{
    const struct placed_chain *placed = &load->plan->placed;
    table_add_row(table);
    table_put_text(table, COL(traffic), option_traffic.choice(load->kind));
    table_put_text(table, COL(level), loaded_is_in_l2(placed) ? "L2" : "DRAM");
    table_put(table, COL(ws_bytes), (double)placed_chain_span_bytes(placed));
}

static bool add_rows(const struct load *load)
{
    struct table *rows = &load->run->result->rows;
    for (size_t i = 0; i < LOADED_POINTS; i++) {
        const struct point *point = &load->curve.points[i];
        put_key(load, rows);
        table_put(rows, COL(bandwidth_gb_s), point->traffic_gb_s);
        rows_put_point(load->run, point);
        table_put(rows, COL(knee), i == load->curve.knee);
        table_put(rows, COL(copy_gb_s), load->copy_gb_s);
        table_put(rows, COL(traffic_bytes), (double)loaded_region(&load->plan->placed).bytes);
        table_put_text(rows, COL(mode), mode_infos[load->spec.mode].name);
        sweep_rows_put_settings(load->run, load->plan, &load->spec, point);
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
        table_put(table, gb_s, known ? point->traffic_gb_s : NAN);
    table_put(table, cycles, known ? point->latency_cycles : NAN);
}

static void add_knee(const struct load *load)
{
    const struct point *points = load->curve.points;
    put_key(load, load->knees);
    put_stage(load->knees, NULL, COL(idle_cycles), &points[0]);
    put_stage(load->knees, COL(knee_gb_s), COL(knee_cycles),
              load->curve.knee < LOADED_POINTS ? &points[load->curve.knee] : NULL);
    put_stage(load->knees, COL(peak_gb_s), COL(peak_cycles), &points[LOADED_POINTS - 1]);
    rows_end_finding(load->run, load->knees);
}

static bool measure_plan(struct load *load)
{
    struct result *result = load->run->result;
    struct sweep_plan *plan = load->plan;
    static const struct traffic_kinds all = {{TRAFFIC_READ, TRAFFIC_WRITE, TRAFFIC_COPY}, 3};
    const struct settings *settings = load->run->settings;
    const struct traffic_kinds *kinds = settings->own ? settings->own : &all;
    size_t kind_count = kinds->count;
    rows_introduce(load->run);
    load->knees = result_finding(
        result, "knees", settings->sweeps->sizes.count ? "ws_bytes," KNEE_COLUMNS : KNEE_COLUMNS);
    load->copy_gb_s = loaded_copy_gb_s(load->run->context);
    for (size_t i = 0; i < plan->config.sizes.count * kind_count; i++) {
        load->kind = (enum traffic_kind)kinds->list[i % kind_count];
        result_progress(result, option_traffic.choice(load->kind), i,
                        plan->config.sizes.count * kind_count);
        if (!placed_chain_resize(&plan->placed, plan->config.sizes.bytes[i / kind_count]))
            return false;
        load->spec = sweep_plan_spec(plan, 0);
        if (!loaded_measure(&plan->placed, load->spec, load->kind, &load->curve) || !add_rows(load))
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

static bool one_size_in_each(struct sweep_config *config, const struct device_info *info)
{
    uint64_t l2_bytes = info->cache_bytes[1];
    uint64_t sizes[] = {pow2_floor(l2_bytes / 8), 2 * pow2_floor(4 * l2_bytes)};
    return sweep_config_add_sizes(config, sizes, COUNT_OF(sizes));
}

/* A chain must stay in L2, or in DRAM, at every pace. One of a size in between would start in L2
 * and be pushed out as the traffic rises. */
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

static bool measure_loads(const struct device_run *run, struct sweep_plan *plan)
{
    return check_sizes(run->context, &plan->config.sizes) &&
           measure_plan(&(struct load){run, .plan = plan});
}

static bool measure(const struct device_run *run)
{
    static const enum mode mode = MODE_cg;
    return sweep_rows_measure(run, (struct sweep_defaults){&mode, one_size_in_each}, measure_loads);
}

static bool run_load(const struct cli_args *args, struct result *result)
{
    struct traffic_kinds kinds;
    kinds.count = cli_choices(args, &option_traffic, kinds.list);
    return measure_as_asked(command_find(result->kind), args, &kinds, result);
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
    .shown = "ws_bytes,level,traffic,bandwidth_gb_s,latency_cycles,ci95_pct,status,knee",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {.script = "load.gp"},
    .run = run_load,
    .measure = measure,
    .needs = GPU_ABILITIES,
};
