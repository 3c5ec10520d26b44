#include "base/host.h"
#include "base/units.h"
#include "device/memory_kinds.h"
#include "sweep_options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A display's watchdog allows a few seconds; --exact walks five laps at up to a microsecond a hop.
 */
#define WATCHDOG_NODES ((uint64_t)200000)

static bool add_default_range(const struct device_run *run, struct series *series)
{
    const struct device_info *info = &run->context->device->info;
    const struct memory_info *memory =
        &memory_infos[info->is_cpu ? MEMORY_DEVICE : series->memory.kind];
    struct size_range range = {memory->from_bytes, memory->to_bytes};
    if (range.to == 0)
        for (range.to = 64 * MIB; range.to < 4 * device_last_cache_bytes(info);)
            range.to *= 2;
    if (range.from < 2 * series->stride_bytes)
        range.from = 2 * series->stride_bytes;
    if (range.to < range.from)
        range.to = range.from;
    return size_list_add_range(&series->sizes, range, (int)cli_number(run->args, &option_steps),
                               series->stride_bytes);
}

bool series_add_sizes(struct series *series, const uint64_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = sizes[i] > 2 * series->stride_bytes ? sizes[i] : 2 * series->stride_bytes;
        if (!size_list_add_range(&series->sizes, (struct size_range){bytes, bytes}, 1,
                                 series->stride_bytes))
            return false;
    }
    return true;
}

static bool check_mode(const struct measure_context *context, enum mode mode)
{
    char feature[48];
    snprintf(feature, sizeof feature, "mode %s", mode_infos[mode].name);
    return device_require(&context->device->info, mode_infos[mode].least_capability, feature);
}

static bool check_device(const struct measure_context *context, const struct series *series,
                         uint64_t largest_bytes)
{
    for (size_t i = 0; i < series->mode_count; i++)
        if (!check_mode(context, (enum mode)series->modes[i]))
            return false;
    if (series->spec.exact && context->device->info.has_watchdog &&
        largest_bytes / series->stride_bytes > WATCHDOG_NODES)
        return failure(STATUS_DEVICE,
                       "the display's watchdog would kill --exact at %s; stay within "
                       "%s, or leave --exact out",
                       units_size((double)largest_bytes).text,
                       units_size((double)(WATCHDOG_NODES * series->stride_bytes)).text);
    return check_mode(context, series->spec.evict.mode);
}

static bool check_host(const struct series *series, uint64_t largest_bytes)
{
    uint64_t order_bytes =
        largest_bytes / series->stride_bytes * sizeof *series->placed.chain.order;
    return order_bytes <= host_free_bytes() ||
           failure(STATUS_DEVICE,
                   "building a chain of %s takes %s of host memory, which is not free; ask for "
                   "less, or raise --stride",
                   units_size((double)largest_bytes).text, units_size((double)order_bytes).text);
}

static bool take_set_aside(const struct device_run *run, struct series *series)
{
    struct device *device = run->context->device;
    uint64_t most_bytes = device->info.max_set_aside_bytes;
    uint64_t asked_bytes = cli_given(run->args, &option_set_aside)
                               ? (uint64_t)cli_number(run->args, &option_set_aside)
                               : most_bytes;
    if (!device_probe_persistence(device) ||
        !device_set_aside(device, asked_bytes < most_bytes ? asked_bytes : most_bytes,
                          &series->set_aside_bytes))
        return false;
    if (series->set_aside_bytes != asked_bytes)
        result_warn(run->result, "the set-aside of %s was %s to %s; rows record that",
                    units_size((double)asked_bytes).text,
                    asked_bytes > most_bytes ? "clamped" : "rounded",
                    units_size((double)series->set_aside_bytes).text);
    if (series->spec.evict.bytes == 0)
        result_warn(run->result, "an idle GPU will show no difference with a window, as nothing "
                                 "evicts the chain; add --evict 256M");
    return true;
}

static bool open_one(const struct device_run *run, struct series_defaults defaults,
                     struct series *series)
{
    if (defaults.mode && !cli_given(run->args, &option_mode)) {
        series->modes[0] = (int)*defaults.mode;
        series->mode_count = 1;
    }
    if (series->sizes.count == 0 &&
        !(defaults.sizes ? defaults.sizes(series, &run->context->device->info)
                         : add_default_range(run, series)))
        return false;
    uint64_t largest_bytes = series->sizes.bytes[series->sizes.count - 1];
    series->set_aside_bytes = run->context->device->found_set_aside_bytes;
    if (!check_device(run->context, series, largest_bytes) ||
        (series->spec.window.region.bytes > 0 && !take_set_aside(run, series)) ||
        !placed_chain_open(&series->placed, run->context, series->memory, series->stride_bytes,
                           (enum pattern)cli_choice(run->args, &option_pattern), largest_bytes) ||
        !check_host(series, largest_bytes))
        return false;
    if (series->spec.exact && !run->context->device->info.is_cpu &&
        largest_bytes / series->stride_bytes > 20 * WATCHDOG_NODES)
        result_warn(run->result,
                    "--exact walks %.0f million hops in one launch at %s, and only a second Ctrl-C "
                    "cuts that short; at DRAM's latency a million take about a third of a second",
                    5e-6 * (double)largest_bytes / (double)series->stride_bytes,
                    units_size((double)largest_bytes).text);
    if (series->stride_bytes < series->placed.line_bytes)
        result_warn(run->result,
                    "nodes %s apart share %s lines, so there are hits beyond a cache's "
                    "capacity; leave --stride out to avoid that",
                    units_size((double)series->stride_bytes).text,
                    units_size((double)series->placed.line_bytes).text);
    return series->spec.evict.bytes == 0 ||
           context_other(run->context, series->spec.evict.bytes).buffer;
}

