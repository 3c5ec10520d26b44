/* Cuts a line into fields. */
#pragma once

#include "results/csv_read.h"

/* As a separator, any run of spaces and tabs. */
enum { BLANKS = ' ' };

struct fields {
    size_t count;  /* may exceed the array, whose last slot then stands for all the rest */
    size_t used;   /* up to the last one that is not empty */
    size_t quoted; /* how many were in quotes */
    bool starts_quoted;
    size_t first_repeated; /* see fields_split_next; SIZE_MAX if none is */
    const char *text[CSV_MAX_COLUMNS + 1];

    /* The line and its fields lie at the ends of these arrays, so that the fields with which two
     * lines end have the same place. */
    char line[CSV_MAX_LINE_BYTES], bytes[CSV_MAX_LINE_BYTES + 1];
    size_t to_end[CSV_MAX_COLUMNS]; /* bytes from the start of each field to the end of the line */
};

/* Splits a line, and takes off quotes and the blanks around each field. */
void fields_split(const char *line, size_t length, char separator, struct fields *fields);
/* The same, where `fields` still holds the split of the line above, at a separator other than
 * BLANKS. Most of a row describes the device and the run, and is the same in every row. Such an
 * ending is not split again: it starts at `first_repeated`, and `quoted` does not count it. */
void fields_split_next(const char *line, size_t length, char separator, struct fields *fields);
/* After a split at BLANKS, joins "4" and "KiB", or "Latency" and "(ns)". With `keeps_places` the
 * unit also stays a field of its own, so that fields are numbered as awk numbers them. */
void fields_join_units(struct fields *fields, bool keeps_places);
void fields_drop_first(struct fields *fields);
size_t fields_count_numbers(const struct fields *fields);

static inline size_t fields_kept(const struct fields *fields)
{
    return fields->used < CSV_MAX_COLUMNS ? fields->used : CSV_MAX_COLUMNS;
}
