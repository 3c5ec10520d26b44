/* Cuts a stream into lines, and a line into fields. */
#pragma once

#include "base/error.h"
#include "results/csv_read.h"

struct lines {
    FILE *source;
    FILE *stream; /* the source, with every kind of line ending turned into LF */
    const char *name;
    size_t number; /* of the line on which the present record starts */
    size_t inner_breaks;
    size_t total_bytes;
    size_t unbroken_bytes; /* read since the last line ending */
    bool follows_return, follows_bracket;
    char *line; /* the last one that was read */
    size_t line_room;

    char text[CSV_MAX_LINE_BYTES +
              1]; /* the present record, without its line ending and not terminated */
    size_t length;
    bool is_ended; /* by a line ending, which a file that was cut off lacks */
};

struct fields {
    size_t count; /* may exceed the array, whose last slot then stands for all the rest */
    size_t used;  /* up to the last one that is not empty */
    const char *text[CSV_MAX_COLUMNS + 1];
    char bytes[CSV_MAX_LINE_BYTES + 1];
};

/* For a zeroed `lines`. Close it also if this fails; the source stays open. */
bool lines_open(struct lines *lines, FILE *source, const char *name);
void lines_close(struct lines *lines);
/* The next record; false at the end and on failure. A quoted field, which starts after a
 * `separator`, may span lines. With a separator of 0, every line is a record. */
bool lines_next(struct lines *lines, char separator);
/* Splits the present record, and takes off quotes and the blanks around each field. */
void lines_split(const struct lines *lines, char separator, struct fields *fields);

/* Records a failure that names the file and a line. Returns false. */
bool lines_fail(const struct lines *lines, size_t number, const char *format, ...) PRINTF_LIKE(3);
