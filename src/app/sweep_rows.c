#include "sweep_rows.h"

#include "base/alloc.h"
#include "device/memory_kinds.h"

#include <math.h>
#include <stdlib.h>

/* A display's watchdog kills a launch after a few seconds. --exact walks five laps in one launch,
 * at up to a microsecond a hop, so this many nodes take a second. */
#define WATCHDOG_NODES ((uint64_t)200000)

static bool check_exact(const struct device_run *run, const struct sweep_plan *plan)
{
    const struct device_info *info = &run->context->device->info;
    uint64_t bytes = sweep_plan_largest_bytes(plan), nodes = bytes / plan->config.stride_bytes;
    if (plan->config.spec.exact && info->has_watchdog && nodes > WATCHDOG_NODES)
        return failure(STATUS_DEVICE,
                       "the display's watchdog would kill --exact at %s; stay within "
                       "%s, or leave --exact out",
                       units_size((double)bytes).text,
                       units_size((double)(WATCHDOG_NODES * plan->config.stride_bytes)).text);
    if (plan->config.spec.exact && info->abilities & CAN_RUN_KERNELS && nodes > 20 * WATCHDOG_NODES)
        result_warn(run->result,
                    "--exact walks %.0f million hops in one launch at %s, and only a second Ctrl-C "
                    "cuts that short; at DRAM's latency a million take about a third of a second",
                    5e-6 * (double)nodes, units_size((double)bytes).text);
    return true;
}

static void warn_of_plan(const struct device_run *run, const struct sweep_plan *plan)
{
    const struct sweep_config *config = &plan->config;
    uint64_t most_bytes = run->context->device->info.max_set_aside_bytes;
    uint64_t asked_bytes =
        config->set_aside_bytes == UINT64_MAX ? most_bytes : config->set_aside_bytes;
    bool has_window = config->spec.window.region.bytes > 0;
    if (has_window && plan->granted_bytes != asked_bytes)
        result_warn(run->result, "the set-aside of %s was %s to %s; rows record that",
                    units_size((double)asked_bytes).text,
                    asked_bytes > most_bytes ? "clamped" : "rounded",
                    units_size((double)plan->granted_bytes).text);
    if (has_window && config->spec.evict.bytes == 0)
        result_warn(run->result, "an idle GPU will show no difference with a window, as nothing "
                                 "evicts the chain; add --evict 256M");
    if (config->stride_bytes < plan->placed.line_bytes)
        result_warn(run->result,
                    "nodes %s apart share %s lines, so there are hits beyond a cache's "
                    "capacity; leave --stride out to avoid that",
                    units_size((double)config->stride_bytes).text,
                    units_size((double)plan->placed.line_bytes).text);
}

static bool open_plan(const struct device_run *run, struct sweep_defaults defaults,
                      struct sweep_plan *plan)
{
    const struct device_info *info = &run->context->device->info;
    struct sweep_config *config = &plan->config;
    if (defaults.mode && config->mode_count == 0)
        config->modes[config->mode_count++] = *defaults.mode;
    if ((defaults.sizes && config->sizes.count == 0 && !defaults.sizes(config, info)) ||
        !sweep_plan_complete(plan, info) || !check_exact(run, plan) ||
        !sweep_plan_open(plan, run->context))
        return false;
    warn_of_plan(run, plan);
    return true;
}

bool sweep_rows_measure(const struct device_run *run, struct sweep_defaults defaults,
                        bool (*measure)(const struct device_run *run, struct sweep_plan *plans))
{
    size_t count = run->settings->sweep_count;
    struct sweep_plan *plans = alloc_array(count, sizeof *plans);
    bool ok = plans != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        plans[i].config = run->settings->sweeps[i];
        ok = open_plan(run, defaults, &plans[i]);
    }
    ok = ok && measure(run, plans);
    for (size_t i = 0; plans && i < count; i++)
        sweep_plan_close(&plans[i]);
    free(plans);
    return ok;
}

static void warn_of_window(const struct device_run *run, const struct sweep_plan *plan,
                           uint64_t window_bytes)
{
    uint64_t asked_bytes = plan->config.spec.window.region.bytes;
    uint64_t span_bytes = placed_chain_span_bytes(&plan->placed);
    if (asked_bytes > span_bytes && asked_bytes != UINT64_MAX)
        result_warn(run->result, "--window is clamped to the chain where that is shorter; rows "
                                 "record its length");
    if (window_bytes < min_u64(asked_bytes, span_bytes))
        result_warn(run->result,
                    "the window is clamped to just under this GPU's largest, %s; the rest of the "
                    "chain has none",
                    units_size((double)window_bytes).text);
}

