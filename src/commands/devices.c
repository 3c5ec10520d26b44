#include "app/command.h"
#include "app/rows.h"

#include <math.h>

static bool add_device(struct result *result, const struct device_info *info)
{
    struct table *rows = &result->rows;
    bool persists = !info->no_persistence;
    table_add_row(rows);
    table_put_count(rows, "index", info->is_cpu ? NAN : (double)info->index);
    rows_put_device(rows, info);
    table_put_real(rows, "compute_capability", info->is_cpu ? NAN : info->capability / 10.0, 1);
    table_put_bytes(rows, "memory_bytes", (double)info->memory_bytes);
    table_put_count(rows, "peak_mhz", info->is_cpu ? NAN : info->peak_mhz);
    table_put_text(rows, "persistence", persists ? "yes" : "no");
    table_put_bytes(rows, "max_set_aside_bytes",
                    persists ? (double)info->max_set_aside_bytes : NAN);
    table_put_bytes(rows, "max_window_bytes", persists ? (double)info->max_window_bytes : NAN);
    if (info->is_cpu)
        result_say(result, "The CPU is --device cpu.");
    else
        result_say(
            result, "GPU %d is %s%s%s.", info->index, info->uuid,
            persists ? "" : ", and has no L2 persistence: ", persists ? "" : info->no_persistence);
    return result_end_row(result);
}

static bool run_devices(const struct cli_args *args, struct result *result)
{
    if (cli_given(args, &option_plot))
        return failure(STATUS_USAGE, "a list of devices has no picture; leave --plot out");
    result->shown = "index,device,compute_capability,sm_count,l2_bytes,memory_bytes";
    struct device_info info;
    int count = gpu_count();
    if (count == 0) { /* not a failure here: the list is then just the CPU */
        result_warn(result, "%s", error_text());
        error_clear();
    }
    for (int index = 0; index < count; index++)
        if (!gpu_describe(index, &info) || !add_device(result, &info))
            return false;
    cpu_describe(&info);
    return add_device(result, &info);
}

static const struct cli_option *const options[] = {NULL};

const struct command command_devices = {
    .name = "devices",
    .summary = "list what can be measured",
    .details = "Lists the visible GPUs and the host's CPU, with what the driver or the system "
               "reports of each. CUDA's numbers can differ from nvidia-smi's; the UUID does not.",
    .examples = "l2chase devices",
    .options = options,
    .run = run_devices,
};
