/* Finds the start of a table. A header with a separator and names that l2chase knows is one at
 * once. Any other looks like a line of text: it is a heading, and counts only once a row below it
 * fits. */
#pragma once

#include "column_map.h"

/* A comma comes late, since it may be a decimal mark beside any of the others. */
#define SEPARATORS "\t;|,"

struct table_start {
    struct column_map map;
    char heading[CSV_MAX_LINE_BYTES]; /* the last line that may be a header */
    size_t heading_length;
    size_t heading_line; /* 0 if there is none, or if rows have followed it */
    size_t unfit_line;   /* the first line below it that starts like a row, and is none */
    size_t stray_line, stray_width; /* the last line above the first header that has numbers */
    struct quoted_line {
        size_t number;
        char text[48];
    } words, unknown_header; /* the last line without numbers, and the one above the stray rows */
    struct fields titles;
    struct layout layout; /* the result */
};

/* Whether the present line is a header at once; its layout is then in `start`. */
bool table_start_try_header(struct table_start *start, const struct lines *lines);
/* Keeps the present line if it may be a header, and returns whether it did. */
bool table_start_note_heading(struct table_start *start, const struct lines *lines);
/* Whether the present line is the first row of a table. If so it is in `fields` and `numbers`, and
 * the table's layout in `start`. False may come with a failure. */
bool table_start_try_row(struct table_start *start, const struct lines *lines,
                         struct fields *fields, struct number *numbers);
/* Notes a line above the first table that is neither, for table_start_refuse. */
void table_start_note_stray(struct table_start *start, const struct lines *lines);
/* Records why no table has started. Returns false. */
bool table_start_refuse(const struct table_start *start, const struct lines *lines);
