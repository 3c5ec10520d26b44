/* Cuts a stream into lines. */
#pragma once

#include "base/error.h"
#include "fields.h"

struct lines {
    FILE *source;
    FILE *stream; /* the source, with every kind of line ending turned into LF */
    char buffer[1 << 16];
    const char *name;
    size_t number; /* of the line on which the present record starts */
    size_t inner_breaks;
    size_t total_bytes;
    size_t unbroken_bytes; /* read since the last line ending */
    bool follows_return, follows_bracket;
    char *line; /* the last one that was read */
    size_t line_room;

    /* The present record, without its line ending. */
    char text[CSV_MAX_LINE_BYTES + 1];
    size_t length;
    bool is_ended; /* by a line ending, which a file that was cut off lacks */
};

/* For a zeroed `lines`. Close it also if this fails; the source stays open. */
bool lines_open(struct lines *lines, FILE *source, const char *name);
void lines_close(struct lines *lines);
/* The next record; false at the end and on failure. A quoted field, which starts after a
 * `separator`, may span lines. With a separator of 0 or BLANKS, every line is a record. */
bool lines_next(struct lines *lines, char separator);

/* These look at the present record, past its leading blanks. */
char lines_first_character(const struct lines *lines); /* 0 if it is blank */
bool lines_starts_with_digit(const struct lines *lines);
bool lines_is_ornament(const struct lines *lines); /* blank, or a rule such as |---|---| */

/* Records a failure that names the file and a line. Returns false. */
bool lines_fail(const struct lines *lines, size_t number, const char *format, ...) PRINTF_LIKE(3);
