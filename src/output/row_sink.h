/* Where a run's rows go as they finish: one file, in one format. */
#pragma once

#include "atomic_file.h"
#include "results/json_write.h"
#include "terminal.h"

enum row_format { FORMAT_UNCHOSEN = -1, FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

struct row_sink {
    struct atomic_file file;
    enum row_format format;
    bool format_chosen; /* by --format */
    bool to_stdout;
    bool to_terminal;
    bool to_disk;
    bool broken;    /* a write has failed */
    size_t rows;    /* safely written */
    size_t columns; /* those of the first row */
    struct text_layout layout;
    struct text_style style;
};

bool row_sink_open(struct row_sink *sink, const char *path, enum row_format format);
/* Whether the rows are held back, for a summary to stand in their place. */
bool row_sink_holds_rows(const struct row_sink *sink, const struct result *result);
bool row_sink_put(struct row_sink *sink, const struct result *result);
/* Ends the file, and puts it in place if the run has no fault. Otherwise the finished rows stay in
 * the draft. The table format ends with the summary. */
bool row_sink_close(struct row_sink *sink, const struct result *result);
