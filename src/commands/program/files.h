/* The files of -o and --plot. They are written anew at each answer, since the program may never
 * end. */
#pragma once

#include "app/command.h"

struct program_files {
    const struct command *command;
    const char *output, *plot;
    int format;
    struct plot_options plot_options;
};

/* Refuses what could not be written later. */
bool program_files_read(struct program_files *files, const struct command *command,
                        const struct cli_option *output, const struct cli_args *args);
/* A failure is printed, and changes nothing else. */
void program_files_write(const struct program_files *files, const struct result *result);
/* Adds the last warnings. With no answer there are no rows, and only JSON is written. */
void program_files_finish(const struct program_files *files, const struct result *result,
                          const char *answer);
