/* What the name of a column says about its cells. */
#pragma once

#include <stdbool.h>

enum content {
    CONTENT_OTHER, /* text in a column that no result has */
    CONTENT_TEXT,
    CONTENT_WORD,   /* one of a list, in lower case */
    CONTENT_SIGNED, /* this and all below are numbers */
    CONTENT_REAL,   /* this and all below are never negative */
    CONTENT_COUNT,  /* this and all below are whole */
    CONTENT_BYTES,
};

enum { COLUMN_NAME_BYTES = 64 };

/* "Latency (ns)" and "LatencyNs" become latency_ns. */
void column_name(const char *title, char name[COLUMN_NAME_BYTES]);
enum content column_content(const char *name);
/* Whether a line with this field is a header. */
bool column_marks_header(const char *name);
