/* What a command yields: rows, findings and a summary for people. A command prints nothing; the
 * driver listens to the result and writes it in every format. */
#pragma once

#include "base/error.h"
#include "table.h"

enum { RESULT_SCHEMA = 1 };

enum part_type {
    PART_HEADING,
    PART_PARAGRAPH, /* wrapped to the terminal; JSON lists these under "notes" */
    PART_VERBATIM,  /* a text drawing or code, line for line */
    PART_FINDING,   /* a table of conclusions; JSON has it under its name */
    PART_WARNING,   /* goes to standard error at once; JSON lists these under "warnings" */
};

/* What a part is, where a report treats it apart from the others of its type. */
enum part_kind {
    KIND_PLAIN,
    KIND_DEVICE,        /* the heading that names the device */
    KIND_QUESTION,      /* a paragraph, whose detail is "TOPIC ID" */
    KIND_ANSWER,        /* the paragraph after it, whose detail is the answer's standing */
    KIND_SKIPPED,       /* a paragraph on questions that were not asked */
    KIND_NOISY_ROWS,    /* a warning that counts them */
    KIND_DOUBTFUL_ROWS, /* a warning that counts drifted or disturbed rows */
    KIND_WITHHELD,      /* a warning that figures are left out */
};

struct part_label {
    enum part_kind kind;
    char detail[96];
};

struct result_part {
    enum part_type type;
    struct part_label label;
    char *text; /* a finding's name */
    struct table table;
    const char *shown; /* a finding's columns for people, "level,latency_ns"; NULL shows none */
    struct result_part *next;
};

/* Where the summary goes when the output is in the table format. */
enum summary_place {
    SUMMARY_AFTER_ROWS,
    SUMMARY_FOR_ROWS, /* in place of the rows, unless --format asks for them */
    SUMMARY_FIRST,    /* likewise, but rows that are asked for come after it */
};

struct result;

/* Any member may be NULL. */
struct result_listener {
    bool (*row)(void *context, const struct result *result); /* the last row is finished */
    void (*warning)(void *context, const char *text);
    void (*progress)(void *context, const char *what, size_t done, size_t total);
    void *context;
};

struct result {
    const char *kind; /* the command's name */
    char run_id[24];
    char time[24]; /* the start, in UTC */
    struct table rows;
    const char *shown; /* the rows' columns for people; NULL shows all */
    enum summary_place summary_place;
    unsigned disturbances;     /* why rows are disturbed: a set of enum disturbance */
    int status;                /* the exit status of a run that finished: 0, or what it concluded */
    struct result_part *parts; /* in order of appearance */
    struct result_listener listener;
    bool row_refused; /* the listener could not take a row, so further measuring is wasted */
};

void result_init(struct result *result, const char *kind);
void result_free(struct result *result);

/* Fills kind, schema, run_id, version and time of the last row, where they are empty. */
void result_stamp_row(struct result *result);
/* Ends the last row of `rows`: calls result_stamp_row and has the row written. The first row fixes
 * the file's columns, so it must put every column, even an empty one. */
bool result_end_row(struct result *result);

/* A new table of conclusions at this point of the summary; NULL on failure. Findings of one name
 * are one array in JSON. */
struct table *result_finding(struct result *result, const char *name, const char *shown);

void result_heading(struct result *result, const char *format, ...) PRINTF_LIKE(2);
void result_say(struct result *result, const char *format, ...) PRINTF_LIKE(2);
void result_verbatim(struct result *result, const char *format, ...) PRINTF_LIKE(2);
/* A warning that was already given is not repeated. */
void result_warn(struct result *result, const char *format, ...) PRINTF_LIKE(2);
/* Any of those four, with a label. `detail` may be NULL. */
void result_add(struct result *result, enum part_type type, enum part_kind kind, const char *detail,
                const char *format, ...) PRINTF_LIKE(5);
void result_progress(const struct result *result, const char *what, size_t done, size_t total);
