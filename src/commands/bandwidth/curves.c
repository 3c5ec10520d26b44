/* Measures the curves of `bandwidth` on one device, a row for each point. */
#include "bandwidth.h"

#include "base/alloc.h"
#include "commands/link/link.h"
#include "commands/traffic_option.h"
#include "experiments/bandwidth/flow_point.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct flow_curves {
    const struct device_run *run;
    struct bandwidth_request request;
    struct flow_bench bench;
    uint64_t dram_bytes; /* what the chains read */
};

/* A set between two levels is of neither. Nor is a set that is a small part of L2: in a pass over
 * it, many SMs want the same lines at once. */
static const char *level_of(const struct device_info *info, const struct flow_step *step)
{
    uint64_t bytes = step->region.bytes, l2_bytes = info->cache_bytes[1];
    bool is_pass = step->kind < FLOW_LOADS;
    if (bytes >= DRAM_CAPACITIES * l2_bytes)
        return flow_level_name(FLOW_DRAM);
    if (step->kind == FLOW_READ && bytes <= info->near_cache_bytes / 4)
        return flow_level_name(FLOW_L1);
    if (bytes <= l2_bytes / 3 &&
        (!is_pass || (bytes >= l2_bytes / 24 && bytes > info->near_cache_bytes)))
        return flow_level_name(FLOW_L2);
    return NULL;
}

static bool add_row(const struct flow_curves *curves, const char *series, struct flow_step asked)
{
    const struct device_info *info = &curves->run->context->device->info;
    struct flow_point point;
    if (!flow_point_measure(&curves->bench, asked, &point))
        return false;
    const struct flow_step *step = &point.step;
    bool is_pass = step->kind < FLOW_LOADS;
    double sms = step->sm == FLOW_EVERY_SM ? info->sm_count : 1;
    double in_flight_bytes = is_pass ? NAN : (double)flow_in_flight_bytes(step);
    double hop_ns = sms * in_flight_bytes / point.gb_s;
    struct table *rows = rows_add(curves->run);
    table_put_text(rows, COL(series), series);
    table_put_text(rows, COL(level), level_of(info, step));
    table_put_text(rows, COL(traffic), option_traffic.choice(is_pass ? step->kind : FLOW_READ));
    table_put_text(rows, COL(mode),
                   is_pass ? mode_infos[MODE_plain].name : flow_mode_name(step->kind - FLOW_LOADS));
    table_put(rows, COL(ws_bytes), (double)step->region.bytes);
    table_put(rows, COL(in_flight_bytes), in_flight_bytes);
    table_put(rows, COL(bandwidth_gb_s), point.gb_s);
    rows_put_point(curves->run, &(struct point){hop_ns * point.clock_mhz / 1e3, hop_ns,
                                                point.ci95_pct, .status = point.status});
    table_put(rows, COL(sms), sms);
    table_put(rows, COL(hop_bytes), (double)step->hop_bytes);
    table_put(rows, COL(samples), (double)point.samples);
    table_put(rows, COL(clock_mhz), point.clock_mhz);
    table_put(rows, COL(rated_gb_s), flow_rated_gb_s(info));
    return rows_end(curves->run);
}

static bool add_passes(const struct flow_curves *curves, enum traffic_kind kind)
{
    const struct size_list *sets = &curves->request.sets;
    for (size_t i = 0, last_bytes = 0; i < sets->count; i++) {
        uint64_t bytes = sets->bytes[i] - sets->bytes[i] % FLOW_GRAIN_BYTES;
        result_progress(curves->run->result, option_traffic.choice(kind), i, sets->count);
        if (bytes != last_bytes && !add_row(curves, SERIES_WORKING_SET, flow_pass(kind, bytes)))
            return false;
        last_bytes = bytes;
    }
    return true;
}

/* The sizes, and then the most that fits. One SM alone gets a size for each doubling from 16 KiB.
 */
static bool add_chains(const struct flow_curves *curves, size_t mode, uint64_t ws_bytes, int sm)
{
    const struct size_list *sizes = &curves->request.in_flight;
    enum flow_kind kind = (enum flow_kind)(FLOW_LOADS + mode);
    uint64_t most_bytes =
        flow_most_in_flight_bytes(curves->run->context->device, kind, ws_bytes, sm);
    bool is_alone = sm != FLOW_EVERY_SM;
    for (size_t i = 0, last_bytes = 0; i <= sizes->count; i++) {
        uint64_t bytes = i < sizes->count ? min_u64(sizes->bytes[i], most_bytes) : most_bytes;
        struct flow_step step = flow_chains(kind, ws_bytes, bytes, sm);
        if (flow_in_flight_bytes(&step) == last_bytes ||
            (is_alone && bytes < most_bytes && bytes < max_u64(16 * KIB, 2 * last_bytes)))
            continue;
        result_progress(curves->run->result, flow_mode_words(mode), i, sizes->count + 1);
        if (!add_row(curves, is_alone ? SERIES_ONE_SM : SERIES_IN_FLIGHT, step))
            return false;
        last_bytes = flow_in_flight_bytes(&step);
    }
    return true;
}

