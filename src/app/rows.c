#include "rows.h"

#include "base/units.h"
#include "device/gpu_state.h"

#include <math.h>
#include <sys/utsname.h>

static double or_empty(double value)
{
    return value > 0 ? value : NAN;
}

struct table *rows_add(const struct device_run *run)
{
    table_add_row(&run->result->rows);
    return &run->result->rows;
}

void rows_put_point(const struct device_run *run, const struct point *point)
{
    struct table *rows = &run->result->rows;
    table_put(rows, COL(latency_cycles), point->latency_cycles);
    table_put(rows, COL(latency_ns), point->latency_ns);
    table_put(rows, COL(ci95_pct), point->ci95_pct);
    table_put_text(rows, COL(status), point_status_name(point->status));
}

static void put_identity(struct table *table, const struct device_info *info)
{
    struct utsname system = {0};
    uname(&system);
    table_put_text(table, COL(device), info->name);
    table_put_text(table, COL(uuid), info->uuid);
    table_put_text(table, COL(host), system.nodename);
}

static void put_if_new(struct table *rows, const char *name, double value)
{
    if (rows->row_count > 0 && isnan(table_number(rows, rows->row_count - 1, name)))
        table_put(rows, name, value);
}

void rows_put_device(struct table *table, const struct device_info *info)
{
    put_identity(table, info);
    table_put(table, COL(sm_count), or_empty(info->sm_count));
    table_put(table, COL(l1_bytes), or_empty((double)info->cache_bytes[0]));
    table_put(table, COL(l2_bytes), or_empty((double)info->cache_bytes[1]));
    table_put(table, COL(l3_bytes), or_empty((double)info->cache_bytes[2]));
    put_if_new(table, COL(line_bytes), (double)info->line_bytes);
    table_put_text(table, COL(driver), info->driver);
}

void rows_put_memory_state(struct table *table, const struct device_info *info)
{
    bool is_gpu = info->kind == DEVICE_GPU;
    table_put(table, COL(memory_clock_mhz), or_empty(info->memory_clock_mhz));
    table_put_text(table, COL(ecc), !is_gpu ? NULL : info->has_ecc ? "on" : "off");
}

void rows_put_context(const struct device_run *run)
{
    struct table *rows = &run->result->rows;
    const struct measure_context *context = run->context;
    put_if_new(rows, COL(sm), context->sm < 0 ? NAN : (double)context->sm);
    put_if_new(rows, COL(clock_mhz), context->clock_mhz);
    table_put(rows, COL(seed), (double)context->seed);
    rows_put_device(rows, &context->device->info);
    result_stamp_row(run->result);
    rows_put_memory_state(rows, &context->device->info);
}

/* The driver is asked only about a slow row, since loading NVML takes longer than many a run. */
static void put_throttle(const struct device_run *run)
{
    struct table *rows = &run->result->rows;
    const struct device_info *info = &run->context->device->info;
    struct phrase causes = {""};
    if (rows->row_count > 0 && table_number(rows, rows->row_count - 1, COL(clock_mhz)) <
                                   FULL_CLOCK_SHARE * info->peak_mhz) {
        causes = throttle_names(gpu_throttle(info));
        result_warn(run->result,
                    ROWS_THROTTLE_WARNING " %d was held below its rated %.0f MHz (cause: %s); see "
                                          "l2chase check",
                    info->index, info->peak_mhz, causes.text);
    }
    table_put_text(rows, COL(throttle), causes.text);
}

bool rows_end(const struct device_run *run)
{
    rows_put_context(run);
    put_throttle(run);
    return result_end_row(run->result);
}

void rows_end_finding(const struct device_run *run, struct table *finding)
{
    put_identity(finding, &run->context->device->info);
}

bool rows_open_trials(const struct device_run *run, struct residency_trials *trials,
                      uint64_t largest_bytes)
{
    if (!residency_open(trials, run->context, largest_bytes))
        return false;
    if (!trials->classifier.separates)
        result_warn(run->result,
                    "hits cannot be told from misses, as the controls %s; what rests on that is "
                    "inconclusive",
                    trials->is_calibrated
                        ? "overlap"
                        : "had to share the GPU with another process or its copies");
    return true;
}

void rows_introduce(const struct device_run *run)
{
    const struct measure_context *context = run->context;
    const struct device_info *info = &context->device->info;
    if (!context_can(context, CAN_RUN_KERNELS))
        result_add(run->result, PART_HEADING, KIND_DEVICE, NULL, "%s, %s huge pages", info->name,
                   info->has_huge_pages ? "with" : "without");
    else
        result_add(run->result, PART_HEADING, KIND_DEVICE, NULL,
                   "GPU %d: %s, %s of L2, SM %d of %d at %.0f MHz", info->index, info->name,
                   units_size((double)context_l2_bytes(context)).text, context->sm, info->sm_count,
                   context->clock_mhz);
}
