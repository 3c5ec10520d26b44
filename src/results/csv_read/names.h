/* The titles that people and spreadsheets give columns. */
#pragma once

#include <stdbool.h>

enum { COLUMN_NAME_BYTES = 64 };

/* "Latency (ns)" and "LatencyNs" become latency_ns. */
void column_name(const char *title, char name[COLUMN_NAME_BYTES]);
/* Whether a line with this field is a header. */
bool column_marks_header(const char *name);