static bool add_all(const struct flow_curves *curves)
{
    const struct measure_context *context = curves->run->context;
    const uint64_t sets[] = {pow2_floor(context_l2_bytes(context) / 3), curves->dram_bytes};
    const int sms[] = {FLOW_EVERY_SM, context->sm};
    bool ok = true;
    for (size_t i = 0; ok && i < FLOW_TRAFFICS; i++)
        ok = !curves->request.has_traffic[i] || add_passes(curves, (enum traffic_kind)i);
    for (size_t sm = 0; sm < COUNT_OF(sms); sm++)
        for (size_t set = 0; set < COUNT_OF(sets); set++)
            for (size_t i = 0; ok && i < FLOW_MODES; i++)
                ok = !curves->request.has_mode[i] || add_chains(curves, i, sets[set], sms[sm]);
    return ok;
}

/* A mode that the GPU lacks is refused if it was asked for, and else noted in `skipped`. */
static bool settle_modes(struct flow_curves *curves, struct phrase *skipped)
{
    static const int capabilities[FLOW_MODES] = {0, 80, 90};
    const struct device_info *info = &curves->run->context->device->info;
    for (size_t i = 0; i < FLOW_MODES && error_none(); i++) {
        if (!curves->request.has_mode[i] ||
            device_require(info, capabilities[i], phrase_of("mode %s", flow_mode_name(i)).text) ||
            curves->request.needs_every_mode)
            continue;
        phrase_add(skipped, " ", "Skipped %s: %s.", flow_mode_words(i), error_text());
        error_clear();
        curves->request.has_mode[i] = false;
    }
    return error_none();
}

/* Fills in the default sizes, and returns how much memory they all need; 0 on failure. */
static uint64_t settle_sizes(struct flow_curves *curves)
{
    static const uint64_t in_flight_kib[] = {1,  2,  4,  6,  8,  10, 12, 16,
                                             20, 24, 32, 40, 48, 64, 80, 96};
    struct bandwidth_request *request = &curves->request;
    struct measure_context *context = curves->run->context;
    uint64_t l2_bytes = context_l2_bytes(context);
    uint64_t room_bytes = pow2_floor(device_room(context->device, (struct memory){0}));
    curves->dram_bytes = max_u64(min_u64(max_u64(GIB, pow2_floor(64 * l2_bytes)), room_bytes),
                                 2 * pow2_floor(DRAM_CAPACITIES * l2_bytes - 1));
    for (size_t i = 0, given = request->in_flight.count; !given && i < COUNT_OF(in_flight_kib); i++)
        request->in_flight.bytes[request->in_flight.count++] = in_flight_kib[i] * KIB;
    if (request->sets.count == 0 &&
        !size_list_add_range(&request->sets, (struct size_range){16 * KIB, curves->dram_bytes},
                             request->steps, FLOW_GRAIN_BYTES))
        return 0;
    return max_u64(request->sets.bytes[request->sets.count - 1],
                   memchr(request->has_mode, true, sizeof request->has_mode) ? curves->dram_bytes
                                                                             : 0);
}

static bool measure_curves(struct flow_curves *curves)
{
    const struct device_run *run = curves->run;
    size_t rows_before = run->result->rows.row_count;
    struct phrase skipped = {""};
    if (!settle_modes(curves, &skipped))
        return false;
    uint64_t bytes = settle_sizes(curves);
    if (!bytes ||
        !flow_bench_open(&curves->bench, run->context, bytes / FLOW_GRAIN_BYTES * FLOW_GRAIN_BYTES,
                         curves->request.precision_pct))
        return false;
    rows_introduce(run);
    if (*skipped.text)
        result_say(run->result, "%s", skipped.text);
    if (!add_all(curves))
        return false;
    bandwidth_conclude(run, run->result->rows.row_count - rows_before);
    return true;
}

bool bandwidth_measure(const struct device_run *run)
{
    const struct bandwidth_request *own = run->settings->own;
    if (own && own->memory_count > 0)
        return link_measure(run);
    struct flow_curves *curves = alloc_array(1, sizeof *curves);
    if (!curves)
        return false;
    curves->run = run;
    curves->request = own ? *own
                          : (struct bandwidth_request){{true, true, true},
                                                       {true, true, true},
                                                       .steps = BANDWIDTH_STEPS,
                                                       .precision_pct = BANDWIDTH_PRECISION_PCT};
    bool ok = measure_curves(curves);
    free(curves);
    return ok;
}
