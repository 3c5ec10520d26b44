/* l2chase report: every measurement of one device, on one page. */
#include "report.h"

#include "app/options.h"

#include <strings.h>

static const struct cli_option option_folder = {
    .name = "output",
    .letter = 'o',
    .type = CLI_PATH,
    .value_name = "DIR",
    .help = "measure, and write the data, the plots and index.html into DIR",
};

static const struct cli_option option_from = {
    .name = "from",
    .type = CLI_PATH,
    .value_name = "DIR",
    .help = "measure nothing, and draw the plots and index.html of the report in DIR",
};

static const char *const other_memories[] = {"shared",  "cluster", "constant",
                                             "texture", "host",    NULL};

static const struct report_plan plans[] = {
    {"sweep", "Latency against size", &command_sweep, NULL},
    {"memories", "Other memories", &command_sweep, other_memories},
    {"hist", "Single loads", &command_hist, NULL},
    {"map", "From each SM", &command_map, NULL},
    {"load", "Under load", &command_load, NULL},
    {"explain", "Persistence and caching", &command_explain, NULL},
    /* Last, because it frees most of the GPU's memory, which slows DRAM for some tenths of a
       second. */
    {"geometry", "Cache geometry", &command_geometry, NULL},
};
_Static_assert(COUNT_OF(plans) < PAGE_MAX_SECTIONS, "the page needs room for every section");

static const struct cli_option *const passed[] = {DEVICE_OPTIONS, NULL};

static bool redraw(const struct report *report, const char *folder)
{
    const struct cli_option *given = options_first_given(report->args, passed);
    if (given)
        return failure(STATUS_USAGE, "--from measures nothing, so --%s has no effect; leave it out",
                       given->name);
    if (!report_draw(report, folder))
        return false;
    result_verbatim(report->result, "Wrote the report to %s", REPORT_PAGE(folder));
    return true;
}

static bool run_report(const struct cli_args *args, struct result *result)
{
    const struct report report = {plans, COUNT_OF(plans), args, passed, result};
    const char *folder = cli_text(args, &option_folder), *from = cli_text(args, &option_from);
    if (!folder == !from)
        return failure(STATUS_USAGE,
                       "report needs one folder; give -o DIR to measure, or --from DIR "
                       "to draw an earlier report in its place");
    if (strcasecmp(cli_text(args, &option_device), "all") == 0)
        return failure(STATUS_USAGE,
                       "a report is of one device, not --device all; give its number");
    return from ? redraw(&report, from) : report_record(&report, folder);
}

static const struct cli_option *const options[] = {&option_folder, &option_from, DEVICE_OPTIONS,
                                                   &option_unit, NULL};

const struct command command_report = {
    .name = "report",
    .summary = "measure the whole hierarchy, and write one page to send to a colleague",
    .details = "Runs the sweep, a sweep of the other memories, hist, map, load, explain and "
               "geometry. DIR gets their CSV and JSON files, their plots, and a self-contained "
               "index.html. What the device cannot do is skipped, and the page says why. Without "
               "gnuplot only the data is written, and --from draws the page later.",
    .examples = "l2chase report -o h100\n"
                "l2chase report --from h100",
    .options = options,
    .output = OUTPUT_OWN,
    .run = run_report,
};
