/* A header and the rows below it. Concatenated files are several sections. */
#pragma once

#include "layout.h"
#include "lines.h"

/* A cell such as 1,234, which waits until the section has shown its decimal mark. */
struct doubt {
    size_t row, line;
    struct slot slot;
    enum decimal_mark mark;
};

struct section {
    struct table *table;
    const struct lines *lines;
    struct layout layout;
    size_t first_row, last_line;
    bool has_kinds;   /* some row has stated its kind */
    int kind, status; /* columns of the table */
    int kind_field, schema, ws_bytes, latency_cycles, latency_ns, nodes,
        stride_bytes; /* fields, or -1 */

    unsigned marks_seen;
    bool has_plain_thousands; /* a number such as 4096 shows that digits are not grouped */
    struct doubt *doubts;
    size_t doubt_count, doubt_capacity;
    size_t least_detail; /* the fewest decimals or letters that a row's last field has had */

    /* For section_part_runs. */
    size_t runs, first_run_row;
    char first_size[COLUMN_NAME_BYTES];
};

/* Ends the section before, if any, and starts one with this layout. */
bool section_begin(struct section *section, const struct layout *layout);
/* Other tools print one table per stride or core, with nothing in the rows to tell them apart. If
 * `first_row` has the size with which the first table started, this section gets a run_id of its
 * own. */
bool section_part_runs(struct section *section, const struct fields *first_row);
/* Records why layout_fits was false. */
bool section_refuse(const struct section *section, const struct fields *fields);
bool section_refuse_number(const struct section *section, const struct fields *fields,
                           size_t field);
bool section_add_row(struct section *section, const struct fields *fields,
                     const struct number *numbers);
/* Fills the cells of the last row. */
bool section_put_cells(struct section *section, const struct fields *fields,
                       const struct number *numbers);
/* Decides the cells that could be read in two ways. */
bool section_settle(struct section *section);
/* The same, if so many wait that the rows so far must decide. */
bool section_settle_early(struct section *section);
/* Does what needs all the rows. */
bool section_end(struct section *section);

static inline const char *section_name_of(const struct section *section, struct slot slot)
{
    return section->table->columns[slot.column].name;
}
