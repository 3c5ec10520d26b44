/* What each field of a table's rows holds, as its header says. */
#pragma once

#include "fields.h"
#include "names.h"
#include "number.h"

struct slot {
    int column; /* in the table; -1 for a field that is ignored */
    enum content content;
    double unit_bytes;    /* of a size that is written without a unit; 0 if the header names none */
    enum content derived; /* of a column with ROLE_DERIVED, whose `content` is CONTENT_OTHER */
};

/* R's write.table starts each row with a name for which the header has no title. */
enum row_names { ROW_NAMES_NONE, ROW_NAMES_QUOTED, ROW_NAMES_COUNTED };

struct layout {
    char separator;    /* 0 before the first header */
    bool is_commented; /* the header starts with #, as NumPy writes it */
    bool is_quoted;
    bool keeps_places; /* see fields_join_units */
    bool is_mapped;    /* by --columns */
    enum row_names row_names;
    size_t header_line;
    size_t rows; /* read so far */
    size_t width;
    size_t empty_titles; /* after those, as a spreadsheet leaves them */
    /* How many fields every row must have: all but the CONTENT_OTHER ones at the end. */
    size_t needed;
    /* Two fields that may each be the size, or each the latency; equal if there are none. */
    size_t size_rivals[2], latency_rivals[2];
    struct slot slot[CSV_MAX_COLUMNS];
    char name[CSV_MAX_COLUMNS][COLUMN_NAME_BYTES]; /* "" for a field that is ignored */
};

/* Splits a line as a header. Returns whether it is a comment, whose # is then no field. */
bool layout_split_titles(const char *line, size_t length, char separator, struct fields *titles);
/* Whether the titles are a header by l2chase's names, or by ones that mean the same. */
bool layout_is_header(const struct fields *titles);
/* Names the fields after their titles. */
void layout_name_fields(struct layout *layout, const struct fields *titles);
void layout_set_field(struct layout *layout, size_t field, const char *name, double unit_bytes);
int layout_find(const struct layout *layout, const char *name); /* -1 if no field has it */

/* Splits a line as a row, and leaves out its row name. */
void layout_split_row(struct layout *layout, const char *line, size_t length,
                      struct fields *fields);
/* Whether the fields only repeat the units of the header, as in "bytes,ns". */
bool layout_is_units_row(const struct layout *layout, const struct fields *fields);
/* Reads a field as a number, with or without its column's unit. */
bool layout_read_number(const struct layout *layout, size_t field, const char *text,
                        struct number *number);
/* The first field that should be a number and is not; `needed` if all are. The numbers of repeated
 * fields stay as they are. */
size_t layout_read_numbers(const struct layout *layout, const struct fields *fields,
                           struct number *numbers);
/* False, with no failure, if the fields are no row: the line may be a header or a title. */
bool layout_fits(const struct layout *layout, const struct fields *fields, struct number *numbers);
