/* The titles and units that people, spreadsheets and other tools give columns. */
#pragma once

#include <stdbool.h>

enum { COLUMN_NAME_BYTES = 64 };

/* "Latency (ns)" and "LatencyNs" become latency_ns. */
void column_name(const char *title, char name[COLUMN_NAME_BYTES]);
/* Whether a line with this field is a header. */
bool column_marks_header(const char *name);
/* Whether two titles differ only in case and punctuation. */
bool column_titles_match(const char *title, const char *other);

/* What a title such as "Size (KiB)" or "cycles" says. */
struct meaning {
    const char *name;  /* ws_bytes, latency_cycles or latency_ns; NULL for any other title */
    const char *stem;  /* the title without its unit */
    double unit_bytes; /* of a size; 0 if the title names none */
};
struct meaning column_meaning(const char *title);

/* The bytes in "B", "k", "KB", "MiB" and so on, all binary; 0 for any other word. */
double unit_bytes_of(const char *word);
/* The latency column whose unit this word is, or NULL. */
const char *unit_latency_column(const char *word);