bool series_open(const struct device_run *run, struct series_defaults defaults,
                 struct series_list *list)
{
    const struct device_info *info = &run->context->device->info;
    bool ok = series_read(run->args, info->is_cpu, info->line_bytes, list);
    for (size_t i = 0; ok && i < list->count; i++)
        ok = open_one(run, defaults, &list->series[i]);
    return ok;
}

void series_close(struct series_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        placed_chain_close(&list->series[i].placed);
    free(list->series);
}

struct point_spec series_spec(const struct device_run *run, const struct series *series,
                              size_t mode)
{
    struct point_spec spec = series->spec;
    spec.mode = (enum mode)series->modes[mode];
    uint64_t *window_bytes = &spec.window.region.bytes;
    uint64_t span_bytes = placed_chain_span_bytes(&series->placed);
    uint64_t most_bytes = device_window_bytes(&run->context->device->info);
    if (*window_bytes > span_bytes && cli_given(run->args, &option_window))
        result_warn(run->result, "--window is clamped to the chain where that is shorter; rows "
                                 "record its length");
    if (*window_bytes > span_bytes)
        *window_bytes = span_bytes;
    if (*window_bytes > most_bytes) {
        *window_bytes = most_bytes;
        result_warn(run->result,
                    "the window is clamped to just under this GPU's largest, %s; the rest of the "
                    "chain has none",
                    units_size((double)most_bytes).text);
    }
    return spec;
}

/* The set-aside also bounds what evict-last keeps. All modes record it, so that they still pair. */
static bool evicts_last(const struct series *series)
{
    bool found = series->spec.evict.mode == MODE_evict_last;
    for (size_t i = 0; i < series->mode_count; i++)
        found |= series->modes[i] == MODE_evict_last;
    return found;
}

static void put_window(struct table *rows, const struct series *series, const struct window *window)
{
    bool has = window->region.bytes > 0;
    table_put_bytes(rows, "window_bytes", has ? (double)window->region.bytes : NAN);
    table_put_real(rows, "hit_ratio", has ? window->hit_ratio : NAN, 6);
    table_put_bytes(rows, "set_aside_bytes",
                    has || evicts_last(series) ? (double)series->set_aside_bytes : NAN);
    table_put_text(rows, "hit_prop", has ? option_hit_prop.choice(window->hit) : NULL);
    table_put_text(rows, "miss_prop", has ? option_miss_prop.choice(window->miss) : NULL);
    table_put_text(rows, "attach", has ? option_attach.choice(window->attach) : NULL);
}

void series_put_settings(const struct device_run *run, const struct series *series,
                         const struct point_spec *spec, const struct point *point)
{
    struct table *rows = &run->result->rows;
    const struct device_info *info = &run->context->device->info;
    table_put_text(rows, "memory", memory_name(series->memory).text);
    table_put_count(rows, "nodes", (double)series->placed.chain.nodes);
    table_put_bytes(rows, "stride_bytes", (double)series->stride_bytes);
    table_put_bytes(rows, "line_bytes", (double)series->placed.line_bytes);
    table_put_text(rows, "pattern", chain_pattern_name(series->placed.chain.pattern));
    table_put_text(rows, "method", spec->exact ? "exact" : "fast");
    table_put_text(rows, "start_state", placed_chain_start_state(&series->placed));
    table_put_count(rows, "hops", (double)point->hops);
    table_put_count(rows, "samples", (double)point->samples);
    table_put_real(rows, "clock_mhz", point->clock_mhz, 1);
    table_put_count(rows, "carveout_pct", info->is_cpu ? NAN : (double)spec->carveout_pct);
    table_put_count(rows, "block_threads", info->is_cpu ? NAN : (double)info->block_threads);
    table_put_bytes(rows, "evict_bytes", info->is_cpu ? NAN : (double)spec->evict.bytes);
    table_put_text(rows, "evict_mode",
                   spec->evict.bytes ? mode_infos[spec->evict.mode].name : NULL);
    put_window(rows, series, &spec->window);
}
