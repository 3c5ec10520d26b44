#include "rows.h"

#include "base/units.h"

#include <math.h>
#include <sys/utsname.h>

static double or_empty(double value)
{
    return value > 0 ? value : NAN;
}

struct table *run_add_row(const struct run *run)
{
    table_add_row(&run->result->rows);
    return &run->result->rows;
}

void run_put_point(const struct run *run, const struct point *point)
{
    struct table *rows = &run->result->rows;
    table_put_real(rows, "latency_cycles", point->latency_cycles, 2);
    table_put_real(rows, "latency_ns", point->latency_ns, 3);
    table_put_real(rows, "ci95_pct", point->ci95_pct, 3);
    table_put_text(rows, "status", point_status_name(point->status));
}

static void put_identity(struct table *table, const struct device_info *info)
{
    struct utsname system = {0};
    uname(&system);
    table_put_text(table, "device", info->name);
    table_put_text(table, "uuid", info->uuid);
    table_put_text(table, "host", system.nodename);
}

static void put_if_new(struct table *rows, const char *name, double value, int decimals)
{
    if (rows->row_count > 0 && isnan(table_number(rows, rows->row_count - 1, name)))
        table_put_real(rows, name, value, decimals);
}

void run_put_device(struct table *table, const struct device_info *info)
{
    put_identity(table, info);
    table_put_count(table, "sm_count", or_empty(info->sm_count));
    table_put_bytes(table, "l1_bytes", or_empty((double)info->cache_bytes[0]));
    table_put_bytes(table, "l2_bytes", or_empty((double)info->cache_bytes[1]));
    table_put_bytes(table, "l3_bytes", or_empty((double)info->cache_bytes[2]));
    put_if_new(table, "line_bytes", (double)info->line_bytes, 0);
    table_put_text(table, "driver", info->driver);
}

void run_put_context(const struct run *run)
{
    struct table *rows = &run->result->rows;
    const struct rig *rig = run->rig;
    put_if_new(rows, "sm", rig->sm < 0 ? NAN : (double)rig->sm, 0);
    put_if_new(rows, "clock_mhz", rig->clock_mhz, 1);
    table_put_count(rows, "seed", (double)rig->seed);
    run_put_device(rows, &rig->device->info);
    result_stamp_row(run->result);
}

bool run_end_row(const struct run *run)
{
    run_put_context(run);
    return result_end_row(run->result);
}

void run_end_finding(const struct run *run, struct table *finding)
{
    put_identity(finding, &run->rig->device->info);
}

bool run_open_lab(const struct run *run, struct lab *lab, uint64_t largest_bytes)
{
    if (!lab_open(lab, run->rig, largest_bytes))
        return false;
    if (!lab->marks.separates)
        result_warn(run->result,
                    "hits cannot be told from misses, as the controls %s; what rests on that is "
                    "inconclusive",
                    lab->is_calibrated ? "overlap"
                                       : "had to share the GPU with another process or its copies");
    return true;
}

void run_introduce(const struct run *run)
{
    const struct rig *rig = run->rig;
    const struct device_info *info = &rig->device->info;
    if (info->is_cpu)
        result_heading(run->result, "%s, %s huge pages", info->name,
                       info->has_huge_pages ? "with" : "without");
    else
        result_heading(run->result, "GPU %d: %s, %s of L2, SM %d of %d at %.0f MHz", info->index,
                       info->name, units_size((double)rig_l2_bytes(rig)).text, rig->sm,
                       info->sm_count, rig->clock_mhz);
}
