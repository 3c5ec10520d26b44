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
    const char *text[CSV_MAX_COLUMNS + 1];
    char bytes[CSV_MAX_LINE_BYTES + 1];
};

/* Splits a line, and takes off quotes and the blanks around each field. */
void fields_split(const char *line, size_t length, char separator, struct fields *fields);
/* After a split at BLANKS, joins "4" and "KiB", or "Latency" and "(ns)". With `keeps_places` the
 * unit also stays a field of its own, so that fields are numbered as awk numbers them. */
void fields_join_units(struct fields *fields, bool keeps_places);
void fields_drop_first(struct fields *fields);
size_t fields_count_numbers(const struct fields *fields);

static inline size_t fields_kept(const struct fields *fields)
{
    return fields->used < CSV_MAX_COLUMNS ? fields->used : CSV_MAX_COLUMNS;
}