/* The set-aside also bounds what evict-last keeps. If one mode needs it recorded, all modes record
 * it, since rows with different settings would not be compared with each other. */
static bool evicts_last(const struct sweep_plan *plan)
{
    return plan->config.spec.evict.mode == MODE_evict_last ||
           sweep_config_uses(&plan->config, MODE_evict_last);
}

static void put_window(struct table *rows, const struct sweep_plan *plan,
                       const struct window *window)
{
    bool has = window->region.bytes > 0;
    table_put(rows, COL(window_bytes), has ? (double)window->region.bytes : NAN);
    table_put(rows, COL(hit_ratio), has ? window->hit_ratio : NAN);
    table_put(rows, COL(set_aside_bytes),
              has || evicts_last(plan) ? (double)plan->granted_bytes : NAN);
    table_put_text(rows, COL(hit_prop), has ? option_hit_prop.choice(window->hit) : NULL);
    table_put_text(rows, COL(miss_prop), has ? option_miss_prop.choice(window->miss) : NULL);
    table_put_text(rows, COL(attach), has ? option_attach.choice(window->attach) : NULL);
}

void sweep_rows_put_settings(const struct device_run *run, const struct sweep_plan *plan,
                             const struct point_spec *spec, const struct point *point)
{
    struct table *rows = &run->result->rows;
    const struct device_info *info = &run->context->device->info;
    bool has_kernels = info->abilities & CAN_RUN_KERNELS;
    warn_of_window(run, plan, spec->window.region.bytes);
    table_put_text(rows, COL(memory), memory_name(plan->config.memory).text);
    table_put(rows, COL(nodes), (double)plan->placed.chain.nodes);
    table_put(rows, COL(stride_bytes), (double)plan->config.stride_bytes);
    table_put(rows, COL(line_bytes), (double)plan->placed.line_bytes);
    table_put_text(rows, COL(pattern), chain_pattern_name(plan->placed.chain.pattern));
    table_put_text(rows, COL(method), spec->exact ? "exact" : "fast");
    table_put_text(rows, COL(start_state), placed_chain_start_state(&plan->placed));
    table_put(rows, COL(hops), (double)point->hops);
    table_put(rows, COL(samples), (double)point->samples);
    table_put(rows, COL(clock_mhz), point->clock_mhz);
    table_put(rows, COL(carveout_pct), !has_kernels ? NAN : (double)spec->carveout_pct);
    table_put(rows, COL(block_threads), !has_kernels ? NAN : (double)info->block_threads);
    table_put(rows, COL(evict_bytes), !has_kernels ? NAN : (double)spec->evict.bytes);
    table_put_text(rows, COL(evict_mode),
                   spec->evict.bytes ? mode_infos[spec->evict.mode].name : NULL);
    put_window(rows, plan, &spec->window);
}

/* Only a run with bulk copies has the column copy_bytes. All its modes then record it, so that
 * their rows have the same settings and are compared with each other. */
bool sweep_rows_end(const struct device_run *run, const struct sweep_plan *plan)
{
    rows_put_context(run);
    if (sweep_config_uses(&plan->config, MODE_bulk))
        table_put(&run->result->rows, COL(copy_bytes), (double)plan->config.copy_bytes);
    return rows_end(run);
}

void sweep_rows_say_hops(const struct device_run *run, const struct sweep_plan *plan)
{
    const struct sweep_config *config = &plan->config;
    const char *hop = memory_infos[config->memory.kind].hop;
    if (hop)
        result_say(run->result, "A hop in %s memory %s.", memory_name(config->memory).text, hop);
    for (const enum mode *mode = config->modes; mode < config->modes + config->mode_count; mode++)
        if (*mode == MODE_bulk)
            result_say(run->result, "A hop in mode bulk %s. Each copy is %s long.", mode_hop(*mode),
                       units_size((double)config->copy_bytes).text);
        else if (mode_hop(*mode))
            result_say(run->result, "A hop in mode %s %s.", mode_infos[*mode].name,
                       mode_hop(*mode));
}
