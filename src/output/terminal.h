/* Tables and summaries for people. Errors show on the stream, not here. */
#pragma once

#include "results/csv_write.h"
#include "results/result.h"

/* For people: "latency_ns" is headed "latency (ns)", and 4194304 bytes read "4 MiB". */
struct cell_text write_heading(const char *name);
/* The cell's own text, or its number in `buffer`; "" for an empty cell. */
const char *write_cell(const struct column *column, size_t row, struct cell_text *buffer);

enum { LAYOUT_MAX_COLUMNS = 64 };

struct text_layout {
    size_t count;
    int columns[LAYOUT_MAX_COLUMNS]; /* indices into the table */
    size_t widths[LAYOUT_MAX_COLUMNS];
};

/* The `shown` columns (NULL is all) that the table has, less those that are empty in all rows. */
struct text_layout layout_fitted(const struct table *table, const char *shown);
/* The `shown` columns, empty or not, with room for rows that are yet to come. */
struct text_layout layout_open(const struct table *table, const char *shown);

struct text_style {
    size_t width; /* of paragraphs */
    bool colour;
};

void write_text_header(FILE *stream, const struct table *table, const struct text_layout *layout,
                       struct text_style style);
/* A cell that does not fit widens its column for the rows after it. */
void write_text_row(FILE *stream, const struct table *table, size_t row, struct text_layout *layout,
                    struct text_style style);
void write_text_table(FILE *stream, const struct table *table, const char *shown,
                      struct text_style style);

/* The summary is every part but the warnings and the findings that show no column. */
bool write_has_summary(const struct result *result);
void write_summary(FILE *stream, const struct result *result, struct text_style style);
