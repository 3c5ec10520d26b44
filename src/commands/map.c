#include "app/command.h"
#include "app/select_device.h"
#include "app/sweep_rows.h"
#include "base/stats.h"
#include "base/units.h"
#include "experiments/l2_partitions.h"

#include <math.h>
#include <stdio.h>

enum { EVERY_PARTITION = -1 };

struct map {
    const struct device_run *run;
    int partitions[DEVICE_MAX_SMS];
    int partition_count;
    double cycles[DEVICE_MAX_SMS]; /* NAN where disturbed */
    struct table *spread;
};

static bool measure_sms(struct map *map, struct series *series, size_t mode)
{
    const struct device_run *run = map->run;
    const struct device *device = run->context->device;
    struct point_spec spec = series_spec(run, series, mode);
    for (int i = 0; i < device->info.sm_count; i++) {
        result_progress(run->result, "SM", (size_t)i, (size_t)device->info.sm_count);
        run->context->sm = device->sms[i];
        struct point point;
        if (!point_measure(&series->placed, &spec, &point))
            return false;
        map->cycles[i] = point.status == POINT_DISTURBED ? NAN : point.latency_cycles;
        struct table *rows = rows_add(run);
        table_put_count(rows, "sm", device->sms[i]);
        rows_put_point(run, &point);
        table_put_count(rows, "partition",
                        map->partitions[i] < 0 ? NAN : (double)map->partitions[i]);
        table_put_bytes(rows, "ws_bytes", (double)placed_chain_span_bytes(&series->placed));
        table_put_text(rows, "mode", mode_infos[spec.mode].name);
        series_put_settings(run, series, &spec, &point);
        if (!rows_end(run))
            return false;
    }
    return true;
}

static void add_spread(const struct map *map, const struct series *series, size_t mode,
                       int partition)
{
    const struct device *device = map->run->context->device;
    double cycles[DEVICE_MAX_SMS];
    size_t count = 0;
    for (int i = 0; i < device->info.sm_count; i++)
        if (!isnan(map->cycles[i]) &&
            (partition == EVERY_PARTITION || map->partitions[i] == partition))
            cycles[count++] = map->cycles[i];
    if (count == 0)
        return;
    char name[16] = "all";
    if (partition != EVERY_PARTITION)
        snprintf(name, sizeof name, "%d", partition);
    double median = stats_median(cycles, count);
    struct table *table = map->spread;
    table_add_row(table);
    table_put_bytes(table, "ws_bytes", (double)placed_chain_span_bytes(&series->placed));
    table_put_text(table, "mode", mode_infos[series->modes[mode]].name);
    table_put_text(table, "partition", name);
    table_put_count(table, "sms", (double)count);
    table_put_real(table, "min_cycles", cycles[0], 1);
    table_put_real(table, "median_cycles", median, 1);
    table_put_real(table, "max_cycles", cycles[count - 1], 1);
    table_put_real(table, "spread_pct", 100 * (cycles[count - 1] - cycles[0]) / median, 1);
    rows_end_finding(map->run, table);
}

/* As runs: "0-3, 8, 10-11". */
static void say_members(const struct map *map, int partition)
{
    const struct device *device = map->run->context->device;
    char text[8 * DEVICE_MAX_SMS] = "";
    int used = 0;
    for (int first = 0, last = 0; first < device->info.sm_count; first = ++last) {
        if (map->partitions[first] != partition)
            continue;
        while (last + 1 < device->info.sm_count && map->partitions[last + 1] == partition &&
               device->sms[last + 1] == device->sms[last] + 1)
            last++;
        used += sprintf(text + used, "%s%d", used ? ", " : "", device->sms[first]);
        if (last > first)
            used += sprintf(text + used, "-%d", device->sms[last]);
    }
    if (used > 0 && partition >= 0)
        result_say(map->run->result, "Partition %d of L2 serves SMs %s.", partition, text);
    else if (used > 0)
        result_say(map->run->result, "The partition is inconclusive for SMs %s.", text);
}

static bool measure_series(struct map *map, struct series *series)
{
    const struct device_info *info = &map->run->context->device->info;
    for (int i = 0; i < info->sm_count; i++)
        if (map->partitions[i] >= map->partition_count)
            map->partition_count = map->partitions[i] + 1;
    rows_introduce(map->run);
    map->spread = result_finding(
        map->run->result, "spread",
        "ws_bytes,mode,partition,sms,min_cycles,median_cycles,max_cycles,spread_pct");
    for (size_t i = 0; i < series->sizes.count; i++)
        for (size_t mode = 0; mode < series->mode_count; mode++) {
            if (!placed_chain_resize(&series->placed, series->sizes.bytes[i]) ||
                !measure_sms(map, series, mode))
                return false;
            for (int partition = EVERY_PARTITION; partition < map->partition_count; partition++)
                add_spread(map, series, mode, partition);
        }
    for (int partition = -1; partition < map->partition_count; partition++)
        say_members(map, partition);
    return true;
}

static bool size_in_l2(struct series *series, const struct device_info *info)
{
    uint64_t bytes = pow2_floor(info->cache_bytes[1] / 8);
    return series_add_sizes(series, &bytes, 1);
}

static bool map_device(const struct device_run *run)
{
    static const enum mode mode = MODE_cg;
    struct series_list list;
    struct map map = {.run = run};
    bool ok = series_open(run, (struct series_defaults){&mode, size_in_l2}, &list) &&
              partition_find(run->context, map.partitions) && measure_series(&map, list.series);
    series_close(&list);
    return ok;
}

static bool run_map(const struct cli_args *args, struct result *result)
{
    result->prefers_summary = true;
    result->shown = "sm,latency_cycles,latency_ns,ci95_pct,status,partition";
    return targets_need_gpu(args, result) && series_check(args) &&
           targets_measure(args, result, map_device);
}

static const struct cli_option *const options[] = {SERIES_OPTIONS, &option_precision,
                                                   &option_device, &option_seed, NULL};

const struct command command_map = {
    .name = "map",
    .summary = "measure from every SM, and find which share a partition of L2",
    .details = "Chases the same chain from each SM in turn. Without --ws the chain fits L2, and "
               "without --mode it is loaded with cg. Two SMs share a partition if the lines that "
               "one has loaded are near for the other.",
    .examples = "l2chase map --plot map.svg",
    .options = options,
    .run = run_map,
};
