#include "app/rows.h"
#include "app/select_device.h"

#include <math.h>

static bool add_device(struct result *result, const struct device_info *info)
{
    struct table *rows = &result->rows;
    bool is_gpu = info->kind == DEVICE_GPU;
    bool persists = !info->no_persistence;
    table_add_row(rows);
    table_put(rows, COL(index), !is_gpu ? NAN : (double)info->index);
    rows_put_device(rows, info);
    table_put(rows, COL(compute_capability), !is_gpu ? NAN : info->capability / 10.0);
    table_put(rows, COL(memory_bytes), (double)info->memory_bytes);
    table_put(rows, COL(peak_mhz), !is_gpu ? NAN : info->peak_mhz);
    table_put_text(rows, COL(persistence), persists ? "yes" : "no");
    table_put(rows, COL(max_set_aside_bytes), persists ? (double)info->max_set_aside_bytes : NAN);
    table_put(rows, COL(max_window_bytes), persists ? (double)info->max_window_bytes : NAN);
    result_stamp_row(result);
    rows_put_memory_state(rows, info);
    if (!is_gpu)
        result_say(result, "The CPU is --device cpu.");
    else
        result_say(
            result, "GPU %d is %s%s%s.", info->index, info->uuid,
            persists ? "" : ", and has no L2 persistence: ", persists ? "" : info->no_persistence);
    return result_end_row(result);
}

static bool run_devices(const struct cli_args *args, struct result *result)
{
    (void)args;
    for (size_t i = 0; i < BACKENDS; i++) {
        struct device_info info;
        int count = count_devices(backends[i]);
        if (count == 0) { /* no failure here: the list is then shorter */
            result_warn(result, "%s", error_text());
            error_clear();
        }
        for (int index = 0; index < count; index++)
            if (!backends[i]->describe(index, &info) || !add_device(result, &info))
                return false;
    }
    return true;
}

static const struct cli_option *const options[] = {NULL};

const struct command command_devices = {
    .name = "devices",
    .summary = "list what can be measured",
    .details = "Lists the visible GPUs and the host's CPU, with what the driver or the system "
               "reports of each. CUDA's numbers can differ from nvidia-smi's; the UUID does not.",
    .examples = "l2chase devices",
    .options = options,
    .shown = "index,device,compute_capability,sm_count,l2_bytes,memory_bytes",
    .run = run_devices,
};
