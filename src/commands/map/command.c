#include "app/command.h"
#include "app/select_device.h"
#include "app/sweep_rows.h"
#include "base/stats.h"
#include "base/units.h"
#include "commands/addresses/addresses.h"
#include "experiments/l2_partitions.h"
#include "spread.h"

#include <math.h>

static const struct cli_option option_addresses = {
    "addresses", 0, CLI_FLAG,
    .help = "find each line's home partition, and the address bits that decide it"};

struct map {
    const struct device_run *run;
    int partitions[DEVICE_MAX_SMS];
    int partition_count;
    size_t rows[DEVICE_MAX_SMS]; /* of the latest size and mode */
    struct table *spread;
};

static bool measure_sms(struct map *map, struct sweep_plan *plan, size_t mode)
{
    const struct device_run *run = map->run;
    const struct device *device = run->context->device;
    struct point_spec spec = sweep_plan_spec(plan, mode);
    for (int i = 0; i < device->info.sm_count; i++) {
        result_progress(run->result, "SM", (size_t)i, (size_t)device->info.sm_count);
        run->context->sm = device->sms[i];
        struct point point;
        if (!point_measure(&plan->placed, &spec, &point))
            return false;
        map->rows[i] = run->result->rows.row_count;
        struct table *rows = rows_add(run);
        table_put(rows, COL(sm), device->sms[i]);
        rows_put_point(run, &point);
        table_put(rows, COL(partition), map->partitions[i] < 0 ? NAN : (double)map->partitions[i]);
        table_put(rows, COL(ws_bytes), (double)placed_chain_span_bytes(&plan->placed));
        table_put_text(rows, COL(mode), mode_infos[spec.mode].name);
        sweep_rows_put_settings(run, plan, &spec, &point);
        if (!sweep_rows_end(run, plan))
            return false;
    }
    return true;
}

static void add_spread(const struct map *map, const struct sweep_plan *plan, size_t mode,
                       int partition)
{
    const struct device *device = map->run->context->device;
    double cycles[DEVICE_MAX_SMS];
    struct series series = {&map->run->result->rows, map->rows, (size_t)device->info.sm_count,
                            .scratch = cycles};
    size_t count = map_spread(&series, QUANTITY_CYCLES, partition);
    if (count == 0)
        return;
    struct phrase name = phrase_of(partition == EVERY_PARTITION ? "all" : "%d", partition);
    double median = stats_median(cycles, count);
    struct table *table = map->spread;
    table_add_row(table);
    table_put(table, COL(ws_bytes), (double)placed_chain_span_bytes(&plan->placed));
    table_put_text(table, COL(mode), mode_infos[plan->config.modes[mode]].name);
    table_put_text(table, COL(partition), name.text);
    table_put(table, COL(sms), (double)count);
    table_put(table, COL(min_cycles), cycles[0]);
    table_put(table, COL(median_cycles), median);
    table_put(table, COL(max_cycles), cycles[count - 1]);
    table_put(table, COL(spread_pct), 100 * (cycles[count - 1] - cycles[0]) / median);
    rows_end_finding(map->run, table);
}

/* Lists the SMs of a partition as ranges: "0-3, 8, 10-11". */
static void say_members(const struct map *map, int partition)
{
    const struct device *device = map->run->context->device;
    char text[8 * DEVICE_MAX_SMS] = "";
    for (int first = 0, last = 0; first < device->info.sm_count; first = ++last) {
        if (map->partitions[first] != partition)
            continue;
        while (last + 1 < device->info.sm_count && map->partitions[last + 1] == partition &&
               device->sms[last + 1] == device->sms[last] + 1)
            last++;
        TEXT_APPEND(text, last > first ? "%s%d-%d" : "%s%d", *text ? ", " : "", device->sms[first],
                    device->sms[last]);
    }
    if (*text && partition >= 0)
        result_say(map->run->result, "Partition %d of L2 serves SMs %s.", partition, text);
    else if (*text)
        result_say(map->run->result, "The partition is inconclusive for SMs %s.", text);
}

static bool measure_plan(struct map *map, struct sweep_plan *plan)
{
    const struct device_info *info = &map->run->context->device->info;
    for (int i = 0; i < info->sm_count; i++)
        if (map->partitions[i] >= map->partition_count)
            map->partition_count = map->partitions[i] + 1;
    rows_introduce(map->run);
    map->spread = result_finding(
        map->run->result, "spread",
        "ws_bytes,mode,partition,sms,min_cycles,median_cycles,max_cycles,spread_pct");
    for (size_t i = 0; i < plan->config.sizes.count; i++)
        for (size_t mode = 0; mode < plan->config.mode_count; mode++) {
            if (!placed_chain_resize(&plan->placed, plan->config.sizes.bytes[i]) ||
                !measure_sms(map, plan, mode))
                return false;
            for (int partition = EVERY_PARTITION; partition < map->partition_count; partition++)
                add_spread(map, plan, mode, partition);
        }
    for (int partition = -1; partition < map->partition_count; partition++)
        say_members(map, partition);
    sweep_rows_say_hops(map->run, plan);
    return true;
}

static bool size_in_l2(struct sweep_config *config, const struct device_info *info)
{
    uint64_t bytes = pow2_floor(info->cache_bytes[1] / 8);
    return sweep_config_add_sizes(config, &bytes, 1);
}

static bool measure_map(const struct device_run *run, struct sweep_plan *plan)
{
    struct map map = {.run = run};
    return partition_find(run->context, map.partitions) && measure_plan(&map, plan);
}

static bool measure(const struct device_run *run)
{
    static const enum mode mode = MODE_cg;
    const bool *of_addresses = run->settings->own;
    if (of_addresses && *of_addresses)
        return map_addresses_measure(run);
    return sweep_rows_measure(run, (struct sweep_defaults){&mode, size_in_l2}, measure_map);
}

static bool run_map(const struct cli_args *args, struct result *result)
{
    static const struct cli_option *const of_chain[] = {SWEEP_OPTIONS, &option_precision, NULL};
    const bool of_addresses = cli_given(args, &option_addresses);
    const struct cli_option *given = options_first_given(args, of_chain);
    if (of_addresses && given)
        return failure(STATUS_USAGE,
                       "--%s does not apply to --addresses, which times an atomic on every line of "
                       "its own pages; leave one of them out",
                       given->name);
    return measure_as_asked(command_find(result->kind), args, &of_addresses, result);
}

static const struct cli_option *const options[] = {
    &option_addresses, SWEEP_OPTIONS, &option_precision, &option_device, &option_seed, NULL};

const struct command command_map = {
    .name = "map",
    .summary = "measure from every SM, and find which share a partition of L2",
    .details = "Chases the same chain from each SM in turn. Without --ws the chain fits L2, and "
               "without --mode it is loaded with cg. Two SMs share a partition if the lines that "
               "one has loaded are near for the other. With --addresses it instead times an atomic "
               "on every line of some pages from both partitions. That gives each line's home, the "
               "near and the far latency, and the address bits that decide the home within a page; "
               "only --device and --seed then apply.",
    .examples = "l2chase map --plot map.svg\nl2chase map --addresses --plot homes.svg",
    .options = options,
    .shown = "sm,latency_cycles,latency_ns,ci95_pct,status,partition",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {"map.gp", .runs = RUNS_BY_MODE},
    .other_rows = {MAP_ADDRESSES_KIND, {.script = "map_addresses.gp"}},
    .run = run_map,
    .measure = measure,
    .needs = GPU_ABILITIES,
};
