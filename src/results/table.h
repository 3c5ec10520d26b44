/* The one table type: named, typed columns, filled by commands and by the CSV reader. */
#pragma once

#include "columns.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum column_type {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_BYTES, /* a whole number that a terminal shows in KiB or MiB */
};

union cell {
    double number;    /* NAN when empty */
    const char *text; /* "" when empty */
};

struct column {
    const char *name;
    enum column_type type;
    int decimals;
    union cell *cells; /* one per row */
};

/* A zeroed table is empty and ready for use. It owns copies of all its text. */
struct table {
    struct column *columns;
    size_t column_count;
    size_t row_count;
    size_t row_capacity;
    struct text_block *texts;
};

void table_free(struct table *table);
const char *table_keep_text(struct table *table,
                            const char *text); /* a copy that it owns; NULL on failure */

/* Makes `table` the owner of the copies that `from` has made. They keep their addresses. */
void table_take_texts(struct table *table, struct table *from);

/* Writing. If memory runs out, the error is recorded and the call does nothing. */
bool table_add_row(struct table *table); /* all cells empty */
/* The index of the column of this name, which is added if it is new; -1 on failure. */
int table_add_column(struct table *table, const char *name, enum column_type type, int decimals);
void table_set_text(struct table *table, size_t row, int column, const char *text);
void table_clear_cell(struct table *table, size_t row, int column);

/* These fill a cell of the last row, and add the column on first use. NAN or NULL is empty. */
void table_put(struct table *table, const char *name,
               double value); /* a number, as the schema has it */
void table_put_text(struct table *table, const char *name, const char *text);
void table_put_real(struct table *table, const char *name, double value, int decimals);
void table_put_bytes(struct table *table, const char *name, double value);
/* Copies one cell of another table's column into the last row. */
void table_put_cell(struct table *table, const struct column *from, size_t row);
/* Adds all rows of `from`. */
void table_append(struct table *table, const struct table *from);
/* Copies every cell of one row of `from` into the last row. */
void table_put_row(struct table *table, const struct table *from, size_t row);

/* Reading. A missing column has the index -1; it and a column of the other type read as empty. */
int table_find(const struct table *table, const char *name);
/* How many rows, from `first_row` on, hold this text in this column. */
size_t table_count(const struct table *table, size_t first_row, const char *name, const char *text);
double table_number(const struct table *table, size_t row, const char *name);
const char *table_text(const struct table *table, size_t row, const char *name);

static inline double table_number_at(const struct table *table, size_t row, int column)
{
    if (column < 0 || table->columns[column].type == COLUMN_TEXT)
        return NAN;
    return table->columns[column].cells[row].number;
}

static inline const char *table_text_at(const struct table *table, size_t row, int column)
{
    if (column < 0 || table->columns[column].type != COLUMN_TEXT)
        return "";
    return table->columns[column].cells[row].text;
}
