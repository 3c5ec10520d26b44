/* What the user is told on standard error, and how text looks on a stream. */
#pragma once

#include "terminal.h"

struct text_style console_style(FILE *stream);

/* One line: "l2chase: LABEL: text". `label` may be NULL. */
void console_line(const char *label, const char *format, ...) PRINTF_LIKE(2);
/* Prints the error, if there is one, and returns its exit status. */
int console_error(void);

struct progress {
    bool enabled;
    bool visible;
    double next_s; /* no drawing before this time */
};

/* Shows only on a terminal, and only once a run has proved long. */
struct progress progress_start(bool quiet);
void progress_show(struct progress *progress, const char *what, size_t done, size_t total);
void progress_hide(struct progress *progress);
