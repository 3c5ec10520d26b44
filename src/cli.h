/* Options declared as data: parsing, checking and help. Knows no command. */
#pragma once

#include "base/text.h"
#include "base/units.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum cli_type {
    CLI_FLAG,
    CLI_TEXT,
    CLI_PATH,
    CLI_INTEGER, /* min to max */
    CLI_REAL,    /* min to max */
    CLI_SIZE,    /* at least min bytes: 4096, 64k, 1.5G, "4 MiB" */
    CLI_SIZES,   /* a list of sizes and ranges, none zero: 16K,4M,32M:64M */
    CLI_CHOICE,
    CLI_CHOICES, /* a list; repeats are dropped */
};

struct cli_option {
    const char *name; /* without the dashes */
    char letter;      /* 0 for none */
    enum cli_type type;
    const char *value_name; /* "SIZE"; a number named "PERCENT" may end in % */
    const char *help;
    const char *preset; /* the value when the option is not given, as a user would type it */
    double min, max;    /* a max that is not above min sets no limit */
    const char *(*choice)(size_t index); /* the valid words; NULL after the last */
};

struct cli_args; /* a checked command line */

/* `options` ends with NULL, and argv[0] is skipped. NULL, with the error, on any wrong value.
 * A list option that is given twice has both lists; of any other the last value counts. */
struct cli_args *cli_parse(const struct cli_option *const *options, int argc, char **argv);
void cli_free(struct cli_args *args);

/* An option that was not given, or that this command does not have, reads as its preset. With no
 * preset it reads as NULL, NAN, -1 or an empty list. */
bool cli_given(const struct cli_args *args, const struct cli_option *option);
const char *cli_text(const struct cli_args *args, const struct cli_option *option);
double cli_number(const struct cli_args *args, const struct cli_option *option); /* also a size */
int cli_choice(const struct cli_args *args, const struct cli_option *option);

enum { CLI_MAX_CHOICES = 32, CLI_MAX_RANGES = 1024 };
size_t cli_choices(const struct cli_args *args, const struct cli_option *option,
                   int chosen[CLI_MAX_CHOICES]);
size_t cli_sizes(const struct cli_args *args, const struct cli_option *option,
                 struct size_range ranges[CLI_MAX_RANGES]);

size_t cli_operand_count(const struct cli_args *args);
const char *cli_operand(const struct cli_args *args, size_t index);

/* The largest size or integer: up to here a double holds every whole number. */
#define CLI_MAX_WHOLE (((uint64_t)1 << 53) - 1)

/* Pure parsers. Each returns NULL, or what is wrong with the text and the remedy. A fraction of a
 * unit is rounded to whole bytes. A single size may be zero; one in a list may not. */
const char *cli_read_size(const char *text, uint64_t *bytes);
const char *cli_read_sizes(const char *text, struct size_range ranges[CLI_MAX_RANGES],
                           size_t *count);

/* The index of `word` among the choices, ignoring case; -1 if it is none of them. */
int cli_find_choice(const char *(*choice)(size_t index), const char *word);

struct phrase cli_join_choices(const char *(*choice)(size_t index), const char *separator);
/* "-o, --output FILE" */
struct phrase cli_option_label(const struct cli_option *option);
/* The option's help, with its choices and its preset. */
struct phrase cli_option_help(const struct cli_option *option);
/* How sizes are written; NULL if none of the options takes one. */
const char *cli_size_help(const struct cli_option *const *options);

enum { CLI_HELP_COLUMNS = 80 };
void cli_write_options(FILE *stream, const struct cli_option *const *options);
