/* l2chase bandwidth: its options. */
#include "bandwidth.h"

#include "app/select_device.h"
#include "base/alloc.h"
#include "commands/traffic_option.h"
#include "experiments/bandwidth/flow_point.h"

#include <stdlib.h>

static const struct cli_option option_in_flight = {
    "in-flight", 0, CLI_SIZES, "SIZES",
    .help = "bytes in flight per SM, from 512 to 128K; the most that fits is measured too, to find "
            "the peak"};

static const struct cli_option option_fetch = {
    "mode",
    0,
    CLI_CHOICES,
    "MODES",
    "how the chains read, by default in every way that the GPU has",
    .choice = flow_mode_name};

/* The list is made for chains, which have two nodes at least, so its stride is half the least size.
 */
static bool read_sizes(const struct cli_args *args, const struct cli_option *option, int steps,
                       struct size_range limits, struct size_list *sizes)
{
    struct size_range ranges[CLI_MAX_RANGES];
    size_t count = cli_sizes(args, option, ranges);
    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = ranges[i].from < limits.from ? ranges[i].from : ranges[i].to;
        if (bytes < limits.from || bytes > limits.to)
            return failure(STATUS_USAGE, "--%s %s is out of range; ask for %s to %s", option->name,
                           units_size((double)bytes).text, units_size((double)limits.from).text,
                           units_size((double)limits.to).text);
        if (!size_list_add_range(sizes, ranges[i], steps, limits.from / 2))
            return error_enclose(phrase_of("--%s ", option->name).text, "%s", "");
    }
    return true;
}

static void read_choices(const struct cli_args *args, const struct cli_option *option, bool *has)
{
    int chosen[CLI_MAX_CHOICES];
    for (size_t i = cli_choices(args, option, chosen); i-- > 0;)
        has[chosen[i]] = true;
}

static bool read_request(const struct cli_args *args, struct bandwidth_request *request)
{
    bool asks_for_sets = cli_given(args, &option_ws) || cli_given(args, &option_traffic);
    bool asks_for_chains = cli_given(args, &option_in_flight) || cli_given(args, &option_fetch);
    int steps = (int)cli_number(args, &option_steps);
    request->steps = cli_given(args, &option_steps) ? steps : BANDWIDTH_STEPS;
    request->precision_pct = cli_number(args, &option_precision);
    request->needs_every_mode = cli_given(args, &option_fetch);
    if (asks_for_sets || !asks_for_chains)
        read_choices(args, &option_traffic, request->has_traffic);
    for (size_t i = 0; i < FLOW_MODES; i++)
        request->has_mode[i] = !request->needs_every_mode && (asks_for_chains || !asks_for_sets);
    read_choices(args, &option_fetch, request->has_mode);
    return read_sizes(args, &option_ws, steps, (struct size_range){FLOW_GRAIN_BYTES, 1024 * GIB},
                      &request->sets) &&
           read_sizes(args, &option_in_flight, steps,
                      (struct size_range){FLOW_LEAST_HOP_BYTES,
                                          (uint64_t)FLOW_MAX_WARPS * FLOW_MOST_HOP_BYTES},
                      &request->in_flight);
}

static bool run_bandwidth(const struct cli_args *args, struct result *result)
{
    struct bandwidth_request *request = alloc_array(1, sizeof *request);
    struct settings settings = {.own = request};
    bool ok = request && read_request(args, request);
    if (ok)
        settings_read_device(args, &settings);
    ok = ok && measure_devices(command_find(result->kind), &settings, result);
    free(request);
    return ok;
}

static const struct cli_option *const options[] = {
    &option_ws,        &option_traffic, &option_in_flight, &option_fetch, &option_steps,
    &option_precision, &option_device,  &option_sm,        NULL};

const struct command command_bandwidth = {
    .name = "bandwidth",
    .summary = "measure bandwidth, and the bytes that a kernel must keep in flight",
    .details = "All SMs read, write or copy working sets from L1 to DRAM. Then they run many "
               "dependent chains of loads, cp.async or bulk copies (TMA) from L2 and from DRAM, "
               "with ever more bytes in flight, and so does one SM alone. --ws or --traffic asks "
               "for only the first, and --in-flight or --mode for only the second.",
    .examples = "l2chase bandwidth --plot bandwidth.svg\n"
                "l2chase bandwidth --ws 16M:128M --traffic write\n"
                "l2chase bandwidth --in-flight 16K:64K --mode bulk",
    .options = options,
    .shown = "series,level,traffic,mode,ws_bytes,in_flight_bytes,bandwidth_gb_s,ci95_pct,status",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {.script = "bandwidth.gp"},
    .run = run_bandwidth,
    .measure = bandwidth_measure,
    .needs = GPU_ABILITIES,
};
