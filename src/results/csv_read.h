/* Reads a result back, also after a spreadsheet or an editor has saved it, and the tables of other
 * tools. */
#pragma once

#include "table.h"

#include <stdio.h>

enum {
    CSV_MAX_FILE_BYTES = 1 << 30,
    CSV_MAX_LINES = 5000000,
    CSV_MAX_LINE_BYTES = 1 << 16,
    CSV_MAX_COLUMNS = 256,
    CSV_MAX_CELLS = 200000000,  /* rows times columns of the table */
    CSV_MAX_TITLE_LINES = 1000, /* above the first header */
    /* Of titles, comments and headers. Each is searched for a header, which is slow. */
    CSV_MAX_PROSE_LINES = 200000,
    CSV_MAX_PROSE_BYTES = 16 << 20,
};

/* Appends the file's rows to `table`; "-" is standard input. Column names become lower case, and
 * every row gets a `kind`. A failure names the file, the line and the cause, and adds no row. */
bool csv_read_file(const char *path, struct table *table);
/* The same, where `columns` is the value of --columns, or NULL. l2chase's own files ignore it. */
bool csv_read_file_as(const char *path, const char *columns, struct table *table);
/* The same for an open stream, which messages call `name`. */
bool csv_read_stream(FILE *stream, const char *name, const char *columns, struct table *table);
