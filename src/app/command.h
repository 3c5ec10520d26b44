/* The commands, and the options that mean the same in all of them. */
#pragma once

#include "cli.h"
#include "output/plot/plot.h"
#include "rows.h"

enum command_output {
    /* Rows go to standard output or -o; the driver adds --output, --format and those of plots. */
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
    const char *shown; /* the columns of its rows that a terminal shows */
    enum summary_place summary_place;
    struct plot_spec plot;
    /* For a command that, given some option, writes another kind of rows, as `map --addresses`
     * does. The command fills their `kind` column itself. */
    struct {
        const char *kind;
        struct plot_spec plot;
    } other_rows;

    /* A measuring command has `measure`, which is called for each device. If it has options of its
     * own, it also has `run`, which reads them and passes them to measure_as_asked. A command that
     * measures nothing has only `run`. */
    bool (*run)(const struct cli_args *args, struct result *result);
    bool (*measure)(const struct device_run *run);
    /* May be NULL. Gets a device whose measuring has failed, and makes rows of the error. */
    bool (*describe_failure)(const struct device_run *run);
    unsigned needs; /* the set of enum ability that the device must have; 0 also runs on a CPU */
};

/* The commands in the order of the help, ended by NULL. The first is the default. */
void command_set_list(const struct command *const *list);
const struct command *command_at(size_t index); /* NULL after the last */
const char *command_name_at(size_t index);
const struct command *command_find(const char *name); /* NULL if there is none */
/* How rows of this kind are drawn: by the command whose `other_rows` they are, or else by
 * `usual`. */
struct plot_spec command_plot_of(const char *kind, const struct command *usual);

enum { COMMAND_MAX_OPTIONS = 64 };
struct command_options {
    const struct cli_option *list[COMMAND_MAX_OPTIONS + 1]; /* ends with NULL */
};
/* The command's own options, then those that the driver adds. */
struct command_options command_options(const struct command *command);

extern const struct cli_option option_output, option_format, option_plot, option_quiet, option_help;
extern const struct cli_option option_unit; /* cycles or ns, in the order of enum latency_unit */
extern const struct cli_option option_plot_size;

#define PLOT_OPTIONS &option_unit, &option_plot_size
bool command_read_plot_options(const struct cli_args *args, struct plot_options *options);

/* Parses a command's arguments, runs it and writes its result. Returns the exit status, and
 * has printed the error if there was one. */
int driver_run(const struct command *command, int argc, char **argv);
