/* Measures what `check` judges, by the methods of `bandwidth` and `map`. */
#include "check.h"

#include "app/command.h"
#include "commands/experiment.h"
#include "experiments/bandwidth/link_point.h"

enum { LOAD_POINTS = 64, CAUSE_BITS = 8 }; /* the load lasts about a fifth of a second */

/* The driver also reports a slowdown while it changes the clock, so a cause must last to count. */
static bool measure_under_load(struct measure_context *context, struct vitals *vitals)
{
    uint64_t bytes = 2 * pow2_floor(DRAM_CAPACITIES * context_l2_bytes(context) - 1);
    struct flow_bench bench;
    struct flow_point point = {0};
    struct stats gb_s = {0}, mhz = {0};
    size_t seen[CAUSE_BITS] = {0};
    if (!flow_bench_open(&bench, context, bytes, 1))
        return false;
    while (gb_s.count < LOAD_POINTS && point.status != POINT_DISTURBED) {
        if (!flow_point_measure(&bench, flow_pass(TRAFFIC_READ, bytes), &point))
            return false;
        unsigned causes = gpu_throttle(&context->device->info);
        for (unsigned bit = 0; bit < CAUSE_BITS; bit++)
            seen[bit] += causes >> bit & 1;
        stats_add(&gb_s, point.gb_s);
        stats_add(&mhz, point.clock_mhz);
    }
    for (unsigned bit = 0; bit < CAUSE_BITS; bit++)
        vitals->causes |= 2 * seen[bit] > gb_s.count ? 1U << bit : 0;
    if (point.status != POINT_DISTURBED) {
        vitals->figures[CHECK_DRAM] = gb_s.mean;
        vitals->figures[CHECK_CLOCK] = mhz.mean;
    }
    return true;
}

static bool measure_sms(const struct device_run *run, struct vitals *vitals)
{
    extern const struct experiment experiment_map;
    struct settings settings = *run->settings;
    struct result map;
    struct figures figures = {0};
    size_t rows[DEVICE_MAX_SMS];
    settings.own = NULL;
    result_init(&map, experiment_map.name);
    bool ok = experiment_map.command->measure(&(struct device_run){&settings, &map, run->context});
    for (size_t row = 0; row < map.rows.row_count; row++)
        rows[row] = row;
    ok = ok && experiment_reduce(&experiment_map, &map.rows, rows, map.rows.row_count,
                                 SERIES_AS_RECORDED, &figures);
    const struct figure *slowest = figures_find(&figures, health_checks[CHECK_SLOWEST_SM].key);
    if (ok && slowest) {
        vitals->figures[CHECK_SLOWEST_SM] = reading_shown(slowest->reading).value;
        vitals->slowest_sm = slowest->sm;
        vitals->median_cycles = figures_get(&figures, "l2_median_sm_cycles").value;
        vitals->light_mhz = table_number(&map.rows, map.rows.row_count - 1, COL(clock_mhz));
    }
    figures_free(&figures);
    result_free(&map);
    return ok;
}

static bool measure_copies(struct measure_context *context, struct vitals *vitals)
{
    const struct memory host = {.kind = MEMORY_HOST};
    uint64_t bytes = min_u64(64 * MIB, link_default_bytes(context->device, host));
    struct link_bench bench;
    struct flow_point point;
    bool ok = link_bench_open(&bench, context, host, bytes, 1);
    for (enum link_traffic way = LINK_TO_GPU; ok && way <= LINK_FROM_GPU; way++) {
        ok = link_point_measure(&bench, way, bytes, &point);
        vitals->figures[CHECK_TO_GPU + way] = point.status == POINT_DISTURBED ? NAN : point.gb_s;
    }
    return ok;
}

/* A busy GPU is left alone at once. The copies come last, so that the link is awake when the driver
 * is asked about it. */
bool vitals_measure(const struct device_run *run, struct vitals *vitals)
{
    *vitals = (struct vitals){{NAN, NAN, NAN, NAN, NAN}, NAN, NAN, .light_mhz = NAN};
    bool ok = measure_under_load(run->context, vitals) &&
              (isnan(vitals->figures[CHECK_DRAM]) ||
               (measure_sms(run, vitals) && measure_copies(run->context, vitals)));
    vitals->state = gpu_state_read(&run->context->device->info);
    return ok;
}
