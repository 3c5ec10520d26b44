/* l2chase bandwidth: its options. */
#include "bandwidth.h"

#include "app/select_device.h"
#include "base/alloc.h"
#include "commands/link/link.h"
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

static const char *place_choice(size_t index)
{
    static const char *const names[] = {"device", "host", "host-wc", "peer:N"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const struct cli_option option_place = {"memory",
                                               0,
                                               CLI_TEXT,
                                               "MEMORIES",
                                               "the GPU's own, or a list of those across a link",
                                               "device",
                                               .choice = place_choice};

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

static bool read_links(const struct cli_args *args, struct bandwidth_request *request)
{
    static const struct cli_option *const of_own[] = {&option_traffic, &option_in_flight,
                                                      &option_fetch, NULL};
    const char *list = cli_text(args, &option_place);
    if (!settings_read_memories(list, GPU_ABILITIES, request->memories, &request->memory_count))
        return false;
    if (request->memory_count == 1 && request->memories->kind == MEMORY_DEVICE)
        request->memory_count = 0;
    for (size_t i = 0; i < request->memory_count; i++) {
        enum memory_kind kind = request->memories[i].kind;
        if (kind != MEMORY_HOST && kind != MEMORY_HOST_WC && kind != MEMORY_PEER)
            return failure(STATUS_USAGE,
                           "bandwidth cannot measure --memory '%.200s'; give device alone, or any "
                           "of host, host-wc and peer:N",
                           list);
    }
    const struct cli_option *given = options_first_given(args, of_own);
    return request->memory_count == 0 || !given ||
           failure(STATUS_USAGE, "--%s applies only to device memory; leave it or --memory out",
                   given->name);
}

static bool read_request(const struct cli_args *args, struct bandwidth_request *request)
{
    if (!read_links(args, request))
        return false;
    bool asks_for_sets = cli_given(args, &option_ws) || cli_given(args, &option_traffic);
    bool asks_for_chains = cli_given(args, &option_in_flight) || cli_given(args, &option_fetch);
    int steps = (int)cli_number(args, &option_steps);
    request->steps = cli_given(args, &option_steps) ? steps
                     : request->memory_count        ? LINK_STEPS
                                                    : BANDWIDTH_STEPS;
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
    &option_ws,    &option_traffic,   &option_in_flight, &option_fetch, &option_steps,
    &option_place, &option_precision, &option_device,    &option_sm,    NULL};

const struct command command_bandwidth = {
    .name = "bandwidth",
    .summary = "measure bandwidth, and the bytes that a kernel must keep in flight",
    .details = "All SMs read, write or copy working sets from L1 to DRAM. Then they run many "
               "dependent chains of loads, cp.async or bulk copies (TMA) from L2 and from DRAM, "
               "with ever more bytes in flight, and so does one SM alone. --ws or --traffic asks "
               "for only the first, and --in-flight or --mode for only the second. With --memory "
               "host or peer:N it instead times copies to the GPU, from it and both ways, and a "
               "kernel's direct reads, at each size of --ws.",
    .examples = "l2chase bandwidth --plot bandwidth.svg\n"
                "l2chase bandwidth --ws 16M:128M --traffic write\n"
                "l2chase bandwidth --in-flight 16K:64K --mode bulk\n"
                "l2chase bandwidth --memory host",
    .options = options,
    .shown = "series,level,traffic,mode,ws_bytes,in_flight_bytes,bandwidth_gb_s,ci95_pct,status",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {.script = "bandwidth.gp"},
    .other_rows = {LINK_KIND, {"bandwidth_link.gp", .runs = RUNS_BY_SETUP}},
    .run = run_bandwidth,
    .measure = bandwidth_measure,
    .needs = GPU_ABILITIES,
};
