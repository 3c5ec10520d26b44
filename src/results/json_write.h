/* A result as JSON. Errors show on the stream, not here. */
#pragma once

#include "csv_write.h"
#include "result.h"

void write_json_string(FILE *stream, const char *text); /* in quotes, and escaped */

/* The start, each row, then the end with the findings. `error` is NULL for a finished run. */
void write_json_start(FILE *stream, const struct result *result);
void write_json_row(FILE *stream, const struct table *table, size_t row, size_t columns);
void write_json_end(FILE *stream, const struct result *result, const char *error);
/* Ends a file that was cut short after its start or a row, so that it is valid JSON. */
extern const char write_json_cut_end[];
