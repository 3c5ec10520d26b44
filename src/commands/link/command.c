#include "link.h"

#include "commands/bandwidth/bandwidth.h"
#include "device/memory_kinds.h"
#include "experiments/bandwidth/link_point.h"

static bool add_row(const struct device_run *run, const struct link_bench *bench,
                    enum link_traffic traffic, uint64_t bytes, struct flow_point *point)
{
    if (!link_point_measure(bench, traffic, bytes, point))
        return false;
    struct table *rows = rows_add(run);
    table_put_text(rows, COL(memory), memory_name(bench->other->memory).text);
    table_put_text(rows, COL(traffic), link_traffic_name(traffic));
    table_put(rows, COL(ws_bytes), (double)bytes);
    table_put_real(rows, COL(bandwidth_gb_s), point->gb_s, 2);
    table_put(rows, COL(ci95_pct), point->ci95_pct);
    table_put_text(rows, COL(status), point_status_name(point->status));
    table_put(rows, COL(samples), (double)point->samples);
    rows_put_context(run);
    table_put_text(rows, COL(kind), LINK_KIND);
    return rows_end(run);
}

static bool measure_memory(const struct device_run *run, const struct bandwidth_request *request,
                           struct memory memory, struct table *finding)
{
    static const char *const columns[] = {COL(to_gpu_gb_s), COL(from_gpu_gb_s), COL(both_ways_gb_s),
                                          COL(direct_read_gb_s)};
    struct size_list sizes = request->sets;
    uint64_t largest_bytes = link_default_bytes(run->context->device, memory);
    struct link_bench bench;
    if (!error_none() ||
        (sizes.count == 0 &&
         !size_list_add_range(&sizes, (struct size_range){FLOW_GRAIN_BYTES, largest_bytes},
                              request->steps, FLOW_GRAIN_BYTES / 2)) ||
        !link_bench_open(&bench, run->context, memory, 2 * sizes.bytes[sizes.count - 1],
                         request->precision_pct))
        return false;
    for (size_t i = 0; i < sizes.count && table_add_row(finding); i++) {
        result_progress(run->result, memory_name(memory).text, i, sizes.count);
        table_put_text(finding, COL(memory), memory_name(memory).text);
        table_put(finding, COL(ws_bytes), (double)sizes.bytes[i]);
        for (enum link_traffic traffic = 0; traffic < LINK_TRAFFICS; traffic++) {
            struct flow_point point;
            if (!add_row(run, &bench, traffic, sizes.bytes[i], &point))
                return false;
            table_put(finding, columns[traffic],
                      point.status == POINT_DISTURBED ? NAN : point.gb_s);
        }
        rows_end_finding(run, finding);
    }
    return error_none();
}

bool link_measure(const struct device_run *run)
{
    const struct bandwidth_request *request = run->settings->own;
    const struct bandwidth_request usual = {.memories = {{.kind = MEMORY_HOST}},
                                            .memory_count = 1,
                                            .steps = LINK_STEPS,
                                            .precision_pct = BANDWIDTH_PRECISION_PCT};
    request = request ? request : &usual;
    run->result->shown = "memory,traffic,ws_bytes,bandwidth_gb_s,ci95_pct,status";
    rows_introduce(run);
    struct table *finding =
        result_finding(run->result, "transfers",
                       "memory,ws_bytes,to_gpu_gb_s,from_gpu_gb_s,both_ways_gb_s,direct_read_gb_s");
    for (size_t i = 0; i < request->memory_count; i++)
        if (!finding || !measure_memory(run, request, request->memories[i], finding))
            return false;
    result_say(run->result, "Copies follow each other without a wait. Both ways counts the bytes "
                            "of both. A direct read is one kernel that reads the buffer once.");
    return true;
}
