/* Cuts a stream into lines, and a line into fields. */
#pragma once

#include "base/error.h"
#include "results/csv_read.h"

struct lines {
    FILE *stream;
    const char *name;
    size_t number; /* of the line on which the present record starts */
    size_t inner_breaks;
    size_t total_bytes;
    size_t next, filled; /* the unread part of the buffer */
    bool is_drained;

    const char *text; /* the present record, without its line ending and not terminated */
    size_t length;
    bool is_ended; /* by a line ending, which a file that was cut off lacks */
    char buffer[4 * CSV_MAX_LINE_BYTES];
};

struct fields {
    size_t count; /* may exceed the array, whose last slot then stands for all the rest */
    size_t used;  /* up to the last one that is not empty */
    const char *text[CSV_MAX_COLUMNS + 1];
    char bytes[CSV_MAX_LINE_BYTES + 1];
};

/* The next record; false at the end and on failure. A quoted field, which starts after a
 * `separator`, may span lines. With a separator of 0, every line is a record. */
bool lines_next(struct lines *lines, char separator);
/* Splits the present record, and takes off quotes and the blanks around each field. */
void lines_split(const struct lines *lines, char separator, struct fields *fields);

/* Records a failure that names the file and a line. Returns false. */
bool lines_fail(const struct lines *lines, size_t number, const char *format, ...) PRINTF_LIKE(3);
