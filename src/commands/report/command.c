/* l2chase report: every measurement of one device, on one page. */
#include "report.h"

#include "app/options.h"
#include "commands/map_addresses.h"

#include <strings.h>

static const struct cli_option option_folder = {
    .name = "output",
    .letter = 'o',
    .type = CLI_PATH,
    .value_name = "DIR",
    .help = "measure, and write the data, summary.json, the plots and index.html into DIR"};

static const struct cli_option option_from = {
    .name = "from",
    .type = CLI_PATH,
    .value_name = "DIR",
    .help =
        "measure nothing, and write summary.json, the plots and index.html of the report in DIR"};

extern const struct command command_sweep, command_hist, command_map, command_load, command_explain,
    command_geometry, command_bandwidth, command_handoff;

static const enum memory_kind other_memories[] = {MEMORY_SHARED, MEMORY_CLUSTER, MEMORY_CONSTANT,
                                                  MEMORY_TEXTURE, MEMORY_HOST};

static const struct command addresses = {.name = "map",
                                         .plot = {.script = "map_addresses.gp"},
                                         .measure = map_addresses_measure,
                                         .needs = GPU_ABILITIES};

static const struct report_plan plans[] = {
    {"sweep", "Latency against size", .command = &command_sweep},
    {"memories", "Other memories", &command_sweep, other_memories,
     .memory_count = COUNT_OF(other_memories)},
    {"hist", "Single loads", .command = &command_hist},
    {"map", "From each SM", .command = &command_map},
    {"load", "Under load", .command = &command_load},
    {"hops", "Copies and atomics", &report_hops, .is_optional = true},
    {"addresses", "The home of a line", &addresses, .is_optional = true},
    {"handoff", "From SM to SM", &command_handoff, .is_optional = true},
    {"bandwidth", "Bytes in flight", &command_bandwidth, .is_optional = true},
    {"explain", "Persistence and caching", .command = &command_explain},
    {"geometry", "Cache geometry", .command = &command_geometry},
};
_Static_assert(COUNT_OF(plans) < PAGE_MAX_SECTIONS, "the page needs room for every section");

static bool redraw(const struct cli_args *args, const struct report *report, const char *folder)
{
    const struct cli_option *given =
        options_first_given(args, (const struct cli_option *const[]){DEVICE_OPTIONS, NULL});
    if (given)
        return failure(STATUS_USAGE, "--from measures nothing, so --%s has no effect; leave it out",
                       given->name);
    return report_redraw(report, folder);
}

static bool run_report(const struct cli_args *args, struct result *result)
{
    struct report report = {plans, COUNT_OF(plans), .result = result};
    const char *folder = cli_text(args, &option_folder), *from = cli_text(args, &option_from);
    if (!folder == !from)
        return failure(STATUS_USAGE,
                       "report needs one folder; give -o DIR to measure, or --from DIR "
                       "to draw an earlier report in its place");
    if (strcasecmp(cli_text(args, &option_device), "all") == 0)
        return failure(STATUS_USAGE,
                       "a report is of one device, not --device all; give its number");
    if (!command_read_plot_options(args, &report.plot_options))
        return false;
    if (from)
        return redraw(args, &report, from);
    settings_read_device(args, &report.settings);
    return report_record(&report, folder);
}

static const struct cli_option *const options[] = {&option_folder, &option_from, DEVICE_OPTIONS,
                                                   PLOT_OPTIONS, NULL};

const struct command command_report = {
    .name = "report",
    .summary = "measure the whole hierarchy, and write one page to send to a colleague",
    .details = "Runs the sweep, sweeps of the other memories and of copies and atomics, hist, map, "
               "load, map --addresses, handoff, bandwidth, explain and geometry. DIR gets their "
               "CSV and JSON files, "
               "their plots, a self-contained index.html, and the headline figures as "
               "summary.json. What the device cannot do is skipped, and the page says why. Without "
               "gnuplot only the data is written, and --from draws the page later.",
    .examples = "l2chase report -o h100\n"
                "l2chase report --from h100",
    .options = options,
    .output = OUTPUT_OWN,
    .run = run_report,
};
