/* The section of a report on hops that are no plain load: a sweep of one size in L2 and one in
 * DRAM, in each such mode that the GPU has. */
#include "commands/experiment.h"

#include "app/command.h"
#include "base/alloc.h"

#include <stdlib.h>

extern const struct command command_sweep;

static uint64_t size_in_l2(uint64_t l2_bytes)
{
    return pow2_floor(l2_bytes / 8);
}

static uint64_t size_in_dram(uint64_t l2_bytes)
{
    return 2 * pow2_floor(4 * l2_bytes);
}

/* They have its two sizes, and its first and last mode. */
static bool owns(const struct table *table, const size_t *rows, size_t count)
{
    double l2_bytes = table_number(table, rows[0], COL(l2_bytes));
    if (!(l2_bytes > 0 && l2_bytes < 1e15))
        return false;
    size_t in_dram = 0, cg = 0, cas = 0;
    for (size_t i = 0; i < count; i++) {
        double bytes = table_number(table, rows[i], COL(ws_bytes));
        bool is_in_dram = bytes == (double)size_in_dram((uint64_t)l2_bytes);
        if (!is_in_dram && bytes != (double)size_in_l2((uint64_t)l2_bytes))
            return false;
        enum mode mode = mode_find(table_text(table, rows[i], COL(mode)));
        in_dram += is_in_dram;
        cg += mode == MODE_cg;
        cas += mode == MODE_cas;
    }
    return in_dram > 0 && in_dram < count && cg > 0 && cas > 0;
}

static bool measure_hops(const struct device_run *run)
{
    static const enum mode modes[] = {MODE_cg,   MODE_acquire, MODE_cp_async_ca, MODE_cp_async_cg,
                                      MODE_bulk, MODE_atomic,  MODE_cas};
    const struct device_info *info = &run->context->device->info;
    uint64_t l2_bytes = context_l2_bytes(run->context);
    const uint64_t sizes[] = {size_in_l2(l2_bytes), size_in_dram(l2_bytes)};
    struct settings settings = *run->settings;
    settings.sweeps = alloc_array(1, sizeof *settings.sweeps);
    if (!settings.sweeps)
        return false;
    struct sweep_config *config = settings.sweeps;
    *config = *run->settings->sweeps;
    for (size_t i = 0; i < COUNT_OF(modes) && error_none(); i++) {
        const struct mode_info *mode = &mode_infos[modes[i]];
        if (device_require(info, mode->least_capability, "it")) {
            config->modes[config->mode_count++] = modes[i];
            continue;
        }
        result_say(run->result, "Skipped %s: %s.", mode->name, error_text());
        error_clear();
    }
    bool ok = sweep_config_add_sizes(config, sizes, COUNT_OF(sizes)) &&
              command_sweep.measure(&(struct device_run){&settings, run->result, run->context});
    free(config);
    return ok;
}

static void reduce(const struct series *hop, struct figures *figures)
{
    size_t row = hop->rows[0];
    const char *level =
        hop->ws_bytes < table_number(hop->table, row, COL(l2_bytes)) ? "L2" : "DRAM";
    struct figure figure = {
        QUANTITY_CYCLES,
        row_latency(hop->table, row, QUANTITY_CYCLES),
        .key = figures_text(figures, "%s_%s_hop_cycles", level, hop->mode),
        .meaning = figures_text(figures, "A dependent hop in mode %s from %s", hop->mode, level),
        .check = {figures_text(figures, "%s %s hop", level, hop->mode), "hop", .mode = hop->mode,
                  .level = level},
        .allowance_pct = LAYOUT_ALLOWANCE_PCT};
    figures_add_latency(figures, figure, row_latency(hop->table, row, QUANTITY_NS));
}

static const struct command command = {
    .name = "sweep", .measure = measure_hops, .needs = GPU_ABILITIES};

const struct experiment experiment_hops = {
    .name = "hops",
    .title = "Copies and atomics",
    .command = &command,
    .is_optional = true,
    .compared_kind = "sweep",
    .owns = owns,
    .has_series = true,
    .reduce = reduce,
    .view = VIEW_HOPS,
};
