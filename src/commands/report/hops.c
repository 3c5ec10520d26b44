/* The section of a report on hops that are no plain load: a sweep of one size in L2 and one in
 * DRAM, in each such mode that the GPU has. */
#include "report.h"

#include "base/alloc.h"

#include <stdlib.h>

extern const struct command command_sweep;

static bool measure_hops(const struct device_run *run)
{
    static const enum mode modes[] = {MODE_cg,   MODE_acquire, MODE_cp_async_ca, MODE_cp_async_cg,
                                      MODE_bulk, MODE_atomic,  MODE_cas};
    const struct device_info *info = &run->context->device->info;
    uint64_t l2_bytes = context_l2_bytes(run->context);
    const uint64_t sizes[] = {pow2_floor(l2_bytes / 8), 2 * pow2_floor(4 * l2_bytes)};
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

const struct command report_hops = {
    .name = "sweep", .measure = measure_hops, .needs = GPU_ABILITIES};
