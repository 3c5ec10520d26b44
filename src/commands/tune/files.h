/* The files of -o and --plot. They are written anew at each decision, since the program may never
 * end. */
#pragma once

#include "app/command.h"

extern const struct cli_option option_tune_output;

struct tune_files {
    const char *output, *plot;
    int format;
    struct plot_options plot_options;
};

/* Refuses what could not be written later. */
bool tune_files_read(const struct cli_args *args, struct tune_files *files);
/* A failure is printed, and changes nothing else. */
void tune_files_write(const struct tune_files *files, const struct result *result);
/* Adds the last warnings. With no decision there are no rows, and only JSON is written. */
void tune_files_finish(const struct tune_files *files, const struct result *result);
