/* A header and the rows below it. Concatenated files are several sections. */
#pragma once

#include "lines.h"
#include "names.h"
#include "number.h"

struct slot {
    int column; /* in the table; -1 for a field that is ignored */
    enum content content;
};

/* A cell such as 1,234, which waits until the section has shown its decimal mark. */
struct doubt {
    size_t row, line;
    struct slot slot;
    enum decimal_mark mark;
};

struct section {
    struct table *table;
    const struct lines *lines;
    char separator;    /* 0 before the first header */
    bool is_commented; /* the header starts with #, as NumPy writes it */
    size_t header_line, first_row;

    struct slot slot[CSV_MAX_COLUMNS];
    size_t width;
    size_t needed; /* the fields that every row has: all but added columns at the end */
    int kind, schema, status, ws_bytes, latency_cycles, latency_ns, nodes, stride_bytes;

    unsigned marks_seen;
    struct doubt *doubts;
    size_t doubt_count, doubt_capacity;
    size_t least_detail; /* of the last field in any row so far */
};

/* Ends the section before, if any, and starts one under this header. */
bool section_begin(struct section *section, const struct fields *header, char separator);
/* False if some number is not one, with no failure: the line may be a header or a title. */
bool section_fits(const struct section *section, const struct fields *fields,
                  struct number *numbers);
/* Records why section_fits was false. */
bool section_refuse(const struct section *section, const struct fields *fields);
bool section_add_row(struct section *section, const struct fields *fields,
                     const struct number *numbers);
/* Fills a cell of the last row, from `number` if the slot is one for numbers. */
bool section_put_cell(struct section *section, struct slot slot, const char *text,
                      const struct number *number);
bool section_end(struct section *section);

static inline const char *section_name_of(const struct section *section, struct slot slot)
{
    return section->table->columns[slot.column].name;
}
