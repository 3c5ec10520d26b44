/* Finds the start of a table whose header is separated only by blanks, or has no names that l2chase
 * knows. Such a header looks like any line of text, so it counts only once a row below it fits. */
#pragma once

#include "column_map.h"

struct table_start {
    struct column_map map;
    char heading[CSV_MAX_LINE_BYTES]; /* the last line that may be a header */
    size_t heading_length;
    size_t heading_line; /* 0 if there is none, or if rows have followed it */
    size_t unfit_line;   /* the first line below it that starts like a row, and is none */
    struct fields titles;
    struct layout layout; /* the result */
};

/* Keeps the present line if it may be a header, and returns whether it did. */
bool table_start_note_heading(struct table_start *start, const struct lines *lines);
/* Whether the present line is the first row of a table. If so it is in `fields` and `numbers`, and
 * the table's layout in `start`. False may come with a failure. */
bool table_start_try_row(struct table_start *start, const struct lines *lines,
                         struct fields *fields, struct number *numbers);
