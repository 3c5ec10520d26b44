/* The commands, and the options that mean the same in all of them. */
#pragma once

#include "cli.h"
#include "results/result.h"

enum command_output {
    /* Rows go to standard output or -o; the driver adds --output, --format, --plot and --unit. */
    OUTPUT_ROWS,
    /* The command writes what its own -o names; the driver shows only its summary. */
    OUTPUT_OWN,
};

struct command {
    const char *name;
    const char *summary;                         /* one line */
    const char *details;                         /* a paragraph for --help and the man page */
    const char *examples;                        /* command lines, one per line */
    const char *operands;                        /* "FILE..."; NULL refuses any */
    const char *(*operand_choice)(size_t index); /* where operands are words from a list */
    const struct cli_option *const *options;     /* ends with NULL; --help and --quiet are added */
    enum command_output output;
    bool (*run)(const struct cli_args *args, struct result *result);
};

extern const struct command command_sweep, command_devices, command_levels, command_hist,
    command_map, command_plot, command_persist, command_explain, command_geometry, command_load,
    command_report, command_compare;

/* In the order of the help; NULL after the last. The first is the default. */
const struct command *command_at(size_t index);
const char *command_name_at(size_t index);
const struct command *command_find(const char *name); /* NULL if there is none */

enum { COMMAND_MAX_OPTIONS = 64 };
struct command_options {
    const struct cli_option *list[COMMAND_MAX_OPTIONS + 1]; /* ends with NULL */
};
/* The command's own options, then those that the driver adds. */
struct command_options command_options(const struct command *command);

extern const struct cli_option option_output, option_format, option_plot, option_quiet, option_help;
extern const struct cli_option option_unit; /* cycles or ns, in the order of enum latency_unit */

/* Parses a command's arguments, runs it and writes its result. Returns the exit status, and
 * has printed the error if there was one. */
int driver_run(const struct command *command, int argc, char **argv);
