/* l2chase report: every measurement of one device, on one page. */
#include "report.h"

#include "app/options.h"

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
    struct report report = {experiments, experiment_count, .result = result};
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
    .details = "Runs the sweep and every other experiment on the memory hierarchy. DIR gets their "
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
