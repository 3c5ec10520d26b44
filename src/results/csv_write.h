/* A table as CSV. Errors show on the stream, not here. */
#pragma once

#include "table.h"

#include <stdio.h>

struct cell_text {
    char text[400]; /* holds the largest double in full */
};

/* A number as CSV and JSON hold it; "" for an empty cell. */
struct cell_text write_number(const struct column *column, size_t row);

/* These write only the first `columns` columns: a table can gain columns after the file's header
 * was written. */
void write_csv_header(FILE *stream, const struct table *table, size_t columns);
void write_csv_row(FILE *stream, const struct table *table, size_t row, size_t columns);
bool write_csv(FILE *stream, const void *table); /* header and rows; always true */
